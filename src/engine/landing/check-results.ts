// What the checks have said. A result is about some content and the commands that ran on it, whichever lease that came from.

import * as z from "zod/mini";
import type { Project } from "../config/project";
import { usableCommands } from "../config/trust";
import { digest } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { ShortList } from "../platform/records";
import { time } from "../state/lease";

const MOST_REMEMBERED = 1000;

const resultSchema = z.object({
  /** The id of git's tree that was checked. */
  tree: z.string(),
  /** See `recipeOfChecks`. */
  recipe: z.string(),
  passed: z.boolean(),
  at: time,
  durationMs: z.number(),
  log: z.string(),
  leaseId: z.string(),
  branch: z.nullable(z.string()),
});
export type CheckResult = z.infer<typeof resultSchema>;
export type CheckRun = Omit<CheckResult, "leaseId" | "branch">;

/** A digest of the checks, and of the commands that set their tree up. */
export function recipeOfChecks(project: Project): string {
  return digest(JSON.stringify(usableCommands(project)));
}

/** The oldest first. */
export function checkResults(state: HasState): CheckResult[] {
  return listOf(state).read();
}

/** A failure is never reused, since its cause may lie outside the tree. */
export function passOf(state: HasState, wanted: Pick<CheckRun, "tree" | "recipe">): CheckRun | undefined {
  const last = checkResults(state).findLast(({ tree, recipe }) => tree === wanted.tree && recipe === wanted.recipe);
  return last?.passed ? last : undefined;
}

export function rememberCheck(state: HasState, result: CheckResult): Promise<void> {
  return withLock(state, "claims", () => listOf(state).write([...checkResults(state), result].slice(-MOST_REMEMBERED)));
}

function listOf(state: HasState): ShortList<typeof resultSchema> {
  return new ShortList(statePath(state, "checkResults"), resultSchema);
}

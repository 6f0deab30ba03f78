// What a governed call asks of the grants, and how it is refused when none covers it.

import { explain } from "../platform/errors";
import type { Reader } from "../platform/next-action";
import { mentionTo, spell, treeward, unquoted } from "../platform/next-action";
import type { Decision } from "./decision";
import type { Need, Shortfall } from "./grant";

export const SPAWN_COMMAND = spell(
  treeward("spawn", "--rid", unquoted("<rid>"), "--role", unquoted("<role>"), "--purpose", unquoted("<text>")),
);

export interface Demand extends Need, Reader {
  /** In a few words. */
  subject: string;
  /** The governed way to the same end, ending in its command. Only a denial pays for working it out. */
  instead(): string | Promise<string>;
}

export const NATIVE_DEMAND: Demand = {
  operation: "agent-isolation-worktree",
  adds: true,
  subject: "Your own worktree tool",
  instead: () => `Lease a worktree instead: ${SPAWN_COMMAND}`,
};

export async function denial(
  demand: Demand,
  { code, detail }: Shortfall = { code: "REQUIRED", detail: "" },
): Promise<Decision> {
  const { subject, operation, instead } = demand;
  const remedy =
    code === "FILE_INVALID"
      ? `The person can reset it with ${mentionTo(demand, "auth revoke", "--all")}.`
      : `The person can give one with ${mentionTo(demand, "auth grant", "--operation", operation, "--reason", unquoted("<text>"))}.`;
  const why = [`${subject} needs a grant.`, detail, remedy, await instead()].filter(Boolean).join(" ");
  return { kind: "deny", code, subject, why };
}

export function failure(subject: string, error: unknown): Decision {
  const why = `${subject} could not be checked: ${explain(error).message} Run: ${spell(treeward("doctor"))}`;
  return { kind: "deny", code: "ERROR", subject, why };
}

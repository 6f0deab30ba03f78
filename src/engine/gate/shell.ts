// Reads a command line, and hands each operation to the rule that cares. Most lines have none, and load no rule.

import { dirname } from "node:path";
import type { Decision } from "../grants/decision";
import { readGitAlias } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { isWithin } from "../platform/paths";
import { hasContent } from "../platform/peek";
import { trace } from "../platform/trace";
import type { FileEdit, ToolAction } from "../sessions/agent";
import { TooComplex } from "../shell/limits";
import type { FileRemoval, Operation } from "../shell/operations";
import { readCommand } from "../shell/read";
import { peekEntries } from "./caller-leases";
import { type GateContext, mayBeProtected } from "./request";
import type { RuleResult } from "./rules/result";

type ShellAction = Extract<ToolAction, { kind: "shell" }>;

export function operationsIn(
  { call, env, location }: GateContext,
  { command, dialect }: ShellAction,
  withFolders = false,
): Operation[] {
  const checkoutAround = (dir: string) =>
    location?.checkout && isWithin(location.checkout, dir)
      ? { root: location.checkout, commonDir: location.commonDir }
      : undefined;
  return readCommand(command, { dialect, cwd: call.cwd, env, gitAlias: readGitAlias, checkoutAround, withFolders });
}

/** Every rule answers before any has an effect, so that a denied line spends no grant and leaves no note. */
export async function judgeShell(context: GateContext, action: ShellAction): Promise<Decision | undefined> {
  let operations: Operation[];
  try {
    operations = operationsIn(context, action);
  } catch (error) {
    if (!(error instanceof TooComplex)) throw error;
    const why = `${error.message} It cannot be checked. Put it in a file and run that: bash FILE`;
    return context.location && { kind: "deny", code: "TOO_COMPLEX", subject: "an unreadable command", why };
  }
  trace?.(`gate: found ${JSON.stringify(operations)}`);
  const only = <Kind extends Operation["kind"]>(kind: Kind) =>
    operations.filter((operation): operation is Extract<Operation, { kind: Kind }> => operation.kind === kind);

  const strays = only("git-write").filter(({ dir }) => !context.leases.some(({ path }) => isWithin(path, dir)));
  if (context.leases.length > 0 && strays.length > 0) {
    const crossings = strays.map(({ dir, subcommand }) => ({ path: dir, subcommand }));
    const fenced = await (await import("./rules/fence")).judgeFence(context, crossings);
    if (fenced) return fenced;
  }

  const [raw, removals] = [only("worktree"), await nearLeases(context, only("remove"))];
  const results: RuleResult[] = [];
  if (raw.length + removals.length > 0) {
    results.push(await (await import("./rules/raw-worktrees")).judgeRaw(context, raw, removals));
  }

  const edits: FileEdit[] = [
    ...only("write").map(({ path, content }) => ({ path, apply: content === undefined ? undefined : () => content })),
    ...only("remove").map(({ path }) => ({ path, apply: () => "" })),
  ].filter(({ path }) => mayBeProtected(context, path));
  const calls = only("treeward");
  if (edits.length > 0) {
    results.push({ decision: await (await import("./rules/protected-files")).judgeProtected(context, edits) });
  }
  if (calls.length > 0) results.push(await (await import("./rules/own-commands")).judgeOwnCommands(context, calls));
  return decideAmong(results);
}

async function decideAmong(results: RuleResult[]): Promise<Decision | undefined> {
  const objections = results.flatMap(({ decision }) => decision ?? []);
  const denied = objections.find(({ kind }) => kind === "deny");
  if (denied) return denied;
  for (const { commit } of results) {
    const overtaken = await commit?.(objections.length > 0);
    if (overtaken) return overtaken;
  }
  return objections[0];
}

/** `rm -rf build` is everyday work, so it must pass on its text alone, without a look at the disk. */
async function nearLeases({ location, call }: GateContext, removals: FileRemoval[]): Promise<FileRemoval[]> {
  const index = location && statePath(location, "leaseFolders");
  if (!index || removals.length === 0 || !hasContent(index)) return [];
  const folders = await peekEntries(index);
  // With a damaged index, every removal gets the full check.
  if (folders.length === 0) return removals;
  return removals.filter(({ path, glob }) => {
    const isLocal = !glob && path !== call.cwd && isWithin(call.cwd, path) && !/[/\\]\.git([/\\]|$)/.test(path);
    return !isLocal || folders.some((folder) => isWithin(path, folder) || folder === dirname(path));
  });
}

// Reads a command line, and hands each operation to the rule that cares. Most lines have none, and load no rule.

import { dirname } from "node:path";
import type { Ruling } from "../grants/decision";
import { readGitAlias } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { isWithin } from "../platform/paths";
import { hasContent } from "../platform/peek";
import type { FileEdit, ToolAction } from "../sessions/agent";
import { TooComplex } from "../shell/limits";
import type { FileRemoval, Operation } from "../shell/operations";
import { readCommand } from "../shell/read";
import type { Hearing } from "./hearing";
import { mayBeProtected } from "./hearing";
import { peekEntries } from "./held";

type ShellAction = Extract<ToolAction, { kind: "shell" }>;

export function operationsIn({ call, env, location }: Hearing, { command, dialect }: ShellAction): Operation[] {
  const checkoutAround = (dir: string) =>
    location?.checkout && isWithin(location.checkout, dir)
      ? { root: location.checkout, commonDir: location.commonDir }
      : undefined;
  return readCommand(command, { dialect, cwd: call.cwd, env, gitAlias: readGitAlias, checkoutAround });
}

/** Denials that cost nothing come first, so that no grant is spent on a line that will not run. */
export async function judgeShell(hearing: Hearing, action: ShellAction): Promise<Ruling | undefined> {
  let operations: Operation[];
  try {
    operations = operationsIn(hearing, action);
  } catch (error) {
    if (!(error instanceof TooComplex)) throw error;
    const why = `${error.message} It cannot be checked. Put it in a file and run that: bash FILE`;
    return hearing.location && { decision: "deny", code: "TOO_COMPLEX", subject: "an unreadable command", why };
  }
  const only = <Kind extends Operation["kind"]>(kind: Kind) =>
    operations.filter((operation): operation is Extract<Operation, { kind: Kind }> => operation.kind === kind);

  const strays = only("git-write").filter(({ dir }) => !hearing.held.some(({ path }) => isWithin(path, dir)));
  if (hearing.held.length > 0 && strays.length > 0) {
    const crossings = strays.map(({ dir, subcommand }) => ({ path: dir, subcommand }));
    const fenced = await (await import("./rules/fence")).judgeFence(hearing, crossings);
    if (fenced) return fenced;
  }

  const [raw, removals] = [only("worktree"), await nearLeases(hearing, only("remove"))];
  if (raw.length + removals.length > 0) {
    const denied = await (await import("./rules/raw-worktrees")).judgeRaw(hearing, raw, removals);
    if (denied) return denied;
  }

  const edits: FileEdit[] = [
    ...only("write").map(({ path, content }) => ({ path, apply: content === undefined ? undefined : () => content })),
    ...only("remove").map(({ path }) => ({ path, apply: () => "" })),
  ].filter(({ path }) => mayBeProtected(hearing, path));
  const calls = only("treeward");
  const [protectedFile, selfService] = [
    edits.length > 0 ? await (await import("./rules/protected-files")).judgeProtected(hearing, edits) : undefined,
    calls.length > 0 ? await (await import("./rules/own-commands")).judgeOwnCommands(hearing, calls) : undefined,
  ];
  return protectedFile ?? selfService;
}

/** `rm -rf build` is everyday work, so the text alone has to clear it. */
async function nearLeases({ location, call }: Hearing, removals: FileRemoval[]): Promise<FileRemoval[]> {
  const index = location && statePath(location, "leaseFolders");
  if (!index || removals.length === 0 || !hasContent(index)) return [];
  const folders = await peekEntries(index);
  // A damaged index clears nothing.
  if (folders.length === 0) return removals;
  return removals.filter(({ path, glob }) => {
    const isLocal = !glob && path !== call.cwd && isWithin(call.cwd, path) && !/[/\\]\.git([/\\]|$)/.test(path);
    return !isLocal || folders.some((folder) => isWithin(path, folder) || folder === dirname(path));
  });
}

// Reads a command line, and hands each operation to the rule that cares. Most lines have none, and load no rule.

import { dirname } from "node:path";
import type { Decision } from "../grants/decision";
import { readGitAlias, readGitSwitch } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { foldCase, isWithin } from "../platform/paths";
import { hasContent } from "../platform/peek";
import { trace } from "../platform/trace";
import type { FileEdit } from "../sessions/agent";
import { TooComplex } from "../shell/limits";
import type { FileRemoval, Operation, ReadContext } from "../shell/operations";
import type { Reading } from "../shell/read";
import { readCommand } from "../shell/read";
import type { Discard, Risk } from "../shell/risks";
import { isAboutGit } from "../shell/risks";
import { peekEntries } from "./caller-leases";
import type { ShellAction } from "./request";
import { type GateContext, mayBeProtected, mayBeSharedByGit } from "./request";
import type { RuleResult } from "./rules/result";

export function readingOf(
  { call, env, location }: GateContext,
  { command, dialect }: ShellAction,
  withFolders = false,
): Reading {
  const checkoutAround = (dir: string) =>
    location?.checkout && isWithin(location.checkout, dir)
      ? { root: location.checkout, commonDir: location.commonDir }
      : undefined;
  const treesOfLeases: ReadContext["treesOfLeases"] = (wanted) =>
    // The reader is synchronous, and only this rare line should load the lease store.
    location ? (require("../state/lookup") as typeof import("../state/lookup")).treesOfLeases(location, wanted) : [];
  return readCommand(command, {
    dialect,
    cwd: call.cwd,
    env,
    gitAlias: readGitAlias,
    gitSwitch: readGitSwitch,
    checkoutAround,
    treesOfLeases,
    withFolders,
  });
}

/** For a line that no rule cares about, which must pass even if it cannot be read. */
export function risksIn(context: GateContext, action: ShellAction): Risk[] {
  try {
    return readingOf(context, action).risks;
  } catch (error) {
    if (error instanceof TooComplex) return [];
    throw error;
  }
}

/** Every rule answers before any has an effect, so that a denied line spends no grant and leaves no note. */
export async function judgeShell(
  context: GateContext,
  action: ShellAction,
  save: (risks: Risk[]) => Promise<Decision | undefined>,
): Promise<Decision | undefined> {
  let reading: Reading;
  try {
    reading = readingOf(context, action);
  } catch (error) {
    if (!(error instanceof TooComplex)) throw error;
    const why = `${error.message} It cannot be checked. Put it in a file and run that: bash FILE`;
    return context.location && { kind: "deny", code: "TOO_COMPLEX", subject: "an unreadable command", why };
  }
  const { operations, risks } = reading;
  trace?.(`gate: found ${JSON.stringify([...operations, ...risks])}`);
  const only = <Kind extends Operation["kind"]>(kind: Kind) =>
    operations.filter((operation): operation is Extract<Operation, { kind: Kind }> => operation.kind === kind);

  const strays = only("git-write").filter(({ dir }) => !context.leases.some(({ path }) => isWithin(path, dir)));
  if (context.leases.length > 0 && strays.length > 0) {
    const crossings = strays.map(({ dir, subcommand }) => ({ path: dir, subcommand }));
    const fenced = await (await import("./rules/fence")).judgeFence(context, crossings);
    if (fenced) return fenced;
  }

  const [raw, removals] = [only("worktree"), await nearLeases(context, only("remove"))];
  const cleans = risks.filter(cleansRepositories);
  const results: RuleResult[] = [];
  if (raw.length + removals.length + cleans.length > 0) {
    results.push(await (await import("./rules/raw-worktrees")).judgeRaw(context, raw, removals, cleans));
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
  const written = [...only("write"), ...only("remove")]
    .map(({ path }) => path)
    .filter((path) => mayBeSharedByGit(context, path));
  if (context.leases.length > 0 && (written.length > 0 || risks.some(isAboutGit))) {
    results.push({ decision: await (await import("./rules/shared-git")).judgeSharedGit(context, risks, written) });
  }
  return decideAmong(results, () => save(risks));
}

/** `git clean -ff` takes the worktrees that lie in what it cleans. */
function cleansRepositories(risk: Risk): risk is Discard {
  return (
    risk.kind === "discard" &&
    risk.dir !== undefined &&
    risk.takes.includes("repositories") &&
    risk.takes.includes("folders")
  );
}

async function decideAmong(
  results: RuleResult[],
  save: () => Promise<Decision | undefined>,
): Promise<Decision | undefined> {
  const objections = results.flatMap(({ decision }) => decision ?? []);
  const isDenial = ({ kind }: Decision) => kind === "deny";
  // A line that the person is asked about may yet run.
  const unsaved = objections.some(isDenial) ? undefined : await save();
  if (unsaved) objections.unshift(unsaved);
  const denied = objections.find(isDenial);
  if (denied) return denied;
  for (const { commit } of results) {
    const overtaken = await commit?.(objections.length > 0);
    if (overtaken) return overtaken;
  }
  return objections[0];
}

/** `rm -rf build` is everyday work, so its text alone must show that it takes no tree. */
async function nearLeases({ location, call }: GateContext, removals: FileRemoval[]): Promise<FileRemoval[]> {
  const index = location && statePath(location, "leaseFolders");
  if (!index || removals.length === 0 || !hasContent(index)) return [];
  const folders = (await peekEntries(index)).map(foldCase);
  // With a damaged index, every removal gets the full check.
  if (folders.length === 0) return removals;
  return removals.filter(({ path, glob }) => {
    const isLocal = !glob && path !== call.cwd && isWithin(call.cwd, path) && !/[/\\]\.git([/\\]|$)/i.test(path);
    const folded = foldCase(path);
    return !isLocal || folders.some((folder) => isWithin(folded, folder) || folder === dirname(folded));
  });
}

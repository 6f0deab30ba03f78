// Reads a command line, and hands each operation to the rule that cares. Most lines have none, and load no rule.

import { dirname } from "node:path";
import type { Decision } from "../grants/decision";
import { readGitAlias } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { foldCase, isWithin } from "../platform/paths";
import { hasContent } from "../platform/peek";
import { trace } from "../platform/trace";
import type { FileEdit, ToolAction } from "../sessions/agent";
import { TooComplex } from "../shell/limits";
import type { FileRemoval, Operation, ReadContext } from "../shell/operations";
import type { Reading } from "../shell/read";
import { readCommand } from "../shell/read";
import type { Discard, Risk } from "../shell/risks";
import { dropsStash } from "../shell/risks";
import { peekEntries } from "./caller-leases";
import { type GateContext, mayBeProtected, mayBeSharedByGit } from "./request";
import type { RuleResult } from "./rules/result";

type ShellAction = Extract<ToolAction, { kind: "shell" }>;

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
    checkoutAround,
    treesOfLeases,
    withFolders,
  });
}

/** Every rule answers before any has an effect, so that a denied line spends no grant and leaves no note. */
export async function judgeShell(context: GateContext, action: ShellAction): Promise<Decision | undefined> {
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
  if (
    context.leases.length > 0 &&
    (written.length > 0 || risks.some(({ kind }) => kind !== "discard" && kind !== "move"))
  ) {
    results.push({ decision: await (await import("./rules/shared-git")).judgeSharedGit(context, risks, written) });
  }
  return decideAmong(results, () => saveWhatIsAtRisk(context, risks, action.command));
}

async function saveWhatIsAtRisk(context: GateContext, risks: Risk[], command: string): Promise<Decision | undefined> {
  if (context.mode !== "enforce" || !(await mayDestroy(risks))) return undefined;
  return (await import("./rules/checkpoint")).saveBeforeCommand(context, risks, command);
}

/** Spares an `rm` of what does not exist, or a plain rename, the cost of loading the rule. */
async function mayDestroy(risks: Risk[]): Promise<boolean> {
  if (risks.length === 0) return false;
  const { visibleEntryAt } = await import("../platform/files");
  return risks.some((risk) => {
    if (risk.kind === "discard") return risk.dir !== undefined || visibleEntryAt(risk.path);
    if (risk.kind === "move") return risks.length > 1 || visibleEntryAt(risk.to.path);
    return risk.kind === "branch" ? risk.isForced : dropsStash(risk);
  });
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

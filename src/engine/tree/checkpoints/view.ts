// A look at a checkout before something happens to it: what it holds, and how much of that is at risk.

import type { Project } from "../../config/project";
import type { Reach } from "../../history/reach";
import { branchesAmong, pausedRefs, stashAtRisk } from "../../history/refs";
import { everythingIn, listFolder } from "../../platform/files";
import { isContained } from "../../platform/git/history";
import { resolveCommit } from "../../platform/git/refs";
import { git } from "../../platform/git/run";
import type { Contents } from "../../platform/git/status";
import { readContents } from "../../platform/git/status";
import { digest } from "../../platform/ids";
import type { StashChange } from "../../shell/risks";
import type { Entry } from "../entries";
import { describeEntries } from "../entries";
import { pausedOperations } from "../inspect";
import { Exposure } from "./exposure";
import type { Checkout, Checkpoint } from "./history";

/** Git's files for a merge, a rebase or a cherry-pick that is under way. */
const PAUSED =
  /^(MERGE_\w+|(REBASE|CHERRY_PICK|REVERT)_HEAD|SQUASH_MSG|rebase-(merge|apply)|sequencer|refs\/rewritten)$/;

/** What a checkpoint is to guard against. */
export interface Threat {
  reaches: Reach[];
  /** The branches that may be deleted or reset. An undefined name could not be read. */
  branches?: (string | undefined)[];
  stash?: StashChange[];
  /** Paths to save whatever they hold, and as absent if they hold nothing. */
  paths?: string[];
}

/** A checkout as it stands before a threat. */
export interface View extends Pick<Checkpoint, "branches" | "stash" | "ownRefs"> {
  startedAt: number;
  contents: Contents;
  exposure: Exposure;
}

export async function lookAt(
  project: Project,
  { path, gitDir }: Checkout,
  threat: Threat,
  known?: Contents,
): Promise<View> {
  const startedAt = Date.now();
  const [contents, branches, stash, ownRefs] = await Promise.all([
    known ?? readContents(path, gitDir, true),
    branchesAmong(project, threat.branches ?? []),
    stashAtRisk(project, threat.stash ?? []),
    pausedRefs(gitDir),
  ]);
  const exposure = await Exposure.of(project, path, contents, threat.reaches);
  for (const file of threat.paths ?? []) exposure.note(file, "doomed");
  return { startedAt, contents, exposure, branches, stash, ownRefs };
}

export async function isAtRisk(
  { path, gitDir }: Checkout,
  { contents, exposure, branches, stash }: View,
  { reaches }: Threat,
) {
  if (exposure.isAtRisk || branches.length + stash.length > 0) return true;
  if (
    reaches.some(({ isWhole, takes }) => isWhole && takes.includes("edits")) &&
    (await pausedOperations(gitDir)).length > 0
  )
    return true;
  const { tip } = contents;
  for (const { source } of reaches.filter(({ resets, source }) => resets && source !== undefined)) {
    const target = source && (await resolveCommit(path, source));
    if (tip && !(target && (await isContained(path, tip, [target])))) return true;
  }
  return false;
}

export function isOfIndex({ path }: Entry): boolean {
  return path === "index" || path.startsWith("sharedindex.");
}

/** The index, and the files of a paused operation. */
export function gitFilesIn(gitDir: string): Entry[] {
  const names = [...listFolder(gitDir), "refs/rewritten"].filter(
    (path) => PAUSED.test(path) || isOfIndex({ path, type: "absent" }),
  );
  return describeEntries(
    gitDir,
    names.flatMap((name) => everythingIn(gitDir, name)),
  ).filter(({ path }) => !path.endsWith(".lock"));
}

export async function digestsOf({ path }: Checkout, { index, tip, branch, edited, untracked }: Contents) {
  return {
    index: digest(index?.withoutStatData() ?? (await git(path, ["ls-files", "-z", "--stage", "-v"]))),
    status: digest(JSON.stringify([tip, branch, edited, untracked])),
  };
}

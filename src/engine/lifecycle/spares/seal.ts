// Proves that nobody has been in a spare, in less time than an inspection takes. Git checks the tracked files. Change
// times vouch for the others, and a folder's for every file that is made in it or deleted. As in an inspection, what
// lies deep in a cache is not looked at.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { entryAt, walk } from "../../platform/files";
import { git, gitRecords } from "../../platform/git/run";
import { readContents } from "../../platform/git/status";
import { occupantFinder } from "../../platform/occupants";
import type { Spare } from "../../state/spares";
import { lastChangeOf } from "../../tree/baseline";
import { clockOfFiles, FILE_CLOCK_TICK_MS, isSince } from "../../tree/entries";
import { inspect, type Tree } from "../../tree/inspect";
import { cacheMatcher } from "../../tree/loose";

/** In a smaller tree, hashing every file costs a claim next to nothing. */
const MANY_FILES = 500;
const SIGNS_OF_GIT_WORK = ["HEAD", "logs/HEAD", "reftable", "config.worktree"];

export async function seal(project: Project, { path: tree, gitDir }: Tree): Promise<Spare["seal"]> {
  const { tracked, edited, folders } = await readContents(tree, gitDir);
  // Git trusts its index only for files from an earlier second.
  if (tracked.length >= MANY_FILES) await Bun.sleep(1000 + FILE_CLOCK_TICK_MS - (Date.now() % 1000));
  // Setting the access times back has moved the change times, which the index holds.
  await git(tree, ["update-index", "-q", "--refresh"]);
  const leftToGit = new Set(tracked);
  const isCache = cacheMatcher(tree, project.config.caches, folders);
  const watched = new Set(["", ...edited]);
  walk(tree, "", (path, isFolder) => {
    if (isFolder || !leftToGit.has(path)) watched.add(path);
    return isFolder && !isCache(path);
  });
  await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
  // A build tool's daemon may stay behind.
  return { at: clockOfFiles(), watched: [...watched], processes: processesIn(tree) };
}

export async function isSealed(project: Project, { id, seal }: Spare, tree: Tree): Promise<boolean> {
  if (!seal) return false;
  const isNewer = (folder: string, name: string) => {
    const entry = entryAt(join(folder, name));
    return Boolean(entry && isSince(lastChangeOf(entry), seal.at));
  };
  const isCleanByIndex = async () => {
    const diff = ["-c", "core.fsmonitor=false", "diff-files", "-z", "--name-only", "--ignore-submodules=dirty"];
    return new Set(await gitRecords(tree.path, diff)).isSubsetOf(new Set(seal.watched));
  };
  // A mere `git status` may write the index, so that proves nothing either way.
  const isCleanByInspection = async () => (await inspect(project, { ...tree, leaseId: id })).work.length === 0;
  const isUnvisited = async () =>
    !seal.watched.some((path) => isNewer(tree.path, path)) &&
    !SIGNS_OF_GIT_WORK.some((name) => isNewer(tree.gitDir, name)) &&
    processesIn(tree.path).every((pid) => seal.processes.includes(pid));
  const isClean = isNewer(tree.gitDir, "index") ? isCleanByInspection : isCleanByIndex;
  return (await Promise.all([isClean(), isUnvisited()])).every(Boolean);
}

function processesIn(tree: string): number[] {
  return (occupantFinder()(tree) ?? []).map(({ pid }) => pid);
}

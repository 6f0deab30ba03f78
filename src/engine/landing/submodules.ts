// Brings a checkout's submodules along after its branch has moved. Left behind, one would look like an edit, and the
// next `git commit --all` would take the change to it back.

import { join } from "node:path";
import type { Project } from "../config/project";
import { explain } from "../platform/errors";
import { entryAt } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { branchOf, resolveCommit } from "../platform/git/refs";
import { askGit, git, tryGit } from "../platform/git/run";
import { SUBMODULE_MODE } from "../platform/git/status";
import { gitIn, spell } from "../platform/next-action";
import { pausedOperations } from "../tree/paused";
import type { Leap } from "./target-checkout";
import { changesBetween, checkoutsWith } from "./target-checkout";

interface FollowOptions {
  /** Also clone those that the move adds, as a spawn does. In their own checkout, a person chooses which to have. */
  setsUpNew?: boolean;
}

/** It may fetch. Returns a warning for each submodule that stays behind. */
export async function followSubmodules(project: Project, leap: Leap, options: FollowOptions = {}): Promise<string[]> {
  const [checkout] = checkoutsWith(project, leap.target);
  return checkout ? followIn(project, checkout.path, leap.from, leap.to, options) : [];
}

async function followIn(project: Project, tree: string, from: string, to: string, options: FollowOptions) {
  if (from === to || !entryAt(join(tree, ".gitmodules"))) return [];
  const timeoutMs = project.config.setupTimeoutMs;
  const warnings: string[] = [];
  for (const change of await changesBetween(tree, from, to)) {
    const [before, after] = [commitIn(change.from), commitIn(change.to)];
    if (!after) continue;
    const folder = join(tree, change.path);
    const update = (...flags: string[]) => [
      "--literal-pathspecs",
      "submodule",
      "update",
      "--init",
      "--recursive",
      ...flags,
      "--",
      change.path,
    ];
    const warn = (cause: string, ...flags: string[]) =>
      warnings.push(
        `The submodule ${folder} did not follow. ${cause}\nTo bring it along: ${spell(gitIn(tree, ...update(...flags)))}`,
      );
    try {
      if (!entryAt(join(folder, ".git"))) {
        if (!before && options.setsUpNew) await git(tree, update(), { timeoutMs });
        continue;
      }
      const head = await resolveCommit(folder, "HEAD");
      if (head === after) continue;
      if (!before || head !== before || (await hasEdits(folder)) || (await isPaused(folder))) {
        warn("It has work of its own.");
        continue;
      }
      const way = await updateSettingOf(tree, change.path);
      if (way === "none") {
        warn("Its update setting is none.", "--checkout");
        continue;
      }
      if (way !== "checkout" && (await askGit(folder, ["symbolic-ref", "--quiet", "HEAD"]))) {
        warn("Its update setting keeps it on its branch.");
        continue;
      }
      await switchTo(folder, after, timeoutMs);
      warnings.push(...(await followIn(project, folder, before, after, options)));
    } catch (error) {
      warn(explain(error).message);
    }
  }
  return warnings;
}

/** The commit that one side of a change names, if that side is a submodule. */
function commitIn(side: string): string | undefined {
  return side.startsWith(SUBMODULE_MODE) ? side.split(/[ \t]/)[1] : undefined;
}

async function hasEdits(folder: string): Promise<boolean> {
  const status = ["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked"];
  return (await git(folder, ["--no-optional-locks", ...status])) !== "";
}

async function isPaused(folder: string): Promise<boolean> {
  const gitDir = await gitDirOf(folder);
  return gitDir !== undefined && (await pausedOperations(gitDir)).length > 0;
}

/** Git's `submodule.<name>.update`, in which the person's config overrules `.gitmodules`. */
async function updateSettingOf(tree: string, path: string): Promise<string> {
  const declared = ["config", "--file", ".gitmodules"];
  const named = ["--name-only", "--fixed-value", "--get-regexp", "^submodule\\..*\\.path$", path];
  const key = (await askGit(tree, [...declared, ...named]))?.replace(/path$/, "update");
  if (!key) return "checkout";
  return (await askGit(tree, ["config", key])) ?? (await askGit(tree, [...declared, key])) ?? "checkout";
}

/** As `git submodule update` does, except that it overwrites no ignored file, and that an undo returns to the branch. */
async function switchTo(folder: string, commit: string, timeoutMs: number): Promise<void> {
  const fetch = ["fetch", "--quiet", "--no-recurse-submodules"];
  if (!(await resolveCommit(folder, commit))) await tryGit(folder, fetch, { timeoutMs });
  // It may be on none of the branches that the submodule fetches.
  if (!(await resolveCommit(folder, commit))) await git(folder, [...fetch, "origin", commit], { timeoutMs });
  const former = await askGit(folder, ["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "@{-1}"]);
  const branch = former && (await resolveCommit(folder, former)) === commit ? branchOf(former) : undefined;
  const checkout = ["checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules"];
  await git(folder, [...checkout, ...(branch ? [branch, "--"] : ["--detach", commit])], { timeoutMs });
}

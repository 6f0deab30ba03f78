// Brings a checkout's submodules along after its branch has moved. Left behind, one would look like an edit, and the
// next `git commit --all` would take the change to it back.

import { join } from "node:path";
import type { Project } from "../config/project";
import { explain } from "../platform/errors";
import { entryAt } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { resolveCommit } from "../platform/git/refs";
import { askGit, git } from "../platform/git/run";
import { SUBMODULE_MODE } from "../platform/git/status";
import { emptyTree } from "../platform/git/tree-diff";
import { gitIn, spell } from "../platform/next-action";
import { pausedOperations } from "../tree/paused";
import { recordedCommit } from "../tree/submodules";
import { cloneSubmodule, finishClone, finishSwitch, switchSubmodule, updateOf } from "./submodule-checkout";
import type { Leap } from "./target-checkout";
import { changesBetween, checkoutsWith } from "./target-checkout";

interface FollowOptions {
  /** Also clone those that the move adds, as a spawn does. In their own checkout, a person chooses which to have. */
  setsUpNew?: boolean;
  /** An earlier run may have done any part of this. */
  wasKilled?: boolean;
}

/** It may fetch. Returns a warning for each submodule that stays behind. */
export async function followSubmodules(project: Project, leap: Leap, options: FollowOptions = {}): Promise<string[]> {
  const [checkout] = checkoutsWith(project, leap.target);
  return checkout ? followIn(project, checkout.path, leap.from, leap.to, options) : [];
}

async function followIn(project: Project, tree: string, from: string, to: string, options: FollowOptions) {
  if (from === to || !entryAt(join(tree, ".gitmodules"))) return [];
  const warnings: string[] = [];
  for (const change of await changesBetween(tree, from, to)) {
    const [before, after] = [commitIn(change.from), commitIn(change.to)];
    if (!after) continue;
    const folder = join(tree, change.path);
    const warn = (cause: string, ...flags: string[]) =>
      warnings.push(
        `The submodule ${folder} did not follow. ${cause}\nTo bring it along: ${spell(gitIn(tree, ...updateOf(change.path, "--recursive", ...flags)))}`,
      );
    try {
      const isWanted = !before && options.setsUpNew;
      if (options.wasKilled) {
        if (isWanted) await finishClone(project, tree, change.path, after);
        else if (before) await finishSwitch(project, folder, before, after);
        // Someone has committed or checked out something else since.
        if ((await recordedCommit(tree, "HEAD", change.path)) !== after) continue;
      }
      const isThere = () => entryAt(join(folder, ".git")) !== undefined;
      if (isWanted && !isThere()) await cloneSubmodule(project, tree, change.path, after);
      if (!isThere()) continue;
      const head = await resolveCommit(folder, "HEAD");
      if (head === after) {
        // Those inside it may not have had their turn.
        if (isWanted || options.wasKilled)
          warnings.push(...(await followIn(project, folder, before ?? (await emptyTree(folder)), after, options)));
        continue;
      }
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
      await switchSubmodule(project, folder, before, after);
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

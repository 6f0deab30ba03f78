// Raw `git worktree` commands, and other ways of taking a leased tree away, need a grant.

import { basename, dirname, join, sep } from "node:path";
import type { Demand } from "../../grants/demand";
import { failure } from "../../grants/demand";
import type { Bill } from "../../grants/store";
import { canonical, entryAt } from "../../platform/files";
import { type Location, locate } from "../../platform/git/locate";
import { registrations } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { isWithin, upwardsFrom, withForwardSlashes } from "../../platform/paths";
import type { FileRemoval, WorktreeOperation } from "../../shell/operations";
import { leaseIdAt } from "../../state/marker";
import type { Attempt, KnownTree } from "../advice/advice";
import type { GateContext } from "../request";
import { settleBills } from "./permission";
import type { RuleResult } from "./result";

export async function judgeRaw(
  context: GateContext,
  raw: WorktreeOperation[],
  removals: FileRemoval[],
): Promise<RuleResult> {
  const attempts: Attempt[] = [];
  try {
    for (const operation of raw) {
      // A folder that is no repository yet may become one earlier in the same line.
      const location = (operation.dir !== undefined && (await locate(operation.dir))) || context.location;
      if (location) attempts.push(...attemptsOfGit(operation, location));
    }
  } catch (error) {
    return { decision: failure("git worktree", error) };
  }
  if (context.location && removals.length > 0) attempts.push(...attemptsOfRemovals(removals, context.location));

  // The whole line is denied, so the advice is for all of it.
  const instead = async () => (await import("../advice/advice")).adviseOnLine(context, attempts);
  const demands = Map.groupBy(attempts, ({ location }) => canonical(location.stateDir));
  const bills = [...demands].flatMap(([stateDir, inRepository]): Bill<Demand>[] => {
    const [first, ...rest] = inRepository.map((attempt) => ({ ...needOf(attempt), instead }));
    return first ? [{ state: { stateDir }, needs: [first, ...rest] }] : [];
  });
  return {
    decision: await settleBills(context, bills, "preview"),
    commit: (asks) => settleBills(context, bills, asks ? "asking" : "first"),
  };
}

function attemptsOfGit(operation: WorktreeOperation, location: Location): Attempt[] {
  const { action, target } = operation;
  const path = operation.path && canonical(operation.path);
  const trees = action === "add" || action === "unknown" ? [] : treesOf(location);
  const tree = trees.find((tree) => tree.path === path) ?? trees.find((tree) => tree.path.endsWith(sep + target));
  const mayBeLeased = tree ? tree.leaseId : path === undefined && trees.some(({ leaseId }) => leaseId);
  if (action === "unlock" && !mayBeLeased) return [];

  const subject = action === "unknown" ? "A git worktree command that cannot be read" : `git worktree ${action}`;
  return [{ ...operation, path: tree?.path ?? path, location, tree, subject }];
}

function attemptsOfRemovals(removals: FileRemoval[], location: Location): Attempt[] {
  return treesOf(location)
    .filter((tree) => tree.leaseId && removals.some((removal) => wouldTake(removal, tree)))
    .map((tree) => ({
      ...{ action: "remove", path: tree.path, force: true, location, tree },
      subject: `Removing the leased worktree ${tree.path}`,
    }));
}

function needOf({ action, path, branch, repeats, subject }: Attempt): Omit<Demand, "instead"> {
  return { operation: "git-worktree", path, branch, repeats, adds: action === "add" || action === "unknown", subject };
}

/** The tree or a folder above it; or the files that tie it to git, and lock it. */
function wouldTake({ path, glob, recursive }: FileRemoval, { path: tree, gitDir }: KnownTree): boolean {
  // The last part is not resolved: removing a link leaves what it points at.
  const target = join(canonical(dirname(path)), basename(path));
  const ties = [join(tree, ".git"), join(canonical(gitDir), "locked")];
  if (!glob) return ties.includes(target) || (recursive && (isWithin(target, tree) || target === canonical(gitDir)));
  const pattern = new Bun.Glob(withForwardSlashes(target));
  return recursive && upwardsFrom(tree).some((folder) => pattern.match(withForwardSlashes(folder)));
}

/** From git's files, so that a tree stays guarded when its lease's record is damaged. */
function treesOf(location: Location): KnownTree[] {
  return registrations(location).map((tree) => {
    const leaseId = leaseIdAt(tree.gitDir);
    return leaseId && entryAt(statePath(location, "leases", `${leaseId}.json`)) ? { ...tree, leaseId } : tree;
  });
}

// Raw `git worktree` commands, and other ways of taking a leased tree away, need a grant.

import { basename, dirname, join, sep } from "node:path";
import type { Demand } from "../../grants/demand";
import { failure, LEASE_INSTEAD } from "../../grants/demand";
import type { Bill } from "../../grants/store";
import { canonical, entryAt } from "../../platform/files";
import { type Location, locate } from "../../platform/git/locate";
import { type Registration, registrations } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { isWithin, upwardsFrom, withForwardSlashes } from "../../platform/paths";
import type { FileRemoval, WorktreeOperation } from "../../shell/operations";
import { leaseIdAt } from "../../state/marker";
import type { GateContext } from "../request";
import { settleBills } from "./permission";
import type { RuleResult } from "./result";

type LeasedTree = Registration & { leaseId: string };

export async function judgeRaw(
  context: GateContext,
  raw: WorktreeOperation[],
  removals: FileRemoval[],
): Promise<RuleResult> {
  const demands = new Map<string, Demand[]>();
  const add = ({ stateDir }: Location, found: Demand[]) => {
    const key = canonical(stateDir);
    demands.set(key, [...(demands.get(key) ?? []), ...found]);
  };
  try {
    for (const operation of raw) {
      // A folder that is no repository yet may become one earlier in the same line.
      const location = (operation.dir !== undefined && (await locate(operation.dir))) || context.location;
      if (location) add(location, demandsOfGit(operation, location));
    }
  } catch (error) {
    return { decision: failure("git worktree", error) };
  }
  if (context.location && removals.length > 0) add(context.location, demandsOfRemovals(removals, context.location));

  const bills = [...demands].flatMap(([stateDir, [first, ...rest]]): Bill<Demand>[] =>
    first ? [{ state: { stateDir }, needs: [first, ...rest] }] : [],
  );
  return {
    decision: await settleBills(context, bills, "preview"),
    commit: (asks) => settleBills(context, bills, asks ? "asking" : "first"),
  };
}

function demandsOfGit(operation: WorktreeOperation, location: Location): Demand[] {
  const { action, target, branch, repeats } = operation;
  const adds = action === "add" || action === "unknown";
  const path = operation.path && canonical(operation.path);
  const trees = adds ? [] : leasedTrees(location);
  const tree = trees.find((tree) => tree.path === path) ?? trees.find((tree) => tree.path.endsWith(sep + target));
  if (action === "unlock" && !tree && (path !== undefined || trees.length === 0)) return [];

  const subject = action === "unknown" ? "A git worktree command that cannot be read" : `git worktree ${action}`;
  const instead = adds ? LEASE_INSTEAD : insteadOfRemoving(action, tree);
  return [{ operation: "git-worktree", path: tree?.path ?? path, branch, repeats, adds, subject, instead }];
}

function demandsOfRemovals(removals: FileRemoval[], location: Location): Demand[] {
  const trees = leasedTrees(location);
  return trees
    .filter((tree) => removals.some((removal) => wouldTake(removal, tree)))
    .map((tree) => ({
      ...{ operation: "git-worktree", path: tree.path, adds: false },
      subject: `Removing the leased worktree ${tree.path}`,
      instead: insteadOfRemoving("remove", tree),
    }));
}

/** The tree or a folder above it; or the files that tie it to git, and lock it. */
function wouldTake({ path, glob, recursive }: FileRemoval, { path: tree, gitDir }: LeasedTree): boolean {
  // The last part is not resolved: removing a link leaves what it points at.
  const target = join(canonical(dirname(path)), basename(path));
  const ties = [join(tree, ".git"), join(canonical(gitDir), "locked")];
  if (!glob) return ties.includes(target) || (recursive && (isWithin(target, tree) || target === canonical(gitDir)));
  const pattern = new Bun.Glob(withForwardSlashes(target));
  return recursive && upwardsFrom(tree).some((folder) => pattern.match(withForwardSlashes(folder)));
}

function insteadOfRemoving(action: WorktreeOperation["action"], tree: LeasedTree | undefined): string {
  if (tree) return `End its lease instead, which loses nothing: treeward worktree release ${tree.leaseId}`;
  if (action === "prune") return "Clean up safely instead: treeward worktree prune";
  return "A leased tree ends with `treeward worktree release <lease>`. See which there are: treeward worktree list";
}

/** From git's files, so that a tree stays guarded when its lease's record is damaged. */
function leasedTrees(location: Location): LeasedTree[] {
  return registrations(location).flatMap((tree) => {
    const leaseId = leaseIdAt(tree.gitDir);
    return leaseId && entryAt(statePath(location, "leases", `${leaseId}.json`)) ? { ...tree, leaseId } : [];
  });
}

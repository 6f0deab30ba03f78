// Raw `git worktree` commands, and other ways of taking a leased tree away, need a grant.

import { basename, dirname, join, relative, sep } from "node:path";
import type { Demand } from "../../grants/demand";
import { failure } from "../../grants/demand";
import type { Bill } from "../../grants/store";
import { Reaches } from "../../history/reach";
import { canonical, entryAt } from "../../platform/files";
import { type Location, locate } from "../../platform/git/locate";
import { registrations } from "../../platform/git/repository";
import { tryGit } from "../../platform/git/run";
import { statePath } from "../../platform/layout";
import { isWithin, upwardsFrom, withForwardSlashes } from "../../platform/paths";
import type { FileRemoval, WorktreeOperation } from "../../shell/operations";
import type { Discard } from "../../shell/risks";
import { leaseIdAt } from "../../state/marker";
import type { Attempt, KnownTree } from "../advice/attempt";
import type { GateContext } from "../request";
import { settleBills } from "./permission";
import type { RuleResult } from "./result";

export async function judgeRaw(
  context: GateContext,
  raw: WorktreeOperation[],
  removals: FileRemoval[],
  cleans: Discard[],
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
  const { location } = context;
  if (location && removals.length + cleans.length > 0) {
    const cleaned = (await Promise.all(cleans.map((clean) => treesCleanedBy(clean, location)))).flat();
    // An unmanaged tree is saved before an `rm`, but not before a `git clean`, which therefore needs a grant.
    const isTaken = (tree: KnownTree) =>
      [...(tree.leaseId ? removals : []), ...cleaned].some((one) => wouldTake(one, tree));
    attempts.push(...attemptsOfRemovals(treesOf(location).filter(isTaken), location));
  }

  // The whole line is denied, so the advice is for all of it.
  const instead = async () => (await import("../advice/advice")).adviseOnLine(context, attempts);
  const flagFor = ({ location: { checkout, commonDir } }: Attempt) =>
    commonDir === location?.commonDir ? undefined : (checkout ?? commonDir);
  const demands = Map.groupBy(attempts, ({ location }) => canonical(location.stateDir));
  const bills = [...demands].flatMap(([stateDir, inRepository]): Bill<Demand>[] => {
    const [first, ...rest] = inRepository.map((attempt) => ({
      ...needOf(attempt),
      instead,
      projectFlag: flagFor(attempt),
    }));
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

function attemptsOfRemovals(trees: KnownTree[], location: Location): Attempt[] {
  return trees.map((tree) => ({
    action: "remove",
    path: tree.path,
    force: true,
    location,
    tree,
    subject: `Removing the ${tree.leaseId ? "leased " : ""}worktree ${tree.path}`,
  }));
}

/** The trees that lie in the cleaned folder, where git ignores them or not, as the command asks. */
async function treesCleanedBy(
  { dir = "", path, pattern, takes, spares, sparse }: Discard,
  location: Location,
): Promise<FileRemoval[]> {
  const top = (await locate(canonical(dir)))?.checkout;
  const folders = sparse && top ? await foldersOutside(top, sparse) : [canonical(path)];
  const inside = registrations(location).filter(
    (tree) => tree.path !== top && folders.some((folder) => isWithin(folder, tree.path)),
  );
  if (!top || inside.length === 0) return [];
  const below = (file: string) => withForwardSlashes(relative(top, file));
  const reaches = new Reaches([{ path: sparse ? "" : below(canonical(path)), pattern, takes, spares, byGit: true }]);
  const input = inside.map((tree) => `./${below(tree.path)}\0`).join("");
  const ignored = (await tryGit(top, ["check-ignore", "-z", "--stdin"], { input })).stdout.split("\0");
  return inside
    .filter(
      (tree) =>
        reaches.taking(below(tree.path), [ignored.includes(`./${below(tree.path)}`) ? "ignored" : "untracked"]).length >
        0,
    )
    .map((tree) => ({ kind: "remove", path: tree.path, glob: false, recursive: true }));
}

/** The tracked folders that lie neither in the cone nor on the way to it. */
async function foldersOutside(
  top: string,
  { folders, replacesCone }: NonNullable<Discard["sparse"]>,
): Promise<string[]> {
  const linesOf = async (...args: string[]) =>
    (await tryGit(top, ["-c", "core.quotePath=false", ...args])).stdout.split("\n").filter(Boolean);
  const cone = [...folders, ...(replacesCone ? [] : await linesOf("sparse-checkout", "list"))].map((name) =>
    join(top, name),
  );
  const tracked = (await linesOf("ls-tree", "-d", "-r", "--name-only", "HEAD")).map((name) => join(top, name));
  return tracked.filter((folder) => !cone.some((kept) => isWithin(kept, folder) || isWithin(folder, kept)));
}

function needOf({ action, path, branch, repeats, subject }: Attempt): Omit<Demand, "instead"> {
  return { operation: "git-worktree", path, branch, repeats, adds: action === "add" || action === "unknown", subject };
}

/** The tree, git's folder for it, or a folder above either; or the files that tie the two together, and lock them. */
function wouldTake({ path, glob, recursive, followsLink }: FileRemoval, { path: tree, gitDir }: KnownTree): boolean {
  // Removing a link leaves what it points at. Any other last part is resolved, which also corrects its case.
  const target =
    !followsLink && entryAt(path)?.isSymbolicLink() ? join(canonical(dirname(path)), basename(path)) : canonical(path);
  const ties = [join(tree, ".git"), ...["locked", "gitdir"].map((name) => join(canonical(gitDir), name))];
  const folders = recursive ? [...upwardsFrom(tree), ...upwardsFrom(canonical(gitDir))] : [];
  if (!glob) return [...ties, ...folders].includes(target);
  const pattern = new Bun.Glob(withForwardSlashes(target));
  // A shell's star passes over `.git`.
  const isHidden = (path: string) => basename(path) === ".git" && !basename(target).startsWith(".");
  return [...ties, ...folders].some((path) => !isHidden(path) && pattern.match(withForwardSlashes(path)));
}

/** From git's files, so that a tree stays guarded when its lease's record is damaged. */
function treesOf(location: Location): KnownTree[] {
  return registrations(location).map((tree) => {
    const leaseId = leaseIdAt(tree.gitDir);
    return leaseId && entryAt(statePath(location, "leases", `${leaseId}.json`)) ? { ...tree, leaseId } : tree;
  });
}

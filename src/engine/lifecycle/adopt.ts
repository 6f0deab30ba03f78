import { basename, dirname, join } from "node:path";
import type { Project } from "../config/project";
import { checkoutAt } from "../history/checkout";
import { loggedLease } from "../history/log";
import { logged } from "../history/operations";
import { Timeline } from "../history/timeline";
import { bookkeepingOf, requireWritable } from "../platform/access";
import { TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { canonical, entryAt } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { checkoutOf, headIn, listBranches, resolveCommit, tipOf } from "../platform/git/refs";
import { type Registration, type Repository, registrationAt, registrations } from "../platform/git/repository";
import { askGit } from "../platform/git/run";
import { MANUAL_SESSION } from "../platform/ids";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { isWithin, upwardsFrom } from "../platform/paths";
import { draftLease } from "../state/draft";
import { endedNamed } from "../state/ended";
import { DEFAULT_ROLE, type Lease, label, personalOwnership, type Terms } from "../state/lease";
import { leaseIdAt, spareIdInLock } from "../state/marker";
import { spares } from "../state/spares";
import { liveLeases } from "../state/store";
import { adoptLease } from "../state/transitions";
import type { Head } from "../tree/checkout";
import { attach, isCutOffFrom, lostGitDirOf } from "../tree/cut-off";
import { hideReports } from "../tree/reports";
import { reattach } from "./restore";

/** Git's worktrees that belong to no live lease and are no spare. A lease whose record is damaged still has its tree. */
export function unmanagedTrees(repository: Repository, known = registrations(repository)): Registration[] {
  const leases = liveLeases(repository);
  const ids = new Set(leases.ids());
  const unmarked = known.filter(({ gitDir }) => !ids.has(leaseIdAt(gitDir) ?? ""));
  if (unmarked.length === 0) return [];
  const beingMade = leases.where(({ gitDir }) => gitDir === null);
  const owned = new Set([...beingMade, ...spares(repository).all()].map(({ path }) => path));
  return unmarked.filter(({ path }) => !owned.has(path));
}

type AdoptionTerms = Omit<Terms, "rid"> & { rid?: string };

/** Puts the worktree around `dir` under a lease. Its branch is not ours, and is never deleted. */
export function adoptTree(project: Project, dir: string, terms: AdoptionTerms, reason = "adopt"): Promise<Lease> {
  return withLock(project, "leases", async (locked) =>
    enrol(locked, await adoptable(project, canonical(dir)), terms, reason),
  );
}

/** The same for a person, who may also mean a folder that was cut off. That gets its old lease back, if it has one. */
export async function adoptFolder(project: Project, dir: string, terms: AdoptionTerms): Promise<Lease> {
  requireWritable(...bookkeepingOf(project));
  const path = upwardsFrom(canonical(dir)).find((folder) => entryAt(join(folder, ".git")));
  const lost = path && (await lostGitDirOf(project, path));
  if (!lost || liveLeases(project).find((lease) => lease.path === path)) return adoptTree(project, dir, terms);
  // It may have been renamed as well.
  for (const ended of [path, join(dirname(path), basename(lost))].flatMap((name) => endedNamed(project, name))) {
    if (await isCutOffFrom(project, ended, path))
      return reattach(project, ended, path, personalOwnership(terms.sessionId));
  }
  await withLock(project, "leases", async (locked) => attach(locked, path, await likelyHead(project, basename(lost))));
  return adoptTree(project, path, terms);
}

/** Nothing tells any more what it had checked out. Whatever differs from this will show as edits. */
async function likelyHead(project: Project, name: string): Promise<Head> {
  const branch = project.config.branchPrefix + name;
  const tip = tipOf(await listBranches(project), branch);
  if (tip && !checkoutOf(project, branch)) return { branch, commit: tip, exists: true };
  return { branch: null, commit: tip ?? "HEAD", exists: false };
}

/** Leases what git still has of a deleted tree, if it still does, so that it ends as every lease does: restorable. */
export function adoptRemains(project: Project, tree: Registration): Promise<Lease | undefined> {
  const terms = { ...personalOwnership(MANUAL_SESSION), role: DEFAULT_ROLE, purpose: "left by a deleted worktree" };
  return withLock(project, "leases", (locked) => {
    // It may only have been a lease in mid-removal, whose place in git a new tree has taken since.
    const current = registrationAt(tree.gitDir);
    const isStillStale =
      current?.path === tree.path && !entryAt(tree.path) && unmanagedTrees(project, [current]).length > 0;
    return isStillStale ? enrol(locked, current, terms, "prune") : undefined;
  });
}

export async function enrol(
  project: Locked<"leases", Project>,
  { path, gitDir }: Pick<Registration, "path" | "gitDir">,
  terms: AdoptionTerms,
  reason: string,
) {
  const [{ tip, branch }, trunk] = await Promise.all([headIn(gitDir), resolveCommit(project.mainDir, "HEAD")]);
  const baseCommit =
    (tip && trunk && (await askGit(gitDir, ["--git-dir=.", "merge-base", tip, trunk]))) || tip || trunk;
  if (!baseCommit) throw notAdoptable(`${path} has no commit yet`);
  const place = { path, branch, ownsBranch: false };
  const base = { baseRef: "HEAD", baseCommit, baseWarning: null, target: null };
  const draft = draftLease(project, { ...terms, rid: terms.rid ?? basename(path) }, { ...place, ...base });
  hideReports(project);
  await bestEffort(project, `handing on the history of ${path}`, () =>
    new Timeline(project, checkoutAt(project, path, gitDir).key).handOverTo(draft.leaseId),
  );
  const entry = { kind: "adopt", summary: `Adopted ${path}`, leases: [loggedLease(draft, "began")] };
  return logged(project, entry, async () => adoptLease(project, draft, gitDir, reason));
}

async function adoptable(project: Project, dir: string): Promise<Registration> {
  const around = registrations(project).filter(({ path }) => isWithin(path, dir));
  const [tree] = around.sort((a, b) => b.path.length - a.path.length);
  if (!tree) throw notAdoptable(`${dir} is not a linked worktree of this repository`);
  if (unmanagedTrees(project, [tree]).length === 0) {
    if (spareIdInLock(tree.lock)) throw notAdoptable(`${tree.path} is a spare, which the next spawn may claim`);
    const lease = liveLeases(project).get(leaseIdAt(tree.gitDir) ?? "");
    throw notAdoptable(`${tree.path} is leased already${lease ? `, as ${label(lease)}` : ""}`);
  }
  const link = await gitDirOf(tree.path);
  if (!link || canonical(link) !== tree.gitDir) throw notAdoptable(`${tree.path} is no longer a checkout`);
  return tree;
}

function notAdoptable(problem: string): TreewardError {
  return new TreewardError("NOT_ADOPTABLE", `${problem}. Nothing was changed.`, [treeward("list")]);
}

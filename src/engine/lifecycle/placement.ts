// Where a new lease's folder and branch go. Hold the "leases" lock.

import { join } from "node:path";
import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import { checkoutOf, HEADS, listBranches, type Ref, tipOf } from "../platform/git/refs";
import { registrations } from "../platform/git/repository";
import { tryGit } from "../platform/git/run";
import { quote } from "../platform/text";
import type { Base, Lease } from "../state/lease";
import { type KeptBranch, keptBranches } from "./branches";

export interface PlacementRequest {
  root: string;
  name: string;
  base: Base;
  /** A branch asked for by name. One that exists is checked out as it stands. */
  branch: string | undefined;
  /** The caller chose the base, so an existing branch would contradict it. */
  insistsOnBase: boolean;
  hookName: string | null | undefined;
}

export async function placeLease(project: Project, placement: PlacementRequest, live: Lease[]) {
  const { root, name, base, hookName } = placement;
  const refs = await listBranches(project);
  const onNewBranch = (place: { path: string; branch: string }) => ({
    place: { ...place, ...base, ownsBranch: true },
    head: { branch: place.branch, commit: base.baseCommit, exists: false },
  });
  const onOldBranch = (branch: string, from: Pick<Base, "baseRef" | "baseCommit">, kept: KeptBranch | undefined) => {
    const { baseRef, baseCommit } = kept ?? from;
    const path = choosePath(project, root, name, live);
    const ownsBranch = kept !== undefined && !kept.isSideBranch;
    const place = { path, branch, baseRef, baseCommit, baseWarning: null, ownsBranch };
    return { place, head: { branch, commit: tipOf(refs, branch) ?? baseCommit, exists: true } };
  };

  if (placement.branch === undefined) {
    // Asking a client for the same name again continues its work.
    const kept = hookName ? keptBranches(project).find((record) => record.hookName === hookName) : undefined;
    const isFree = kept && tipOf(refs, kept.branch) && !(await checkoutOf(project, kept.branch));
    return isFree ? onOldBranch(kept.branch, kept, kept) : onNewBranch(choosePlace(project, placement, refs, live));
  }

  const { branch } = placement;
  const tip = tipOf(refs, branch);
  if (!tip) {
    if (!branchChecker(refs, live)(branch)) throw inUse(branch, "clashes with the name of another branch");
    return onNewBranch({ path: choosePath(project, root, name, live), branch });
  }
  if (placement.insistsOnBase) throw inUse(branch, "exists already, and --base would reset it");
  const checkout = await checkoutOf(project, branch);
  if (checkout) throw inUse(branch, `is checked out in ${checkout}`);
  const kept = keptBranches(project).find((record) => record.branch === branch);
  return onOldBranch(branch, { baseRef: branch, baseCommit: tip }, kept);
}

export async function checkBranchName({ mainDir }: Project, branch: string): Promise<void> {
  const { stdout } = await tryGit(mainDir, ["check-ref-format", "--branch", branch]);
  if (stdout === `${branch}\n`) return;
  throw new TreewardError("USAGE", `${quote(branch)} is not a valid branch name. Nothing was made.`);
}

function inUse(branch: string, problem: string): TreewardError {
  return new TreewardError("BRANCH_IN_USE", `The branch ${branch} ${problem}. Nothing was made.`, [
    "treeward worktree list",
  ]);
}

/** One path segment that is also a valid end of a branch name, on every platform. */
export function flatten(name: string): string {
  const flat = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+|\.{2,}/gu, "-")].slice(0, 60).join("");
  const trimmed = flat.replace(/^[-.]+|[-.]+$/g, "").replace(/\.lock$/, "-lock");
  return trimmed.replace(/^(con|prn|aux|nul|com\d|lpt\d|HEAD)(?=\.|$)/i, "$1_") || "tree";
}

/** Tells whether a path is free of files, of git's records and of leases. Case is ignored, as on macOS. */
export function pathChecker(project: Project, live: Lease[]): (path: string) => boolean {
  const taken = new Set([...live, ...registrations(project)].map(({ path }) => path.toLowerCase()));
  return (path) => !taken.has(path.toLowerCase()) && !entryAt(path);
}

/** Git cannot have both `a` and `a/b`, so each blocks the other. */
export function branchChecker(refs: Ref[], live: Lease[]): (branch: string) => boolean {
  const existing = refs.flatMap(({ name }) => (name.startsWith(HEADS) ? name.slice(HEADS.length) : []));
  const taken = [...existing, ...live.flatMap(({ branch }) => branch ?? [])].map((name) => `${name.toLowerCase()}/`);
  return (branch) => {
    const wanted = `${branch.toLowerCase()}/`;
    return !taken.some((name) => name.startsWith(wanted) || wanted.startsWith(name));
  };
}

/** `name`, or `name-2` and so on. */
export function firstFree(name: string, isFree: (name: string) => boolean): string {
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (isFree(candidate)) return candidate;
  }
}

function choosePath(project: Project, root: string, name: string, live: Lease[]): string {
  return firstFree(join(root, flatten(name)), pathChecker(project, live));
}

/** The folder and the branch share one name, which neither has yet. */
function choosePlace(project: Project, { root, name }: PlacementRequest, refs: Ref[], live: Lease[]) {
  const [isFreePath, isFreeBranch] = [pathChecker(project, live), branchChecker(refs, live)];
  const { branchPrefix } = project.config;
  const isBlocked = refs.some((ref) => (HEADS + branchPrefix).toLowerCase().startsWith(`${ref.name.toLowerCase()}/`));
  const prefix = isBlocked ? branchPrefix.replaceAll("/", "-") : branchPrefix;
  const free = firstFree(flatten(name), (flat) => isFreePath(join(root, flat)) && isFreeBranch(prefix + flat));
  return { path: join(root, free), branch: prefix + free };
}

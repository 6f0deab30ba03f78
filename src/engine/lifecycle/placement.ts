// Where a new lease's folder and branch go.

import { join } from "node:path";
import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import {
  branchChecker,
  checkoutOf,
  HEADS,
  listBranches,
  onRemotes,
  REMOTES,
  type Ref,
  TAGS,
  tipOf,
} from "../platform/git/refs";
import { registrations } from "../platform/git/repository";
import { gitLines, tryGit } from "../platform/git/run";
import type { Locked } from "../platform/lock";
import { firstFree, flatten } from "../platform/naming";
import { treeward } from "../platform/next-action";
import { quote } from "../platform/text";
import type { KeptBranch } from "../state/kept-branches";
import { keptBranches } from "../state/kept-branches";
import type { Base, Lease } from "../state/lease";
import { originOf } from "../state/origin";
import type { Start } from "./start";

export interface PlacementRequest {
  root: string;
  name: string;
  start: Start;
  /** The real start, if `start` is only the last known one. */
  fetching?: Promise<Start>;
  /** A branch asked for by name, which is checked out as it stands if it exists. Null asks for none at all. */
  branch: string | null | undefined;
  /** The caller chose the start, so an existing branch would contradict it. */
  insistsOnStart: boolean;
  hookName: string | null | undefined;
}

export async function placeLease(project: Locked<"leases", Project>, placement: PlacementRequest, live: Lease[]) {
  const { root, name, start, branch, hookName } = placement;
  const { upstream, ...base } = start;
  const refs = await listBranches(project, [`${TAGS}${project.config.branchPrefix}*`]);
  const atStart = (place: { path: string; branch: string | null }, ownsBranch: boolean) => ({
    // Until the fetch has ended there is no branch, and one of that name would be someone else's.
    place: { ...place, ...base, ownsBranch: ownsBranch && !placement.fetching },
    head: { branch: place.branch, commit: base.baseCommit, exists: false, isProvisional: Boolean(placement.fetching) },
  });
  const onOldBranch = (branch: string, from: Base | KeptBranch, ownsBranch: boolean) => {
    const place = {
      path: choosePath(project, root, name, live),
      branch,
      ...originOf(from),
      baseWarning: null,
      ownsBranch,
    };
    return { place, head: { branch, commit: tipOf(refs, branch) ?? from.baseCommit, exists: true } };
  };

  if (branch === null) return atStart({ path: choosePath(project, root, name, live), branch }, false);
  if (branch === undefined) {
    // Asking a client for the same name again continues its work.
    const kept = hookName ? keptBranches(project).find((record) => record.hookName === hookName) : undefined;
    const isFree = kept && tipOf(refs, kept.branch) && !checkoutOf(project, kept.branch);
    return isFree ? onOldBranch(kept.branch, kept, true) : atStart(choosePlace(project, placement, refs, live), true);
  }
  if (!tipOf(refs, branch)) {
    if (!branchChecker(refs, live)(branch)) throw inUse(branch, "clashes with the name of another branch");
    // A branch that continues a remote's is not ours to delete.
    return atStart({ path: choosePath(project, root, name, live), branch }, upstream?.branch !== branch);
  }
  if (placement.insistsOnStart) throw inUse(branch, "exists already, and starting it anew would reset it");
  const checkout = checkoutOf(project, branch);
  if (checkout) throw inUse(branch, `is checked out in ${checkout}`);
  const kept = keptBranches(project).find((record) => record.branch === branch);
  return onOldBranch(branch, kept ?? base, kept !== undefined && !kept.isSideBranch);
}

export async function isBranchName({ mainDir }: Project, name: string): Promise<boolean> {
  return (await tryGit(mainDir, ["check-ref-format", "--branch", name])).stdout === `${name}\n`;
}

/** A new branch must not take a name that git reads as something else, since it would then hide that. */
export async function checkBranchName(project: Project, branch: string, rid: string): Promise<void> {
  const { mainDir } = project;
  if (!(await isBranchName(project, branch)))
    throw new TreewardError("USAGE", `${quote(branch)} is not a valid branch name. Nothing was made.`);
  const [named, remotes] = await Promise.all([
    gitLines(mainDir, ["for-each-ref", "--format=%(refname)", HEADS + branch, TAGS + branch]),
    gitLines(mainDir, ["remote"]),
  ]);
  if (named.includes(HEADS + branch)) return;
  const remote = remotes.findLast((name) => `${branch}/`.startsWith(`${name}/`));
  const isRef = named.includes(TAGS + branch) || /^(refs|heads|tags|remotes)\//.test(branch);
  if (!remote && !isRef) return;
  const short = remote && branch.slice(remote.length + 1);
  const flags = short ? ["--branch", short] : ["--detach", "--base", branch];
  const problem = `${branch} is ${remote ? `a name of the remote ${remote}` : "the name of a tag or another ref"}, which a new branch would hide`;
  throw new TreewardError("BRANCH_IN_USE", `${problem}. Nothing was made.`, [
    treeward("spawn", "--rid", rid, ...flags),
  ]);
}

function inUse(branch: string, problem: string): TreewardError {
  return new TreewardError("BRANCH_IN_USE", `The branch ${branch} ${problem}. Nothing was made.`, [treeward("list")]);
}

/** Tells whether a path is free of files, of git's records and of leases. Case is ignored, as on macOS. */
export function pathChecker(project: Project, live: Lease[]): (path: string) => boolean {
  const taken = new Set([...live, ...registrations(project)].map(({ path }) => path.toLowerCase()));
  return (path) => !taken.has(path.toLowerCase()) && !entryAt(path);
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
  // No tag or remote branch may have the name either: a push to a branch of that name would mix two histories.
  const isUnknown = (branch: string) =>
    onRemotes(refs, branch).length === 0 &&
    !refs.some(({ name }) => name === TAGS + branch || name === REMOTES + branch);
  const isFree = (flat: string) =>
    isFreePath(join(root, flat)) && isFreeBranch(prefix + flat) && isUnknown(prefix + flat);
  const free = firstFree(flatten(name), isFree);
  return { path: join(root, free), branch: prefix + free };
}

// What follows once a target has moved: its leases end and their branches go or, after an undo, come back. Every
// step can be repeated, because recovery runs it again from the start.

import type { Project } from "../config/project";
import { unlogged } from "../history/operations";
import { hasLiveSession } from "../lifecycle/activity";
import { assess, inUseBy, unseenRoot } from "../lifecycle/assess";
import { branchesOfLeases, deleteBranch, forgetBranch, keepBranch } from "../lifecycle/branches";
import { Refusal, refuseIfAgentRuns } from "../lifecycle/refusal";
import type { Released } from "../lifecycle/release";
import { releaseLease } from "../lifecycle/release";
import { followLater } from "../lifecycle/spares/later";
import { wasReverted } from "../lineage/borrowed";
import type { Arrival, Move, Submission } from "../lineage/landings";
import { finishMove, landingUnderWay } from "../lineage/landings";
import { explain } from "../platform/errors";
import { isContained } from "../platform/git/history";
import { HEADS, headIn, resolveCommit } from "../platform/git/refs";
import { tryGit } from "../platform/git/run";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { endedLeases } from "../state/ended";
import { keptBranch } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { ignoreIfEnded, liveLeases } from "../state/store";
import { restack } from "./stacks";

export interface Settled extends Arrival {
  /** Why its tree or its branch is still there, in words that follow "it". */
  kept?: string;
  released?: Released;
}

export async function settle(given: Locked<"landing", Project>, { arrivals, purpose }: Move): Promise<Settled[]> {
  // The landing's entry covers the releases. If the target did not move there is none, so they get entries of their
  // own.
  const project = landingUnderWay(given) ? unlogged(given) : given;
  const settled: Settled[] = [];
  for (const other of purpose === "undo" ? arrivals.flatMap(({ alongside }) => alongside ?? []) : []) {
    const isTakenCareOf =
      arrivals.some(({ leaseId }) => leaseId === other.leaseId) || liveLeases(project).get(other.leaseId);
    if (other.branch && !isTakenCareOf) await reclaimBranch(project, other.branch, other);
  }
  for (const arrival of arrivals) {
    if (purpose === "land") settled.push({ ...arrival, ...(await retire(project, arrival).catch(keptBy)) });
    else settled.push(purpose === "undo" ? await bringBackBranch(project, arrival) : arrival);
  }
  finishMove(
    project,
    arrivals.flatMap(({ leaseId, wasLive }) =>
      purpose === "land" && wasLive && !liveLeases(project).get(leaseId) ? leaseId : [],
    ),
  );
  followLater(project);
  return settled;
}

/** The work has landed, so nothing that goes wrong here makes the landing a failure. */
function keptBy(error: unknown): Pick<Settled, "kept"> {
  return { kept: error instanceof Refusal ? error.reason : `could not be released: ${explain(error).message}` };
}

async function retire(project: Project, arrival: Arrival): Promise<Pick<Settled, "kept" | "released">> {
  const { leaseId, branch, ownsBranch, tip, into, stacked, wasLive } = arrival;
  if (!(await isStillOnTarget(project, arrival))) return { kept: `is not on ${into} any more` };
  await restack(project, stacked, into);
  const lease = wasLive ? liveLeases(project).get(leaseId) : undefined;
  const released = lease && (await releaseUnlessInUse(project, lease, arrival));
  // A release deletes only a branch that it can prove merged, which a merge driver or a stack may hide.
  if (!branch || keptBranch(project, branch)?.leaseId !== leaseId) return { released };
  if (!ownsBranch) forgetBranch(project, branch);
  const stays = ownsBranch && !(await withLock(project, "leases", (locked) => deleteBranch(locked, branch, tip)));
  return { released, kept: stays ? `has a branch, ${branch}, that has moved or is checked out` : undefined };
}

/** After a kill, someone may have reset the target, or committed the files that it had before. */
async function isStillOnTarget(project: Project, arrival: Arrival): Promise<boolean> {
  const entry = landingUnderWay(project);
  const tip = await resolveCommit(project.mainDir, HEADS + arrival.into);
  if (arrival.before === arrival.commit || tip === entry?.detail.move?.to) return true;
  return (
    tip !== undefined &&
    (await isContained(project.mainDir, arrival.commit, [tip])) &&
    !(await wasReverted(project, arrival, tip))
  );
}

async function releaseUnlessInUse(
  project: Project,
  lease: Lease,
  { tip, into }: Arrival,
): Promise<Released | undefined> {
  const refuse = (reason: string) => new Refusal("NOT_REMOVABLE", lease, reason);
  const { busy, folder } = await assess(project, lease);
  if (busy.length > 0) throw refuse(inUseBy(busy).text);
  if (hasLiveSession(lease)) throw refuse("is the tree of a running session");
  if (folder.state === "unseen") throw refuse(unseenRoot(folder.path));
  if (folder.gitDir && (await headIn(folder.gitDir)).tip !== tip) throw refuse("has gained commits");
  const confirm = (current: Lease) => refuseIfAgentRuns(project, current, []);
  return releaseLease(project, lease, { kind: "release", reason: `it landed on ${into}`, confirm }).catch(
    ignoreIfEnded,
  );
}

/** Makes it a kept branch again. If its name is taken it gets a suffix, unless `restore` is about to choose a name. */
async function bringBackBranch(project: Project, arrival: Arrival): Promise<Arrival> {
  const { leaseId, branch, ownsBranch, wasLive, stacked } = arrival;
  if (!branch) return arrival;
  const reclaim = async (name: string) => (await reclaimBranch(project, name, arrival)) && name;
  const isGone = ownsBranch && !liveLeases(project).get(leaseId);
  const hasRescue = wasLive && endedLeases(project).get(leaseId);
  const name = isGone && ((await reclaim(branch)) || (!hasRescue && (await reclaim(`${branch}-${leaseId}`))));
  await restack(project, stacked, name || branch);
  return { ...arrival, branch: name || branch };
}

function reclaimBranch(project: Project, name: string, arrival: Submission): Promise<boolean> {
  return withLock(project, "leases", async () => {
    if (branchesOfLeases(project).has(name)) return keptBranch(project, name)?.leaseId === arrival.leaseId;
    // The empty old value makes git refuse if the branch exists.
    await tryGit(project.mainDir, ["update-ref", HEADS + name, arrival.tip, ""]);
    const isBack = (await resolveCommit(project.mainDir, HEADS + name)) === arrival.tip;
    if (isBack) keepBranch(project, name, arrival);
    return isBack;
  });
}

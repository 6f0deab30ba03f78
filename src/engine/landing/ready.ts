// What `land --all` takes: finished work that was made for landing. It names the rest, any of which lands by name.

import type { Project } from "../config/project";
import type { Activity } from "../lifecycle/activity";
import { activityIn, hasLiveSession } from "../lifecycle/activity";
import type { Arrival } from "../lineage/landings";
import { pastArrivals } from "../lineage/landings";
import type { Ref } from "../platform/git/refs";
import type { HasState } from "../platform/layout";
import { mapLimited } from "../platform/parallel";
import { someOf } from "../platform/text";
import { endedLeases } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranches } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { label, lastBranchOf } from "../state/lease";
import type { KnownRequest } from "../state/origin";
import { liveLeases } from "../state/store";
import { CHECK_ROLE } from "./brief-leases";
import { candidateOf } from "./review/candidates";
import { mayBringAnything } from "./review/contribution";
import { stackedAbove } from "./stacks";

export type Source = Lease | KeptBranch;
type Attempt = Source | Arrival;

export const OPENED = {
  branch: "an existing branch",
  request: "a pull request",
  commit: "a commit that its target lacks",
};

/** The oldest first. Each reason continues a sentence that starts with "it". */
export async function everythingReady(project: Project, refs: Ref[], unfinished = new Map<string, string>()) {
  const live = liveLeases(project).where(({ status, role }) => status === "active" && role !== CHECK_ROLE);
  const kept = keptBranches(project).where(({ branch }) => !live.some((lease) => lease.branch === branch));
  const since = (source: Source) => (isKeptBranch(source) ? source.keptAt : source.createdAt);
  const all = [...live, ...kept].sort((a, b) => since(a).localeCompare(since(b)));

  const reasons = new Map(all.map((source) => [source, whyNotOffered(project, source, unfinished)]));
  const attempts = all.filter((source) => !reasons.get(source));
  for (const [source, rivals] of await rivalsAmong(project, refs, attempts))
    reasons.set(source, `is one of several attempts at ${source.rid}, beside ${someOf(rivals.map(label))}`);
  for (const source of attempts) {
    const reason = whyUnfinished(project, source);
    if (reason) reasons.set(source, reason);
  }
  const { ready = [], passed = [] } = Object.groupBy(all, (source) => (reasons.get(source) ? "passed" : "ready"));
  for (const [upper, lower] of stackedAbove(project, refs, ready, passed))
    reasons.set(upper, `is stacked on ${label(lower)}, which was passed over`);
  return {
    sources: all.filter((source) => !reasons.get(source)),
    skipped: [...reasons].flatMap(([lease, reason]) => (reason ? { lease, reason } : [])),
  };
}

function whyUnfinished(project: Project, source: Source): string | undefined {
  const activity: Partial<Activity> | undefined = isKeptBranch(source) ? source.lastTurn : activityIn(project, source);
  if (activity?.status === "running") return "has an agent at work";
  if (activity?.status === "waiting") return "has an agent that waits for you";
  if (activity?.isCutShort) return "has an agent whose last turn was cut short, and lands only by name";
  const hasJustBegun = !isKeptBranch(source) && !source.lastTurn && hasLiveSession(source);
  return hasJustBegun ? "has a session that has yet to finish a turn" : undefined;
}

/** As its forge last told of it. */
export function openRequestOf({ pushed, branch }: Attempt): KnownRequest | undefined {
  const request = pushed?.local === branch ? pushed.request : undefined;
  return request?.state === "open" || request?.state === "draft" ? request : undefined;
}

function whyNotOffered(state: HasState, source: Source, unfinished: Map<string, string>): string | undefined {
  const outcome = unfinished.get(source.leaseId);
  if (outcome) return `is from a dispatch that ${outcome === "failed" ? outcome : `was ${outcome}`}`;
  const request = openRequestOf(source);
  if (request) return `is under review as #${request.number}, and lands only by name`;
  if (source.opened) return `was opened on ${OPENED[source.opened]}, which lands only by name`;
  if (!isKeptBranch(source) || !source.isSideBranch) return undefined;
  const ended = endedLeases(state).get(source.leaseId);
  return ended && lastBranchOf(ended) === source.branch
    ? undefined
    : `made ${source.branch} on the side, which lands only by name`;
}

/**
 * Leases with one rid and one role are rivals if each has work, and neither was built on the other. One that has landed
 * stays the rival of those that had begun by then.
 */
async function rivalsAmong(project: Project, refs: Ref[], sources: Source[]): Promise<[Source, Attempt[]][]> {
  const leaseOf = ({ leaseId }: Attempt) => liveLeases(project).get(leaseId) ?? endedLeases(project).get(leaseId);
  const isRival = (one: Attempt, other: Attempt) => {
    if (one.leaseId === other.leaseId || one.rid !== other.rid) return false;
    if (one.builtOn?.includes(other.leaseId) || other.builtOn?.includes(one.leaseId)) return false;
    const [role, otherRole] = [leaseOf(one)?.role, leaseOf(other)?.role];
    return !role || !otherRole || role === otherRole;
  };
  const landed = pastArrivals(project);
  const winnersOver = (one: Source) =>
    landed.filter((arrival) => isRival(one, arrival) && arrival.at > (leaseOf(one)?.createdAt ?? ""));

  const suspects = sources.filter((one) => sources.some((other) => isRival(one, other)) || winnersOver(one).length > 0);
  const candidates = await mapLimited(suspects, (source) => candidateOf(project, refs, source));
  const withWork = candidates.filter(mayBringAnything).map(({ lease }) => lease);
  return withWork.flatMap((one): [Source, Attempt[]][] => {
    const rivals = [...withWork.filter((other) => isRival(one, other)), ...winnersOver(one)];
    return rivals.length > 0 ? [[one, rivals]] : [];
  });
}

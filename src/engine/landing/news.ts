// What a lease's agent is told at its next call. Each trouble is told once, and not at all if it has passed by then.

import type { Project } from "../config/project";
import { targetCommitsOf } from "../lineage/target";
import { bestEffort } from "../platform/failures";
import { listBranches } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { program, spell, treeward } from "../platform/next-action";
import { printable, someOf } from "../platform/text";
import { timestamp } from "../platform/units";
import type { Lease } from "../state/lease";
import { spellIn } from "../state/names";
import { listenersOf, tellHolders } from "../state/notices";
import { ignoreIfEnded, liveLeases } from "../state/store";
import { noteForAgent } from "../state/transitions";
import type { CheckRun } from "./check-results";
import { checkResults } from "./check-results";
import { candidatesOf } from "./review/candidates";
import { Review } from "./review/review";

const MOST_PATHS = 10;

/** For after a target may have moved. */
export async function tellOfConflicts(project: Project, leases = liveLeases(project).all()): Promise<void> {
  const heard = leases.filter((lease) => lease.status === "active" && listenersOf(lease).length > 0);
  if (heard.length === 0) return;
  await bestEffort(project, "looking for conflicts with the targets", async () => {
    const lookedAt = timestamp();
    const refs = await listBranches(project);
    // Most moves concern another branch, and telling that takes no look into a tree.
    const targetsOf = (lease: Lease) => targetCommitsOf(project, refs, lease);
    const hasMoved = (lease: Lease) =>
      targetsOf(lease).join() !==
      (lease.told?.targets ??
        targetsOf(lease)
          .map(() => lease.baseCommit)
          .join());
    const candidates = await candidatesOf(
      project,
      refs,
      heard.filter((lease) => lease.told?.conflict || hasMoved(lease)),
    );
    const review = await Review.withTargetsOnly(project, candidates);
    for (const candidate of candidates) {
      const { lease } = candidate;
      const { conflicts } = review.outlookFor(candidate);
      const paths = [...new Set(conflicts.flatMap((conflict) => conflict.paths))].sort();
      // A review with gaps has not shown that a conflict has passed.
      const isUnknown = paths.length === 0 && review.gaps.length > 0;
      const text = `${conflicts[0]?.with} has moved into conflict with your work in ${someOf(paths, MOST_PATHS)}. To take it in and resolve that: ${spellIn(project, treeward("sync", lease))}`;
      if (!isUnknown) await tellOnce(project, lease.leaseId, "conflict", paths.join("\n"), text);
    }
    for (const lease of heard) {
      const seen = ({ told }: Lease) => ({ lookedAt, told: { ...told, targets: targetsOf(lease).join() } });
      await noteForAgent(project, lease.leaseId, seen).catch(ignoreIfEnded);
    }
  });
}

export function tellOfFailedCheck(project: Project, leaseId: string, { passed, tree, log }: CheckRun): Promise<void> {
  const text = `Your work, combined with its target, has failed the checks. The log is ${log}. Mend it, and run: ${spellIn(project, treeward("check", { leaseId }))}`;
  return tellOnce(project, leaseId, "check", passed ? "" : tree, text);
}

/** A failure that the request's base has too is not the agent's to mend. */
export async function tellOfFailedCi(repository: Repository, leaseId: string): Promise<void> {
  const request = liveLeases(repository).get(leaseId)?.pushed?.request;
  if (!request) return;
  const { number, head, state, ownFailures, showChecks } = request;
  const [tool = "", ...args] = showChecks;
  const hasFailed = request.checks === "failed" && ownFailures.length > 0 && (state === "open" || state === "draft");
  const text = `The CI of your request #${number} has failed: ${someOf(ownFailures)}. To see why: ${spell(program(tool, ...args))}. Mend it, commit, and run: ${spellIn(repository, treeward("push", { leaseId }))}`;
  // A run that is started again on the same commit is no new failure.
  if (request.checks === "pending" && liveLeases(repository).get(leaseId)?.told?.ci === head) return;
  await tellOnce(repository, leaseId, "ci", hasFailed ? head : "", text);
}

/** For a session that enters the tree. A trouble may have come while nobody was there, or been told to one who left. */
export async function tellOfStandingTroubles(project: Project, leaseId: string): Promise<void> {
  await bestEffort(project, "looking for a tree's troubles", async () => {
    await noteForAgent(project, leaseId, () => ({ told: {} }));
    const leases = liveLeases(project).scan([leaseId]).records;
    await tellOfConflicts(project, leases);
    await tellOfFailedCi(project, leaseId);

    const lastCheck = checkResults(project).findLast((result) => result.leaseId === leaseId);
    if (!lastCheck || lastCheck.passed) return;
    const candidates = await candidatesOf(project, await listBranches(project), leases);
    const review = await Review.withTargetsOnly(project, candidates);
    if (candidates.some((candidate) => review.checkOf(candidate)?.status === "failed"))
      await tellOfFailedCheck(project, leaseId, lastCheck);
  });
}

export function tellOfSync(
  repository: Repository,
  { lease, onto, paths, wasPrepared }: { lease: Lease; onto: string[]; paths: string[]; wasPrepared: boolean },
  caller: string[],
) {
  const files =
    paths.length > 0
      ? `These files changed, so read them again before you edit them: ${someOf(paths, 50)}.`
      : "No file changed.";
  const more = wasPrepared ? " The project's prepare commands run again, since they read some of them." : "";
  return tell(
    repository,
    lease.leaseId,
    `Your tree was synced with ${onto.join(" and ")}, and your uncommitted work came along. ${files}${more}`,
    caller,
  );
}

/** Tells all who work in the lease, apart from the `caller`. */
export async function tell(repository: Repository, leaseId: string, text: string, caller: string[] = []) {
  await noteForAgent(repository, leaseId, (lease, locked) => {
    tellHolders(locked, lease, undefined, addressed(lease, text), caller);
    return {};
  }).catch(ignoreIfEnded);
}

/** `trouble` tells one occurrence from another, and is empty once there is none. */
async function tellOnce(repository: Repository, leaseId: string, topic: string, trouble: string, text: string) {
  const isNews = (lease: Lease | undefined) =>
    lease !== undefined && (lease.told?.[topic] ?? "") !== trouble && listenersOf(lease).length > 0;
  if (!isNews(liveLeases(repository).get(leaseId))) return;
  await noteForAgent(repository, leaseId, (lease, locked) => {
    if (!isNews(lease)) return {};
    tellHolders(locked, lease, topic, trouble ? addressed(lease, text) : undefined);
    return { told: { ...lease.told, [topic]: trouble } };
  }).catch(ignoreIfEnded);
}

/** An agent may hold several trees. */
function addressed({ path }: Lease, text: string): string {
  return printable(`treeward, about ${path}: ${text}`);
}

// Whether one of treeward's own commands, as a line calls it, meets a circumstance in which the person is asked.

import type { Project } from "../../config/project";
import { projectDespiteErrors } from "../../config/project";
import type { LoggedLease } from "../../history/log";
import { checkoutsWith } from "../../landing/target-checkout";
import { lastLanding } from "../../landing/undo";
import { hasWorkingAgent } from "../../lifecycle/activity";
import { whyDue } from "../../lifecycle/assess";
import { findLeaseOrBranch } from "../../lifecycle/branches";
import { checkoutNameIn } from "../../lifecycle/checkpoints";
import { Strangers } from "../../lifecycle/strangers";
import { targetOf } from "../../lineage/target";
import { explain } from "../../platform/errors";
import { listBranches } from "../../platform/git/refs";
import { openRepository, repositoryAt } from "../../platform/git/repository";
import { MANUAL_SESSION } from "../../platform/ids";
import { trace } from "../../platform/trace";
import { endedLeases } from "../../state/ended";
import type { KeptBranch } from "../../state/kept-branches";
import { isKeptBranch, keptBranches } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import { isEnded } from "../../state/lease";
import { matchLive } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { mayTearDown } from "../../tree/setup/teardown";
import { holds } from "../caller-leases";
import { type Circumstance, isAboutStrangers, type StrangersCode } from "../conduct";
import type { GateContext, Invocation } from "../request";
import type { FullyRead } from "./aimed-leases";
import { entriesAimedAt, isFullyRead, leasesAimedAt, namesIn, withRecord } from "./aimed-leases";
import { runsStrangersCode } from "./strangers-code";

type LeaseTest = (context: GateContext, project: Project, lease: Lease | KeptBranch) => boolean;

const IS_AT_STAKE = {
  "lease-not-held": (context, _, lease) => !isHeld(context, lease),
  "anothers-lease": (context, project, lease) => !answersFor(context, project, lease),
  "anothers-resources": hasAnothersResources,
} satisfies Partial<Record<Circumstance, LeaseTest>>;

/** Where the gate cannot tell, the circumstance counts as met, and the person is asked. */
export async function meets(
  circumstance: Exclude<Circumstance, "always" | "with-command">,
  context: GateContext,
  invocation: Invocation,
) {
  if (isAboutStrangers(circumstance)) return mayRunStrangersCode(circumstance, context, invocation);
  const isSurely = (test: (project: Project, invocation: FullyRead) => boolean | Promise<boolean>) =>
    unlessUnclear(invocation, async () => isFullyRead(invocation) && test(await projectAt(invocation.dir), invocation));
  switch (circumstance) {
    case "checkout-not-held":
      return !(await isSurely((project, read) =>
        namesIn(read).every((name) => isHeld(context, matchLive(project, checkoutNameIn(project, name)))),
      ));
    case "entry-not-held":
      return !(await isSurely((project, read) => undoesOwn(context, project, read)));
    case "landing-elsewhere":
      return (
        !(await mayLandAnywhere(context)) && !(await isSurely((project, read) => staysWithin(context, project, read)))
      );
    default:
      return mayReach(context, invocation, IS_AT_STAKE[circumstance]);
  }
}

/** Where the commit cannot be told, it may be any that the repository has or can fetch. */
async function mayRunStrangersCode(
  when: StrangersCode,
  context: GateContext,
  invocation: Invocation,
): Promise<boolean> {
  const project = await unlessUnclear(invocation, () => projectAt(invocation.dir ?? context.call.cwd));
  if (!project) return invocation.args.has("pr");
  const answer = await unlessUnclear(invocation, () => runsStrangersCode(when, context, project, invocation));
  return answer ?? (await unlessUnclear(invocation, async () => (await Strangers.of(project)).areAround())) ?? true;
}

/** Where its aim cannot be read, it may be any lease of the repository. */
async function mayReach(context: GateContext, invocation: Invocation, isAtStake: LeaseTest): Promise<boolean> {
  const project = await unlessUnclear(invocation, () => projectAt(invocation.dir ?? context.call.cwd));
  // The line may have yet to make the folder, or to move a repository there.
  if (!project) return isAtStake !== hasAnothersResources;
  const aimedAt =
    isFullyRead(invocation) && (await unlessUnclear(invocation, () => leasesAimedAt(context, project, invocation)));
  const ended = () =>
    invocation.conduct.aim === "live-or-ended"
      ? keptBranches(project)
          .all()
          .map((kept) => withRecord(project, kept))
      : [];
  return (aimedAt || [...liveLeases(project).all(), ...ended()]).some((lease) => isAtStake(context, project, lease));
}

async function unlessUnclear<Answer>({ name }: Invocation, tell: () => Answer | Promise<Answer>) {
  try {
    return await tell();
  } catch (error) {
    trace?.(`gate: cannot tell what ${name} is aimed at: ${explain(error).message}`);
    return undefined;
  }
}

async function projectAt(dir: string): Promise<Project> {
  return projectDespiteErrors(await openRepository(dir));
}

function isHeld({ call, env }: GateContext, lease: Lease | KeptBranch | undefined): boolean {
  return lease !== undefined && !isKeptBranch(lease) && holds(lease, call, env);
}

function answersFor(context: GateContext, project: Project, lease: Lease | KeptBranch): boolean {
  if (isHeld(context, lease)) return true;
  const { call, env } = context;
  const isOrchestrator = !call.agentId && !env.TREEWARD_DISPATCH_ID && lease.currentSession === call.sessionId;
  return isOrchestrator && !isKeptBranch(lease) && lease.tenure === "agent" && !hasWorkingAgent(project, lease);
}

/**
 * A tree that a script has spawned may name no holder, so the agents' leases of one session count as one party's. One
 * that the next sweep would take is nobody's.
 */
function hasAnothersResources(context: GateContext, project: Project, lease: Lease | KeptBranch): boolean {
  if (isKeptBranch(lease) || isHeld(context, lease) || whyDue(project, lease, "sweep")) return false;
  const isOfThisSession =
    lease.tenure === "agent" && [context.call.sessionId, MANUAL_SESSION].includes(lease.currentSession);
  return !isOfThisSession && !lease.setup.tornDown && mayTearDown(project, lease);
}

function undoesOwn(context: GateContext, project: Project, invocation: FullyRead): boolean {
  const entries = entriesAimedAt(context, project, invocation);
  const isOwn = ({ leaseId }: LoggedLease) =>
    isHeld(context, liveLeases(project).get(leaseId) ?? endedLeases(project).get(leaseId));
  return entries.every((entry) => entry && !entry.detail.move && entry.leases.length > 0 && entry.leases.every(isOwn));
}

/** An orchestrator holds no tree, and may land. */
async function mayLandAnywhere({ leases, location }: GateContext): Promise<boolean> {
  if (leases.length === 0) return true;
  return location !== undefined && projectDespiteErrors(await repositoryAt(location)).config.land.byHolder === "allow";
}

/** Whether each checkout that the landing writes in is one of the caller's own trees. */
async function staysWithin(
  { leases }: GateContext,
  project: Project,
  { args, dir, leaseNames }: FullyRead,
): Promise<boolean> {
  const into = args.get("into");
  if (args.has("into") && !into) return false;
  const isOwnTree = ({ path }: { path: string }) => leases.some((lease) => lease.path === path);
  const isOpen = (target: string | null) => target === null || checkoutsWith(project, target).every(isOwnTree);
  const sources = leaseNames.map((name) => findLeaseOrBranch(project, { name, dir }));
  if (args.has("undo")) {
    return lastLanding(project, { leaseId: sources[0]?.leaseId, into }).every((arrival) => isOpen(arrival.into));
  }

  if (args.has("all")) sources.push(...liveLeases(project).all(), ...keptBranches(project).all());
  else if (leaseNames.length === 0) sources.push(findLeaseOrBranch(project, { name: undefined, dir }));
  if (args.has("message") && sources.some((one) => !isKeptBranch(one) && !isEnded(one) && !isOwnTree(one)))
    return false;
  const refs = await listBranches(project);
  return sources.every((one) => isOpen(into ?? targetOf(project, refs, one)));
}

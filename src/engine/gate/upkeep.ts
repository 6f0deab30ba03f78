import { projectDespiteErrors, projectOf } from "../config/project";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { tellOfConflicts } from "../landing/news";
import type { Location } from "../platform/git/locate";
import { repositoryAt } from "../platform/git/repository";
import { settleGuess } from "../sessions/dispatch/binding";
import { clientOf } from "../sessions/revive";
import { noteCall } from "../sessions/turns";
import { liveLeases } from "../state/store";
import { describeTask, renewForActivity } from "../state/transitions";
import { awaitsTask, type CallerLease, keysOf, leasesOfCaller } from "./caller-leases";
import type { GateContext } from "./request";

export async function keepUp(context: GateContext, location: Location, low: CallerLease[], hasApprovals: boolean) {
  const { call, agent, payload, env } = context;
  for (const { leaseId } of low) await renewForActivity(location, leaseId, "activity");

  const unsure = context.leases.find(({ awaitsDispatch }) => awaitsDispatch);
  if (unsure && call.action.kind !== "isolate") {
    await settleGuess(location, unsure.leaseId, { title: await agent.nativeWorktrees?.launchText(payload) });
    context.leases = await leasesOfCaller(location, keysOf(call, env));
  }
  for (const { leaseId } of context.leases.filter((lease) => awaitsTask(lease, call))) {
    await describeTask(location, leaseId, (await agent.nativeWorktrees?.taskOf(payload)) ?? {});
  }
  if (hasApprovals) await leaseGrantedTrees(projectOf(await repositoryAt(location)));
}

export function noteInTurn({ call, agent, env }: GateContext, location: Location, visited: string[]): Promise<void> {
  return noteCall(
    location,
    { ...clientOf(call.sessionId, agent, env), agentId: call.agentId, client: agent.id },
    visited,
  );
}

export async function lookAtTargets(location: Location, leases: CallerLease[]): Promise<void> {
  const project = projectDespiteErrors(await repositoryAt(location));
  await tellOfConflicts(project, liveLeases(project).scan(leases.map(({ leaseId }) => leaseId)).records);
}

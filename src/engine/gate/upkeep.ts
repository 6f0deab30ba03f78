import { projectDespiteErrors, projectOf } from "../config/project";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { tellOfConflicts } from "../landing/news";
import type { Location } from "../platform/git/locate";
import { repositoryAt } from "../platform/git/repository";
import { settleGuess } from "../sessions/dispatch/binding";
import { clientOf } from "../sessions/revive";
import { liveLeases } from "../state/store";
import { describeTask, renewForActivity } from "../state/transitions";
import { noteTurn } from "../state/turns";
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

/** A client that reports no prompts still makes calls. */
export function noteTurnBegan({ call, agent, env }: GateContext, location: Location): void {
  noteTurn(location, clientOf(call.sessionId, agent, env), "running");
}

export async function lookAtTargets(location: Location, leases: CallerLease[]): Promise<void> {
  const project = projectDespiteErrors(await repositoryAt(location));
  await tellOfConflicts(project, liveLeases(project).scan(leases.map(({ leaseId }) => leaseId)).records);
}

import { projectOf } from "../config/project";
import { leaseGrantedTrees } from "../grants/granted-trees";
import type { Location } from "../platform/git/locate";
import { repositoryAt } from "../platform/git/repository";
import { settleGuess } from "../sessions/dispatch/binding";
import { renewForActivity } from "../state/renew";
import type { Hearing } from "./hearing";
import { type HeldLease, heldLeases, keysOf } from "./held";

export async function keepUp(hearing: Hearing, location: Location, due: { low: HeldLease[]; hasTickets: boolean }) {
  const { call, agent, payload, env } = hearing;
  for (const { leaseId } of due.low) await renewForActivity(location, leaseId, "activity");

  const unsure = hearing.held.find(({ awaitsDispatch }) => awaitsDispatch);
  if (unsure && call.action.kind !== "isolate") {
    await settleGuess(location, unsure.leaseId, { title: await agent.nativeWorktrees?.launchText(payload) });
    hearing.held = await heldLeases(location, keysOf(call, env));
  }
  if (due.hasTickets) await leaseGrantedTrees(projectOf(await repositoryAt(location)));
}

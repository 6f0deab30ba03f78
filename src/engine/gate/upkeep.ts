import { settleGuess } from "../dispatch/binding";
import type { Location } from "../git/locate";
import { repositoryAt } from "../git/repository";
import { leaseGrantedTrees } from "../grants/granted-trees";
import { renewForActivity } from "../leases/renew";
import { projectOf } from "../project";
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

// Trees that a client asks for, and gives back, through its own worktree feature.

import type { CheckoutOptions, CreateRequest } from "../agent";
import { TreewardError } from "../base/errors";
import { checkName } from "../base/ids";
import { whyLost } from "../cleanup/gc";
import { recover } from "../cleanup/interrupted";
import { whoWorksIn } from "../cleanup/policy";
import { giveUpGuess, guessDispatch, linkGuess } from "../dispatch/binding";
import { judgeAddUnderWay } from "../gate/add-under-way";
import { NATIVE_DEMAND } from "../gate/rules/native";
import { createLease } from "../leases/create";
import { DEFAULT_ROLE } from "../leases/draft";
import { holderKey } from "../leases/holders";
import type { Lease } from "../leases/lease";
import { isInFlight } from "../leases/operator";
import { Refusal } from "../leases/refusal";
import { type Released, releaseLease } from "../leases/release";
import { liveLeases, updateLease } from "../leases/store";
import type { Project } from "../project";
import { canonical } from "../store/files";
import { occupantFinder } from "../system/occupants";
import { type Client, takeUp } from "./revive";
import { leave } from "./session";
import { sweepLater } from "./sweep-later";

/** The same name gets the same tree. */
export async function provideTree(project: Project, request: CreateRequest, client: Client, checkout: CheckoutOptions) {
  const name = checkName("The worktree's name", request.name);
  const isForAgent = request.for === "sub-agent";
  const holders = isForAgent && !request.agentId ? [] : [holderKey(request)];
  if (request.for !== "person") await requireGrant(project, request);
  if (!isForAgent) await leave(project, request.sessionId);

  for (;;) {
    const existing = await usableLease(project, name);
    if (existing) {
      return takeUp(project, existing, client, (current) => ({
        holders: [...new Set([...current.holders, ...holders])],
      }));
    }
    const guess = isForAgent ? await guessDispatch(project, client) : undefined;
    const lease = await createLease(project, {
      ...{ name, hookName: name, checkout, ...client, holders, working: [] },
      ...{ rid: name, role: DEFAULT_ROLE, purpose: "", tenure: isForAgent ? "agent" : "person" },
      ...guess,
    }).catch(async (error) => {
      await giveUpGuess(project, guess?.dispatchId);
      throw error;
    });
    await linkGuess(project, guess?.dispatchId, lease);
    if (lease.status === "active") return lease;
  }
}

/** The person chose to discard the tree, so its work goes into a rescue. Only a lease's own top folder is accepted. */
export async function takeBackTree(project: Project, path: string): Promise<Released> {
  const real = canonical(path);
  const found = liveLeases(project)
    .all()
    .find((lease) => lease.path === real);
  if (!found) throw new TreewardError("LEASE_NOT_FOUND", `${path} is not a leased worktree. Nothing was removed.`);

  // The session has left it, and must be neither fenced into it nor given it back.
  const left = ({ holders }: Lease) => ({ holders: holders.filter((key) => !key.startsWith("session-")) });
  const lease = await updateLease(project, found.leaseId, left);
  const workers = whoWorksIn(lease, occupantFinder());
  const reason = "the client removed it";
  if (workers.length === 0) return releaseLease(project, lease, { kind: "release", reason, force: true });
  const obstacle = `is in use by ${workers.join(", ")}`;
  await updateLease(project, lease.leaseId, { due: reason, kept: obstacle });
  sweepLater(project);
  throw new Refusal("NOT_REMOVABLE", lease, obstacle);
}

async function requireGrant(project: Project, { sessionId, name }: CreateRequest): Promise<void> {
  if (project.config.gate.native !== "grant" || leaseNamed(project, name)) return;
  const reason = await judgeAddUnderWay(project, NATIVE_DEMAND, { sessionId, rid: process.env.TREEWARD_RID });
  if (reason) throw new TreewardError("GRANT_REQUIRED", reason);
}

/** A lease of that name whose tree is half made, or gone, is ended so that the name can be used again. */
async function usableLease(project: Project, name: string): Promise<Lease | undefined> {
  for (let lease = leaseNamed(project, name); lease; lease = leaseNamed(project, name)) {
    if (isInFlight(project, lease)) await Bun.sleep(50);
    else if (lease.status !== "active") await recover(project, lease);
    else {
      const reason = await whyLost(project, lease);
      if (!reason) return lease;
      await releaseLease(project, lease, { kind: "gc", reason });
    }
  }
  return undefined;
}

function leaseNamed(project: Project, name: string): Lease | undefined {
  return liveLeases(project)
    .all()
    .find(({ hookName }) => hookName === name);
}

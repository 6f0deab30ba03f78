// The leases that one of treeward's own commands would act on, found as the command itself will find them.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { agentActor } from "../../history/actors";
import { entryById } from "../../history/log";
import { whyDue } from "../../lifecycle/assess";
import { findLeaseOrBranch, whyMerged } from "../../lifecycle/branches";
import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { openRepository, type Repository } from "../../platform/git/repository";
import type { HasState } from "../../platform/layout";
import { findDispatch } from "../../sessions/dispatch/records";
import { endedLeases } from "../../state/ended";
import type { KeptBranch } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import type { LeaseName } from "../../state/lookup";
import { matchLive } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { lastOperationOf } from "../../upkeep/undo";
import type { GateContext, Invocation } from "../request";

/** An invocation of which every word that matters could be read. */
export interface FullyRead extends Invocation {
  dir: string;
  leaseNames: string[];
}

export function isFullyRead(invocation: Invocation): invocation is FullyRead {
  return invocation.dir !== undefined && !invocation.leaseNames.includes(undefined);
}

/**
 * A name that fits no lease is aimed at nothing, and one that fits several throws. A kept branch may outlive the
 * record of its lease, and then stands for itself.
 */
export async function leasesAimedAt(
  context: GateContext,
  state: Project,
  invocation: FullyRead,
): Promise<(Lease | KeptBranch)[]> {
  switch (invocation.conduct.aim) {
    case "expired": {
      const leases = liveLeases(state).all();
      const merged = await whyMerged(state, leases);
      return leases.filter((lease) => whyDue(state, lease, "gc") ?? merged.get(lease));
    }
    case "lost":
      return liveLeases(state).where(({ path, status }) => status === "active" && !entryAt(join(path, ".git")));
    case "dispatch":
      return unlessNotFound(() => leaseOfDispatch(context, state, invocation));
    case "live-or-ended":
      return namesIn(invocation).flatMap((name) =>
        unlessNotFound(() => withRecord(state, findLeaseOrBranch(state, name))),
      );
    default:
      return invocation.args.has("all")
        ? liveLeases(state).all()
        : namesIn(invocation).flatMap((name) => matchLive(state, name) ?? []);
  }
}

/** The ids of the live leases that it names. One that the same line has yet to spawn is given by name. */
export async function idsOrNames(context: GateContext, invocation: Invocation): Promise<string[]> {
  const words = invocation.leaseNames.filter((word) => word !== undefined);
  if (!isFullyRead(invocation)) return words;
  try {
    const repository = await openRepository(invocation.dir);
    if (invocation.conduct.lease === "undoes")
      return entriesAimedAt(context, repository, invocation).flatMap((entry) => entry?.leases[0]?.leaseId ?? []);
    if (invocation.args.has("all")) return liveLeases(repository).ids();
    return namesIn(invocation).flatMap((wanted) => matchLive(repository, wanted)?.leaseId ?? wanted.name ?? []);
  } catch {
    return words;
  }
}

/** Without a name, a command means the lease around its folder. */
export function namesIn({ leaseNames, dir }: FullyRead): LeaseName[] {
  return (leaseNames.length > 0 ? leaseNames : [undefined]).map((name) => ({ name, dir }));
}

export function withRecord(state: HasState, found: Lease | KeptBranch): Lease | KeptBranch {
  return liveLeases(state).get(found.leaseId) ?? endedLeases(state).get(found.leaseId) ?? found;
}

/** The entries of the log that an undo would take back. */
export function entriesAimedAt({ call, env }: GateContext, repository: Repository, { args }: FullyRead) {
  const actor = agentActor({ sessionId: args.get("session") ?? env.TREEWARD_SESSION_ID ?? call.sessionId });
  return args.has("id") ? [entryById(repository, Number(args.get("id")))] : lastOperationOf(repository, actor);
}

function leaseOfDispatch({ call, env }: GateContext, state: HasState, { args, dir }: FullyRead): Lease | undefined {
  const [rid, role] = [args.get("rid"), args.get("role")];
  const name = args.get("dispatch") ?? args.get("dispatch-id") ?? (rid ? undefined : env.TREEWARD_DISPATCH_ID);
  const sessionId = args.get("session") ?? env.TREEWARD_SESSION_ID ?? call.sessionId;
  const { leaseId } = findDispatch(state, { name, rid, role, sessionId, dir });
  return leaseId ? liveLeases(state).get(leaseId) : undefined;
}

export function unlessNotFound<Found>(find: () => Found | undefined): Found[] {
  try {
    const found = find();
    return found ? [found] : [];
  } catch (error) {
    if (["LEASE_NOT_FOUND", "DISPATCH_NOT_FOUND"].includes(explain(error).code)) return [];
    throw error;
  }
}

// What happens to a dispatch after it has been handed out.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { Project } from "../../config/project";
import { hasWorkingAgent } from "../../lifecycle/activity";
import { assess } from "../../lifecycle/assess";
import { type Collected, collect } from "../../lifecycle/collect";
import { type Execution, execute } from "../../lifecycle/exec";
import { TreewardError } from "../../platform/errors";
import { bestEffort } from "../../platform/failures";
import type { HasState } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { identify } from "../../platform/process";
import { timestamp } from "../../platform/units";
import { loadEnded } from "../../state/ended";
import { dispatchKey } from "../../state/holders";
import { type Lease, label } from "../../state/lease";
import { ignoreIfEnded, liveLeases } from "../../state/store";
import { markDue, type Reassignment, reassign, renewLease } from "../../state/transitions";
import { type HandBack, handBackOf } from "../hand-back";
import { sweepLater } from "../sweep";
import type { Dispatched } from "./dispatch";
import {
  type Dispatch,
  endedDispatches,
  type Outcome,
  openDispatches,
  recordDispatchEvent,
  saveDispatch,
} from "./records";

export interface Finalized {
  dispatch: Dispatch;
  /** It had an outcome already, which stands. */
  repeated: boolean;
  /** What became of its lease, if it still had one. */
  lease: Collected | undefined;
  /** What its lease brings, if it had one. */
  work: HandBack | undefined;
}

export async function heartbeat(state: HasState, { dispatchId }: Dispatch, note: string | undefined) {
  const dispatch = await withLock(state, "dispatches", (locked) => {
    const current = currentDispatch(state, dispatchId);
    if (!current.outcome)
      return saveDispatch(locked, { ...current, heartbeatAt: timestamp(), note: note ?? current.note });
    throw new TreewardError("DISPATCH_FINALIZED", `Dispatch ${dispatchId} is ${current.outcome}. Nothing was changed.`);
  });
  recordDispatchEvent(state, dispatch, "heartbeat");
  const lease = activeLeaseOf(state, dispatch);
  return { dispatch, lease: lease && (await renewLease(state, lease.leaseId, "heartbeat")) };
}

/** Terminal and idempotent. Running it again gives a lease that had to be kept another chance to go. */
export async function finalize(project: Project, { dispatchId }: Dispatch, outcome: Outcome, note?: string) {
  const { dispatch, repeated } = await withLock(project, "dispatches", (locked) => {
    const current = currentDispatch(project, dispatchId);
    if (current.outcome) return { dispatch: current, repeated: true };
    const ended = { ...current, outcome, note: note ?? current.note, finalizedAt: timestamp() };
    return { dispatch: saveDispatch(locked, ended), repeated: false };
  });
  if (!repeated) recordDispatchEvent(project, dispatch, "finalize");

  const lease = await endLeaseOf(project, dispatch, repeated);
  const ids = dispatch.leaseId ? [dispatch.leaseId] : [];
  const [own] = [...liveLeases(project).scan(ids).records, ...loadEnded(project, ids)];
  return { dispatch, repeated, lease, work: own && (await handBackOf(project, own)) } satisfies Finalized;
}

async function endLeaseOf(project: Project, dispatch: Dispatch, repeated: boolean): Promise<Collected | undefined> {
  const live = activeLeaseOf(project, dispatch);
  // A lease that was restored or renewed since is someone's again.
  if (!live || (repeated && !live.due)) return undefined;
  const reason = `its dispatch is ${dispatch.outcome}`;
  const due = await markDue(project, live.leaseId, reason).catch(ignoreIfEnded);
  const [collected] = due ? await collect(project, [{ ...(await assess(project, due, "sweep")), reason }]) : [];
  // Just after a sub-agent stops, its client's last commands may still run in the tree. The sweep waits for those.
  if (collected?.obstacle?.code === "IN_USE" && !hasWorkingAgent(project, collected.lease)) sweepLater(project);
  return collected;
}

/** Runs the dispatch's agent as a command, with the prompt on stdin, and finalizes by how it ends. */
export async function runDispatch(
  project: Project,
  { dispatch, lease, prompt }: Dispatched,
  how: Pick<Execution, "argv" | "dir" | "terminal" | "keepStdout">,
): Promise<Finalized & { exitCode: number }> {
  const { dispatchId, rid, role, sessionId, reportPath } = dispatch;
  const setWorking = async (change: ReturnType<Reassignment>) => {
    if (lease)
      await bestEffort(project, `noting who works in ${label(lease)}`, () =>
        reassign(project, lease.leaseId, () => change),
      );
  };
  const variables = {
    TREEWARD_DISPATCH_ID: dispatchId,
    TREEWARD_RID: rid,
    TREEWARD_ROLE: role,
    TREEWARD_SESSION_ID: sessionId,
    TREEWARD_REPORT: reportPath,
  };
  mkdirSync(dirname(reportPath), { recursive: true });
  // The command is the agent's client, so the lease is its own for as long as it lives, even if we are killed.
  const onStart = (pid: number) => setWorking({ owner: identify(pid) ?? null, working: [dispatchKey(dispatchId)] });
  const ended = await execute(project, lease, { ...how, stdin: `${prompt}\n`, variables, onStart }).catch(
    async (error) => {
      await finalize(project, dispatch, "failed", "its command could not start");
      throw error;
    },
  );
  await setWorking({ working: [], idleSince: timestamp() });
  const outcome = ended.exitCode === 0 ? "done" : ended.cancelled ? "cancelled" : "failed";
  const finalized = await finalize(project, dispatch, outcome, `exit status ${ended.exitCode}`);
  return { ...finalized, exitCode: ended.exitCode };
}

function currentDispatch(state: HasState, dispatchId: string): Dispatch {
  const dispatch = endedDispatches(state).get(dispatchId) ?? openDispatches(state).get(dispatchId);
  if (dispatch) return dispatch;
  throw new TreewardError("DISPATCH_NOT_FOUND", `Dispatch ${dispatchId} is no longer on file.`);
}

function activeLeaseOf(state: HasState, { leaseId, dispatchId }: Dispatch): Lease | undefined {
  const lease = leaseId ? liveLeases(state).get(leaseId) : undefined;
  return lease?.status === "active" && lease.dispatchId === dispatchId ? lease : undefined;
}

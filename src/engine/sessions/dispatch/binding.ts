// Ties a dispatch to the lease that a client's create hook makes for it. That hook is told nothing of the call that
// caused it, so the tie starts as a guess, first come first served, and is settled once the client names the task.

import { MANUAL_SESSION } from "../../platform/ids";
import type { HasState } from "../../platform/layout";
import type { Locked } from "../../platform/lock";
import { withLock } from "../../platform/lock";
import { sameProcess } from "../../platform/process";
import { isPast, timestamp } from "../../platform/units";
import { type Client, DEFAULT_ROLE, type Lease, type Terms } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { assignDispatch } from "../../state/transitions";
import { type Dispatch, dispatchIdIn, openDispatches, saveDispatch } from "./records";

/** The gate saw a call that asks for a tree, with this prompt. */
export function noteLaunch(state: HasState, sessionId: string, prompt: string): Promise<void> {
  const launched = dispatchIdIn(prompt);
  return withLock(state, "dispatches", (locked) => {
    for (const dispatch of openDispatches(state).all()) {
      const { dispatchId, launch } = dispatch;
      if (dispatchId === launched && launch !== null) {
        saveDispatch(locked, { ...dispatch, launch: "seen", seenAt: timestamp() });
      } else if (launch === "awaited" && isOf(dispatch, { sessionId, owner: null })) {
        saveDispatch(locked, { ...dispatch, launch: "passed-over" });
      }
    }
  });
}

/** The terms for a sub-agent's new lease, if the client has dispatches that wait for one. */
export async function guessDispatch(state: HasState, client: Client): Promise<Partial<Terms> | undefined> {
  if (openDispatches(state).ids().length === 0) return undefined;
  return withLock(state, "dispatches", (locked) => {
    const own = openDispatches(state)
      .where((dispatch) => dispatch.launch !== null && isOf(dispatch, client))
      .sort((a, b) => (a.seenAt ?? a.createdAt).localeCompare(b.seenAt ?? b.createdAt));
    const guess = own.find(({ launch }) => launch === "seen") ?? own.find(({ launch }) => launch === "awaited");
    if (!guess) return own.length > 0 ? { awaitsDispatch: true } : undefined;
    saveDispatch(locked, { ...guess, launch: "matched" });
    return { ...termsOf(guess), awaitsDispatch: true };
  });
}

export async function linkGuess(state: HasState, dispatchId: Lease["dispatchId"] | undefined, lease: Lease) {
  if (lease.dispatchId !== dispatchId) return giveUpGuess(state, dispatchId);
  // The guess may have been corrected while the tree was being made.
  await changeOpen(state, dispatchId, ({ leaseId }) => ({ leaseId: leaseId ?? lease.leaseId }));
}

export function giveUpGuess(state: HasState, dispatchId: Lease["dispatchId"] | undefined): Promise<void> {
  return changeOpen(state, dispatchId, ({ leaseId }) => (leaseId ? {} : { launch: "passed-over" }));
}

/** A prompt decides. A title decides only if it names a dispatch, since an orchestrator may write its own. */
export function settleGuess(state: HasState, leaseId: string, told: { prompt: string } | { title?: string }) {
  const isCertain = "prompt" in told;
  const wantedId = dispatchIdIn(isCertain ? told.prompt : (told.title ?? ""));
  return withLock(state, "dispatches", async (locked) => {
    const lease = liveLeases(state).get(leaseId);
    if (!lease) return;
    const isRight = lease.dispatchId === (wantedId ?? null) || (wantedId === undefined && !isCertain);
    if (isRight && lease.awaitsDispatch) await assignDispatch(state, lease, { awaitsDispatch: false });

    const [named, guessed] = [openDispatch(state, wantedId), openDispatch(state, lease.dispatchId)];
    const wanted = named?.launch ? named : undefined;
    const mistaken = !isRight && guessed?.leaseId === leaseId ? guessed : undefined;
    if (!isRight) await tie(locked, lease, wanted, false);
    else if (wanted) saveDispatch(locked, { ...wanted, leaseId, launch: "matched" });

    // The lease that was wrongly given our dispatch most likely belongs to the one that we were given.
    const rival = liveLeases(state).find(
      (other) => other.leaseId !== leaseId && other.dispatchId === wanted?.dispatchId,
    );
    if (rival) await tie(locked, rival, mistaken, true);
    else if (mistaken) saveDispatch(locked, { ...mistaken, leaseId: null, launch: "seen" });
  });
}

/** The lease that a prompt's dispatch made by itself, for a sub-agent without a tree of the client's making. */
export function leaseMadeFor(state: HasState, prompt: string): string | undefined {
  const dispatch = openDispatch(state, dispatchIdIn(prompt));
  return (dispatch?.launch === null && dispatch.leaseId) || undefined;
}

function openDispatch(state: HasState, dispatchId: string | null | undefined): Dispatch | undefined {
  return dispatchId ? openDispatches(state).get(dispatchId) : undefined;
}

async function tie(state: Locked<"dispatches">, lease: Lease, dispatch: Dispatch | undefined, awaitsDispatch: boolean) {
  const { leaseId, hookName, rid } = lease;
  const plain = { rid: hookName ?? rid, role: DEFAULT_ROLE, purpose: "", dispatchId: null };
  await assignDispatch(state, lease, { ...(dispatch ? termsOf(dispatch) : plain), awaitsDispatch });
  if (dispatch) saveDispatch(state, { ...dispatch, leaseId, launch: "matched" });
}

function termsOf({ dispatchId, rid, role, purpose, ttlMs }: Dispatch) {
  return { dispatchId, rid, role, purpose, ttlMs };
}

/** One made outside any session is for whichever starts a sub-agent soon. */
function isOf({ sessionId, owner, createdAt, ttlMs }: Dispatch, client: Client): boolean {
  if (sessionId === client.sessionId || sameProcess(owner, client.owner)) return true;
  return sessionId === MANUAL_SESSION && !isPast(createdAt, Date.now() - ttlMs);
}

async function changeOpen(
  state: HasState,
  dispatchId: string | null | undefined,
  change: (current: Dispatch) => Partial<Dispatch>,
): Promise<void> {
  if (!dispatchId) return;
  await withLock(state, "dispatches", (locked) => {
    const current = openDispatches(state).get(dispatchId);
    if (current) saveDispatch(locked, { ...current, ...change(current) });
  });
}

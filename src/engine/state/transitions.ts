// Every way in which a lease can change. Each function checks that its transition is legal, writes the record, and
// records its event if it has one. docs/architecture.md draws the states.

import { TreewardError } from "../platform/errors";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { withLock } from "../platform/lock";
import { firstFree, slugOfTask } from "../platform/naming";
import { livenessOf, sameProcess, thisProcess } from "../platform/process";
import { trace } from "../platform/trace";
import { timestamp } from "../platform/units";
import type { NewLife } from "./draft";
import { nextLife, whereMade } from "./draft";
import { archive, endedLeases } from "./ended";
import { type LeaseEventKind, recordLeaseEvent } from "./events";
import { isRunningLow } from "./holders";
import { keptBranches } from "./kept-branches";
import {
  type Base,
  type Client,
  type EndedLease,
  type Ending,
  endingToKeep,
  fitsAnother,
  isEnded,
  type Lease,
  label,
  type Obstacle,
  PLAIN_WORD,
} from "./lease";
import { leaseIdAt, markAsLeased } from "./marker";
import type { Origin } from "./origin";
import { currentLease, deleteLease, isAbandoned, liveLeases, requireIdle, saveLease, wrongStatus } from "./store";
import { lastTurnIn } from "./turns";

const MOST_PURPOSE_LENGTH = 200;

type Status = Lease["status"];

const BEING_MADE: Status[] = ["creating", "restoring"];
const LIVE: Status[] = [...BEING_MADE, "active", "releasing"];

/** "none" stands for no live record. One without `to` leaves the status as it is. */
const TRANSITIONS = {
  reserve: { from: ["none"], to: "creating" },
  adopt: { from: ["none"], to: "active" },
  reattach: { from: ["released"], to: "active" },
  beginRestore: { from: ["released"], to: "restoring" },
  activate: { from: BEING_MADE, to: "active" },
  rollBack: { from: BEING_MADE, to: "none" },
  beginRelease: { from: ["active", "releasing"], to: "releasing" },
  cancelRelease: { from: ["releasing"], to: "active" },
  end: { from: ["releasing"], to: "released" },

  build: { from: BEING_MADE },
  setUp: { from: [...BEING_MADE, "active"] },
  tearDown: { from: ["creating", "active", "releasing"] },
  rescue: { from: ["releasing"] },
  maintain: { from: ["active"] },
  renew: { from: ["active"] },
  reassign: { from: LIVE },
  keep: { from: LIVE },
} satisfies Record<string, Transition>;

interface Transition {
  from: (Status | "none")[];
  to?: Status | "none";
}
type TransitionName = keyof typeof TRANSITIONS;
type Changes = Partial<Omit<Lease, "leaseId" | "status">>;
type LeaseEvent = [kind: LeaseEventKind, reason?: string];

export function reserveLease(state: Locked<"leases">, draft: Lease): Lease {
  return apply(state, "reserve", "none", { ...draft, operator: thisProcess() });
}

export function adoptLease(state: Locked<"leases">, draft: Lease, gitDir: string, reason: string): Lease {
  // The mark goes first: alone it means nothing, while a lease without it would take the tree for lost.
  markAsLeased(gitDir, draft);
  return apply(state, "adopt", "none", { ...draft, gitDir, checkedOutAt: timestamp() }, ["spawn", reason]);
}

export function beginRestore(state: Locked<"leases">, ended: EndedLease, life: NewLife): Lease {
  return apply(state, "beginRestore", ended, { ...nextLife(ended, life), operator: thisProcess() });
}

/** In one step, because its tree holds work from the start, and recovery must never take it for half made. */
export function reattachLease(state: Locked<"leases">, ended: EndedLease, life: NewLife, gitDir: string): Lease {
  const lease = { ...nextLife(ended, life), gitDir, checkedOutAt: ended.checkedOutAt, ending: null };
  markAsLeased(gitDir, lease);
  return apply(state, "reattach", ended, { ...lease, expiresAt: timestamp(Date.now() + lease.ttlMs) }, [
    "spawn",
    "restore",
  ]);
}

/** A lease that was being restored still has its ended record, and so is simply released again. */
export function rollBackLease(state: Locked<"leases">, leaseId: string): void {
  const current = currentLease(state, leaseId);
  apply(state, "rollBack", current, current);
}

export function endLease(
  state: Locked<"leases">,
  leaseId: string,
  ending: Ending,
  tookIn: Lease["tookIn"],
): EndedLease {
  const current = currentLease(state, leaseId);
  const last = { ...current, operator: null, working: [], kept: null, ending, tookIn };
  return { ...apply(state, "end", current, last, [ending.kind, ending.reason]), ending };
}

/** `register` returns git's folder for the new tree. */
export function noteRegistered<State extends HasState>(
  state: State,
  leaseId: string,
  register: (locked: Locked<"leases", State>) => Promise<string>,
) {
  return transition(state, "build", leaseId, async (_, locked) => ({ gitDir: await register(locked) }));
}

/** For a tree that was begun before the fetch of its base had ended. */
export function noteStart(state: HasState, leaseId: string, start: Base & Pick<Lease, "ownsBranch">) {
  return transition(state, "build", leaseId, () => start);
}

export function noteCheckedOut(state: HasState, leaseId: string, origin?: Pick<Lease, "formerPaths">) {
  return transition(state, "build", leaseId, () => ({ ...origin, checkedOutAt: timestamp() }));
}

/** Makes this process the one that repairs what a killed one was making. */
export function takeOverAbandoned(state: HasState, leaseId: string) {
  return transition(state, "build", leaseId, (current) => {
    if (isAbandoned(state, current)) return { operator: thisProcess() };
    throw new TreewardError("LEASE_IN_FLIGHT", "Another process is repairing it.");
  });
}

export function noteSetup(state: HasState, leaseId: string, setup: Lease["setup"]) {
  return transition(state, "setUp", leaseId, () => ({ setup }));
}

/** Choosing and saving are one step, so that no two leases get one port. */
export function reservePorts<State extends HasState>(
  state: State,
  leaseId: string,
  choose: (locked: Locked<"leases", State>, current: Lease) => Lease["ports"],
) {
  return transition(state, "setUp", leaseId, (current, locked) => ({ ports: choose(locked, current) }));
}

/** The tree is ready. Its time starts now, however long setup took. */
export function activate(state: HasState, leaseId: string, reason?: "restore" | "interrupted" | "failed") {
  const ready = ({ ttlMs, checkedOutAt }: Lease) => ({
    operator: null,
    ending: null,
    checkedOutAt: checkedOutAt ?? timestamp(),
    expiresAt: timestamp(Date.now() + ttlMs),
  });
  return transition(state, "activate", leaseId, ready, ["spawn", reason]);
}

/** Also takes up a release whose process was killed. `confirm` sees the lease under the lock, and may throw. */
export async function beginRelease(state: HasState, leaseId: string, confirm?: (current: Lease) => void) {
  let wasInterrupted = false;
  const lease = await transition(state, "beginRelease", leaseId, (current) => {
    wasInterrupted = isAbandoned(state, current);
    if (!wasInterrupted) requireIdle(state, current);
    confirm?.(current);
    // The last turn is copied into the record, because its kept branch and a restore have nothing else to go by.
    return { operator: thisProcess(), lastTurn: lastTurnIn(state, current) };
  });
  return { lease, wasInterrupted };
}

export function noteRescued(state: HasState, leaseId: string, ending: Ending, path: string) {
  return transition(state, "rescue", leaseId, () => ({ ending, path }));
}

export function noteTornDown(state: HasState, leaseId: string) {
  return transition(state, "tearDown", leaseId, ({ setup }) => ({
    setup: { ...setup, tornDown: true },
  }));
}

export function cancelRelease(state: HasState, leaseId: string) {
  return transition(state, "cancelRelease", leaseId, (current) => ({ operator: null, ending: endingToKeep(current) }));
}

/** Names this process while `task` sets up or tears down a lease in use, so that nothing else acts on it. */
export async function maintain<Result>(state: HasState, leaseId: string, task: (lease: Lease) => Promise<Result>) {
  const lease = await transition(state, "maintain", leaseId, (current) => {
    requireIdle(state, current);
    return { operator: thisProcess() };
  });
  try {
    return await task(lease);
  } finally {
    await transition(state, "maintain", leaseId, () => ({ operator: null }));
  }
}

/** `relink` runs under the lock, and returns where the tree and git's folder for it now are. */
export function relocate(state: HasState, leaseId: string, relink: () => Promise<Pick<Lease, "path" | "gitDir">>) {
  return transition(state, "maintain", leaseId, async () => {
    const place = await relink();
    return { ...place, rootId: whereMade(place).rootId };
  });
}

/** Gives the lease its whole time again, and takes back any decision to end it. */
export function renewLease(state: HasState, leaseId: string, reason: "renew" | "heartbeat", ttlMs?: number) {
  return renew(state, leaseId, reason, (current) => ({ ttlMs: ttlMs ?? current.ttlMs }));
}

/** Renews a lease that is running low. It keeps `due`, since activity does not reopen work that was declared over. */
export async function renewForActivity(state: HasState, leaseId: string, reason: string): Promise<void> {
  const [lease] = liveLeases(state).scan([leaseId]).records;
  if (lease && isRunningLow(lease)) await renew(state, leaseId, reason, ({ due }) => ({ due }));
}

/** A change of who owns a lease, or works in it. */
export type Reassignment = (
  current: Lease,
) => Partial<Pick<Lease, "tenure" | "owner" | "currentSession" | "holders" | "working" | "idleSince">>;

export function reassign(state: HasState, leaseId: string, change: Reassignment) {
  return transition(state, "reassign", leaseId, change);
}

/** The lease is in use again, by this client. Renewing it also calls off a removal that was decided meanwhile. */
export function takeUp(state: HasState, lease: Lease, { sessionId, owner }: Client, change?: Reassignment) {
  const inUse = (current: Lease) => ({
    owner,
    currentSession: sessionId,
    idleSince: null,
    due: null,
    kept: null,
    ...change?.(current),
  });
  const mayBeCollected = isRunningLow(lease) || lease.due || lease.idleSince || !sameProcess(lease.owner, owner);
  return mayBeCollected
    ? renew(state, lease.leaseId, "resumed", inUse)
    : transition(state, "renew", lease.leaseId, inUse);
}

type DispatchTerms = Partial<Pick<Lease, "dispatchId" | "rid" | "role" | "purpose" | "ttlMs" | "awaitsDispatch">>;

/** A new task renews an active lease, because the role sets the TTL and the events should learn the true rid. */
export function assignDispatch(state: HasState, { leaseId, status }: Lease, terms: DispatchTerms) {
  const renews = status === "active" && terms.rid !== undefined;
  // A name that was made from its task gives way to the dispatch's rid.
  const change = ({ isNamedByTask }: Lease) =>
    isNamedByTask && terms.dispatchId ? { ...terms, name: null, isNamedByTask: undefined } : terms;
  return renews ? renew(state, leaseId, "dispatch", change) : transition(state, "reassign", leaseId, change);
}

/** Takes a purpose and a name from the call that started its sub-agent. A purpose that it already has is kept. */
export function describeTask(state: HasState, leaseId: string, task: { description?: string; name?: string }) {
  return transition(state, "reassign", leaseId, (lease) => {
    const purpose = lease.purpose || (task.description ?? "").slice(0, MOST_PURPOSE_LENGTH);
    // A sub-agent called "." must not become what `discard .` means.
    const given = task.name && PLAIN_WORD.test(task.name) ? task.name.slice(0, MOST_PURPOSE_LENGTH) : undefined;
    if (lease.name && !(given && lease.isNamedByTask)) return { purpose };
    const name = given ?? nameFromTask(state, { ...lease, purpose });
    return { purpose, name, isNamedByTask: (!given && name !== null) || undefined };
  });
}

/** For a tree whose rid its client has made up. Two sub-agents may have one task, so the later gets a suffix. */
function nameFromTask(state: HasState, lease: Lease): string | null {
  const slug = lease.rid === lease.hookName && lease.tenure === "agent" ? slugOfTask(lease.purpose) : "";
  const others = [...liveLeases(state).all(), ...keptBranches(state).all()];
  return PLAIN_WORD.test(slug) ? firstFree(slug, (name) => !fitsAnother(name, lease, others)) : null;
}

/** Changes the records of an ended lease and its kept branches too, since those may yet be landed or restored. */
export function amendOrigin(state: HasState, leaseId: string, change: (current: Origin) => Partial<Origin>) {
  return withLock(state, "leases", (locked) => {
    const [live, ended] = [liveLeases(state).get(leaseId), endedLeases(state).get(leaseId)];
    if (live) apply(locked, "reassign", live, { ...live, ...change(live) });
    if (ended) endedLeases(state).put(leaseId, { ...ended, ...change(ended) });
    for (const kept of keptBranches(state).where((record) => record.leaseId === leaseId))
      keptBranches(state).put(fileNameFor(kept.branch), { ...kept, ...change(kept) });
  });
}

/** Updates what is known of the lease's agent, and what waits for it. */
export function noteForAgent(
  state: HasState,
  leaseId: string,
  change: (
    current: Lease,
    locked: Locked<"leases">,
  ) => Pick<Lease, "deferredSync" | "told" | "lookedAt" | "firstPrompt" | "lastTurn">,
) {
  return transition(state, "reassign", leaseId, change);
}

/** Its work is over, so it is to end as soon as it can. */
export function markDue(state: HasState, leaseId: string, reason: string) {
  return transition(state, "reassign", leaseId, () => ({ due: reason }));
}

export function markSessionEnded(state: HasState, leaseId: string) {
  return transition(state, "reassign", leaseId, ({ owner, working, due }) => ({
    due: due ?? "its session ended",
    // A sub-agent that has not stopped may work on for as long as its process is seen to live.
    working: owner && livenessOf(owner) === "alive" ? working : [],
  }));
}

/** Every sweep meets a kept tree again, so only a new reason is written, and none for a lease renewed since. */
export function markKept(state: HasState, assessed: Lease, { code, text }: Obstacle, event?: LeaseEvent) {
  return withLock(state, "leases", (locked) => {
    const current = currentLease(state, assessed.leaseId);
    const isNews = current.kept !== text && current.expiresAt === assessed.expiresAt;
    if (isNews) apply(locked, "keep", current, { ...current, kept: text, keptCode: code }, event);
    else if (event && code === "FAILED") recordLeaseEvent(state, current, ...event);
  });
}

function renew(state: HasState, leaseId: string, reason: string, change: (current: Lease) => Changes) {
  const renewed = (current: Lease) => {
    const changed = { ...current, due: null, kept: null, ...change(current) };
    // Whoever renews an orphan wants it to stay, and a dead owner would have it collected.
    const owner = changed.owner && livenessOf(changed.owner) === "dead" ? null : changed.owner;
    return { ...changed, owner, expiresAt: timestamp(Date.now() + changed.ttlMs) };
  };
  return transition(state, "renew", leaseId, renewed, ["renew", reason]);
}

/** Changes what is on file now, which may be newer than the caller's copy. */
function transition<State extends HasState>(
  state: State,
  name: TransitionName,
  leaseId: string,
  change: (current: Lease, locked: Locked<"leases", State>) => Changes | Promise<Changes>,
  event?: LeaseEvent,
): Promise<Lease> {
  return withLock(state, "leases", async (locked) => {
    const current = currentLease(state, leaseId);
    // Before `change`, which may have effects of its own.
    checkTransition(state, name, current);
    return apply(locked, name, current, { ...current, ...(await change(current, locked)) }, event);
  });
}

function checkTransition(state: HasState, name: TransitionName, before: Lease | "none"): void {
  const { from }: Transition = TRANSITIONS[name];
  if (from.includes(before === "none" ? before : before.status)) return;
  throw before === "none" ? new Error(`"${name}" needs a lease on file.`) : wrongStatus(state, before);
}

function apply(
  state: Locked<"leases">,
  name: TransitionName,
  before: Lease | "none",
  after: Lease,
  event?: LeaseEvent,
): Lease {
  checkTransition(state, name, before);
  const previous = before === "none" ? undefined : before;
  const { to = after.status }: Transition = TRANSITIONS[name];
  const lease = to === "none" ? after : { ...after, status: to };
  if (isEnded(lease)) archive(state, lease);
  if (to === "none" || to === "released") deleteLease(state, lease);
  else saveLease(state, lease, previous);
  const { leaseId, gitDir, owner } = lease;
  // Git's lock on the tree names its owner.
  if (gitDir && owner?.pid !== previous?.owner?.pid && leaseIdAt(gitDir) === leaseId) markAsLeased(gitDir, lease);
  trace?.(`lease ${label(lease)}: ${name}, from ${previous?.status ?? "none"} to ${to}`);
  if (event) recordLeaseEvent(state, lease, ...event);
  return lease;
}

// Takes back an entry of the log, whatever its kind. `rewind`, `restore` and `land --undo` choose what to take back in
// their own ways, and then do the same.

import { join } from "node:path";
import type { Project } from "../config/project";
import { checkoutFiledAs } from "../history/checkout";
import type { BranchMove, LogEntry } from "../history/log";
import { entriesWhere, entryById, loggedLease, operationsUnderWay, STEP } from "../history/log";
import type { LeaseDetail } from "../history/operations";
import { logged, stillStands } from "../history/operations";
import type { Scene } from "../history/plan";
import type { Intent, Returned } from "../history/return";
import { returnCheckout } from "../history/return";
import { planReversal } from "../history/reversal";
import { briefly } from "../history/rewind";
import type { Checkpoint } from "../history/snapshot";
import type { Step } from "../history/steps";
import { Timeline } from "../history/timeline";
import { discard } from "../landing/discard";
import type { SyncEntry } from "../landing/sync/journal";
import { hasLiveLease, undoSync } from "../landing/sync/undo";
import { landAgain, lastLanding, undoLanding } from "../landing/undo";
import { changingCheckout } from "../lifecycle/checkpoints";
import { Refusal } from "../lifecycle/refusal";
import type { Released } from "../lifecycle/release";
import { releaseLease } from "../lifecycle/release";
import { restoreLease, sharedWithFormer } from "../lifecycle/restore";
import type { LandingEntry } from "../lineage/landings";
import { landedCommits } from "../lineage/landings";
import { TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { type CommandLine, treeward } from "../platform/next-action";
import { upwardsFrom } from "../platform/paths";
import { sameProcess } from "../platform/process";
import { someOf } from "../platform/text";
import { endedLeases } from "../state/ended";
import type { Lease, Named, Ownership } from "../state/lease";
import { isEnded, label, warningsOf } from "../state/lease";
import { liveLeases } from "../state/store";
import { survey } from "../tree/inspect";
import { isCutOff } from "./interrupted";

interface UndoRequest {
  dryRun: boolean;
  /** For the leases that come back. */
  ownership: Ownership;
  /** The holder keys of whoever asks. */
  caller: string[];
  /** Sees a lease that is to end, under the lock, and throws to keep it. */
  confirm(lease: Lease): void;
}

export interface UndoResult {
  entry: LogEntry;
  /** What it did to a checkout, if the entry had changed one. */
  returned?: Returned;
  restored: Lease[];
  ended: Named[];
  /** In a dry run, none. */
  released: Released[];
  refs: BranchMove[];
  warnings: string[];
}

/** The entries of the actor's last command that can still be taken back, the newest first. */
export function lastOperationOf(repository: Repository, actor: string): LogEntry[] {
  const condition = "actor = ? AND isDone AND NOT isUndone AND kind NOT IN (?, 'undo')";
  const entries = entriesWhere(repository, condition, [actor, STEP]);
  const last = entries.find((entry) => isReversible(repository, entry));
  const isOfSameRun = ({ detail: { operator } }: LogEntry) =>
    operator && sameProcess(operator, last?.detail.operator ?? null);
  return entries.filter((entry) => entry === last || (isOfSameRun(entry) && isReversible(repository, entry)));
}

/** An undo of `chosen` must not pass over a later operation that was killed, since the person may mean that one. */
export function requireNoneKilledSince(state: HasState, actor: string, chosen: LogEntry | undefined): void {
  const killed = operationsUnderWay(state).find(
    (entry) => entry.actor === actor && entry.id > (chosen?.id ?? 0) && isCutOff(entry),
  );
  if (!killed) return;
  const problem = `Entry ${killed.id}, an operation of yours, was interrupted. Let prune finish it or call it off. If it is called off, undo takes back the operation before it. Nothing was changed.`;
  throw new TreewardError("NOTHING_TO_UNDO", problem, [treeward("prune")]);
}

function isReversible(repository: Repository, { id, kind, checkout, before, leases, detail }: LogEntry): boolean {
  // An undo that passed over a push would take back something that the person did not mean.
  if (kind === "push") return true;
  if (detail.leap) return hasLiveLease(repository, { leases });
  if (checkout) {
    const hasSnapshot = new Timeline(repository, checkout).checkpoint(before ?? 0) !== undefined;
    return hasSnapshot && checkoutFiledAs(repository, checkout) !== undefined;
  }
  if (detail.move) return lastLanding(repository, { entryId: id }).length > 0;
  return leases.some((lease) => stillStands(repository, lease));
}

export function entryToUndo(state: HasState, id: number): LogEntry {
  const entry = entryById(state, id);
  const refusal = (problem: string, next: CommandLine) =>
    new TreewardError("NOTHING_TO_UNDO", `${problem}. Nothing was changed.`, [next]);
  if (!entry) throw refusal(`The log has no entry ${id}`, treeward("log"));
  if (!entry.isDone) throw refusal(`Entry ${id} is still under way, or has changed nothing`, treeward("log"));
  const [undoing] = entry.isUndone ? entriesWhere(state, "undoes = ? AND isDone AND NOT isUndone", [id], 1) : [];
  if (undoing) throw refusal(`Entry ${id} has been undone already, by entry ${undoing.id}`, treeward("log"));
  return entry;
}

export async function undoEntry(project: Project, entry: LogEntry, request: UndoRequest): Promise<UndoResult> {
  const result: UndoResult = { entry, restored: [], ended: [], released: [], refs: [], warnings: [] };
  if (entry.kind === "push") {
    const problem = `Entry ${entry.id} is a push, which cannot be undone, since others may have fetched it. An earlier entry is undone by its id. Nothing was changed.`;
    throw new TreewardError("NOTHING_TO_UNDO", problem, [treeward("log")]);
  }
  if (entry.detail.leap)
    return {
      ...result,
      ...(await undoSync(project, entry as SyncEntry, { ...request, summary: summaryOfUndo(entry) })),
    };
  if (entry.checkout)
    return { ...result, returned: await undoInCheckout(project, entry, entry.checkout, request.dryRun) };
  return { ...result, ...(await (entry.detail.move ? undoMove : undoOnLeases)(project, entry, request)) };
}

async function undoInCheckout(project: Project, entry: Step, key: string, dryRun: boolean): Promise<Returned> {
  const found = checkoutFiledAs(project, key) ?? endedLeases(project).get(key);
  if (!found)
    throw new TreewardError("NOTHING_TO_UNDO", `The checkout of entry ${entry.id} is gone. Nothing was changed.`);
  const plan = async (scene: Scene): Promise<Intent> => ({
    plan: await planReversal(scene, entry),
    source: scene.gallery.timeline.checkpoint(entry.before ?? 0) as Checkpoint,
    summary: summaryOfUndo(entry),
    step: briefly(entry),
    undoesStep: true,
  });
  const request = { kind: "undo", dryRun, landed: landedCommits(project, entry.id), plan } as const;
  return changingCheckout(project, found, dryRun, (checkout) => returnCheckout(project, checkout, request));
}

async function undoMove(
  project: Project,
  entry: LandingEntry,
  { dryRun, ownership }: UndoRequest,
): Promise<Partial<UndoResult>> {
  const refs = entry.refs.map(({ name, from, to }) => ({ name, from: to, to: from }));
  if (entry.detail.move?.purpose !== "undo") {
    const { moves, restored, warnings } = await undoLanding(project, { entryId: entry.id, dryRun, ownership });
    return { refs: moves.map(({ target, from, to }) => ({ name: target, from, to })), restored, warnings };
  }
  const { landed, warnings } = await landAgain(project, entry, dryRun);
  for (const one of landed) if (one.kept) warnings.push(`Lease ${label(one)} stays, since it ${one.kept}.`);
  return {
    refs,
    ended: landed.filter(({ released }) => released),
    released: landed.flatMap(({ released }) => released ?? []),
    warnings,
  };
}

async function undoOnLeases(
  project: Project,
  entry: LogEntry<LeaseDetail>,
  request: UndoRequest,
): Promise<Partial<UndoResult>> {
  const [concerned] = entry.leases.filter((lease) => stillStands(project, lease));
  const first = firstInChain(project, entry);
  if (first.kind === "adopt") {
    const problem = "An adoption cannot be undone, since a lease ends only with its tree. Nothing was changed.";
    throw new TreewardError(
      "NOTHING_TO_UNDO",
      problem,
      entry.leases.map((lease) => treeward("release", lease)),
    );
  }
  const lease =
    concerned && (liveLeases(project).get(concerned.leaseId) ?? endedLeases(project).get(concerned.leaseId));
  if (!lease) {
    const since = entry.leases[0]?.change === "began" ? "has ended since" : "is back already";
    const fate = concerned ? "can no longer be restored" : since;
    throw new TreewardError("NOTHING_TO_UNDO", `The lease of entry ${entry.id} ${fate}. Nothing was changed.`, [
      treeward("log"),
    ]);
  }

  const draft = {
    kind: "undo",
    summary: summaryOfUndo(entry),
    undoes: entry.id,
    leases: [isEnded(lease) ? loggedLease(lease, "began", lease.ending.tip) : loggedLease(lease, "ended")],
  };
  if (isEnded(lease)) {
    if (request.dryRun) return { restored: [lease] };
    const ownership = sharedWithFormer(lease, request.ownership);
    const restored = await logged(project, draft, (within) => restoreLease(within, lease, { ownership }));
    return { restored: [restored], warnings: warningsOf(restored) };
  }

  await refuseIfWorkedOn(project, lease, concerned.tip, entry.detail.endedAt ?? entry.at);
  request.confirm(lease);
  if (request.dryRun) return { ended: [lease] };
  const removal = {
    kind: "release",
    reason: `entry ${entry.id} was undone`,
    force: true,
    confirm: request.confirm,
  } as const;
  const end = async (within: Project) =>
    first.kind === "discard" ? (await discard(within, lease, removal)).released : releaseLease(within, lease, removal);
  const released = await logged(project, draft, end);
  return { ended: [lease], released: released ? [released] : [] };
}

/**
 * Refuses if the lease has gained work since the entry. Work that it came with does not count, and is rescued again.
 */
async function refuseIfWorkedOn(
  project: Project,
  lease: Lease,
  tip: string | null | undefined,
  since: string,
): Promise<void> {
  const { folder, holdings } = await survey(project, lease);
  const changedAt = (path: string) =>
    upwardsFrom(join(folder.path, path))
      .map((place) => entryAt(place)?.ctimeMs)
      .find(Boolean) ?? 0;
  const later = holdings.work.flatMap(({ paths }) => paths).filter((path) => changedAt(path) > Date.parse(since) + 1);
  const gained = [...(tip !== undefined && holdings.tip !== tip ? ["new commits"] : []), ...new Set(later)];
  if (gained.length === 0) return;
  throw new Refusal(
    "HOLDS_WORK",
    lease,
    `has gained work since (${someOf(gained)}), and an undo takes nothing that came later`,
    [treeward("discard", lease)],
  );
}

/** The first entry in a chain of undos. */
function firstInChain(state: HasState, entry: LogEntry<LeaseDetail>): LogEntry<LeaseDetail> {
  const undone = entry.undoes ? entryById<LeaseDetail>(state, entry.undoes) : undefined;
  return undone ? firstInChain(state, undone) : entry;
}

function summaryOfUndo({ id, kind, summary }: Pick<LogEntry, "id" | "kind" | "summary">): string {
  return `Undid entry ${id}${kind === "undo" ? "" : ` (${summary})`}`;
}

// Takes a landing back. The target moves only if that drops nothing else; otherwise the answer is a `git revert`.

import type { Project } from "../config/project";
import { requireRoomForTree } from "../config/root";
import { entriesWhere } from "../history/log";
import { unlogged } from "../history/operations";
import { restoreLease, sharedWithFormer } from "../lifecycle/restore";
import type { Arrival, LandingDetail, LandingEntry, Move } from "../lineage/landings";
import { pastArrivals } from "../lineage/landings";
import { throwawayCommit } from "../lineage/throwaway";
import { explain, TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import { listBranches, onRemotes, resolveCommit, tipOf } from "../platform/git/refs";
import { gitLines } from "../platform/git/run";
import type { HasState } from "../platform/layout";
import type { Locked } from "../platform/lock";
import { type CommandLine, gitIn, treeward } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { someOf } from "../platform/text";
import { endedLeases, loadEnded } from "../state/ended";
import type { Lease, Ownership } from "../state/lease";
import { label } from "../state/lease";
import { spellIn } from "../state/names";
import { moveTarget } from "./move";
import { inLandingQueue } from "./queue";
import { Setback } from "./setback";
import type { Settled } from "./settle";
import { settle } from "./settle";
import { followSubmodules } from "./submodules";
import { checkoutsWith, requireClearWay } from "./target-checkout";

export interface UndoOptions {
  /** Only the landing of this lease. Default: the last landing, with all its leases. */
  leaseId?: string;
  into?: string;
  /** Only what this entry of the log has landed. */
  entryId?: number;
  dryRun?: boolean;
  /** For the leases that come back. */
  ownership: Ownership;
}

export interface Undone {
  /** One for each target. */
  moves: Move[];
  restored: Lease[];
  warnings: string[];
}

export async function undoLanding(project: Project, options: UndoOptions): Promise<Undone> {
  if (options.dryRun) return { moves: await waysBack(project, options), restored: [], warnings: [] };
  const bringsBackTrees = lastLanding(project, options).some(
    ({ leaseId, wasLive }) => wasLive && endedLeases(project).get(leaseId),
  );
  if (bringsBackTrees) requireRoomForTree(project);
  const moves: Move[] = [];
  const warnings: string[] = [];
  await inLandingQueue(project, async (locked) => {
    for (const move of await waysBack(project, options)) {
      try {
        if (!(await moveTarget(locked, move, entryEmptiedBy(project, move))))
          throw await revertInstead(project, move, "has moved on");
        warnings.push(...(await followSubmodules(project, move)));
        moves.push({ ...move, arrivals: await settle(locked, move) });
      } catch (error) {
        if (moves.length === 0) throw error;
        warnings.push(
          `${move.target} is not back. ${explain(error).message} To try again: ${spellIn(project, undoOn(move.target))}`,
        );
      }
    }
  });

  // Outside the queue, since setup may be slow.
  const undone: Undone = { moves, restored: [], warnings };
  const wereLive = moves
    .flatMap(({ arrivals }) => arrivals)
    .flatMap(({ leaseId, wasLive }) => (wasLive ? leaseId : []));
  for (const ended of loadEnded(project, wereLive).reverse()) {
    const ownership = sharedWithFormer(ended, options.ownership);
    const as = entryAt(ended.path) && `${ended.rid}-${ended.leaseId}`;
    try {
      undone.restored.push(await restoreLease(unlogged(project), ended, { ownership, as }));
    } catch (error) {
      const retry = treeward("restore", ended);
      undone.warnings.push(
        `The tree of ${label(ended)} is not back. ${explain(error).message} To try again: ${spellIn(project, retry)}`,
      );
    }
  }
  return undone;
}

/** The arrivals that an undo would take back, the oldest first. */
export function lastLanding(
  state: HasState,
  { leaseId, into, entryId }: Pick<UndoOptions, "leaseId" | "into" | "entryId">,
): Arrival[] {
  const past = pastArrivals(state);
  if (entryId) return past.filter((one) => one.entryId === entryId);
  const last = past.findLast((one) => one.leaseId === (leaseId ?? one.leaseId) && one.into === (into ?? one.into));
  return past.filter((one) =>
    leaseId ? one === last : one.landingId === last?.landingId && one.into === (into ?? one.into),
  );
}

/** The log's entry that this undo completes, by taking back the last of its arrivals. */
function entryEmptiedBy(state: HasState, { arrivals }: Move): number | undefined {
  const isTaken = (one: Arrival) => arrivals.some(({ into, commit }) => into === one.into && commit === one.commit);
  const past = pastArrivals(state);
  const entryId = past.findLast(isTaken)?.entryId;
  return past.every((one) => one.entryId !== entryId || isTaken(one)) ? entryId : undefined;
}

/** Takes back the undo of a landing: the same commits return to the target, without another run of the checks. */
export function landAgain(
  project: Project,
  { id, detail }: LandingEntry,
  dryRun: boolean,
): Promise<{ landed: Settled[]; warnings: string[] }> {
  const { target, from, to, arrivals } = detail.move as Move;
  const original = entriesWhere<LandingDetail>(
    project,
    "kind = 'land' AND detail -> 'move' -> 'arrivals' -> 0 ->> 'landingId' = ?",
    [arrivals[0]?.landingId ?? ""],
    1,
  );
  const move: Move = { target, from: to, to: from, arrivals, purpose: original[0]?.detail.move?.purpose ?? "keep" };
  const hasMovedOn = () => {
    const problem = `${target} has moved on since that undo, so the work has to be combined with it again. Nothing was changed.`;
    return new TreewardError("TARGET_MOVED", problem, [treeward("land", ...arrivals, "--into", target)]);
  };
  const run = async (locked?: Locked<"landing", Project>) => {
    if (tipOf(await listBranches(project), target) !== move.from || !(await resolveCommit(project.mainDir, move.to)))
      throw hasMovedOn();
    await requireClearWay(project, move);
    if (!locked) return { landed: arrivals, warnings: [] };
    if (!(await moveTarget(locked, move, id))) throw hasMovedOn();
    const warnings = await followSubmodules(project, move);
    return { landed: await settle(locked, move), warnings };
  };
  return dryRun ? run() : inLandingQueue(project, run);
}

/** All of a landing's targets go back, or none does. */
async function waysBack(project: Project, options: UndoOptions): Promise<Move[]> {
  const byTarget = Map.groupBy(lastLanding(project, options), ({ into }) => into);
  if (byTarget.size === 0)
    throw new TreewardError("NOTHING_TO_UNDO", "No such landing is on record. Nothing was changed.");
  const [moves, refusals]: [Move[], TreewardError[]] = [[], []];
  for (const arrivals of byTarget.values()) {
    try {
      moves.push(await wayBack(project, arrivals));
    } catch (error) {
      // Once its cause has gone, the same undo works.
      if (error instanceof Setback) throw error;
      refusals.push(explain(error));
    }
  }
  if (!refusals[0]) return moves;
  const commands = [
    ...refusals.flatMap(({ nextActions }) => nextActions),
    ...moves.map(({ target }) => undoOn(target)),
  ];
  throw new TreewardError(refusals[0].code, refusals.map(({ message }) => message).join("\n"), commands);
}

function undoOn(target: string): CommandLine {
  return treeward("land", "--undo", "--into", target);
}

async function wayBack(project: Project, arrivals: Arrival[]): Promise<Move> {
  const [first, last] = [arrivals[0], arrivals.at(-1)] as [Arrival, Arrival];
  const move: Move = { target: last.into, from: last.commit, to: first.before, arrivals, purpose: "undo" };
  const refs = await listBranches(project);
  const isOn = (tips: string[]) => isContained(project.mainDir, move.from, tips);
  const tip = tipOf(refs, move.target);
  if (!tip || !(await resolveCommit(project.mainDir, move.from)) || !(await isOn([tip]))) {
    const problem = `${move.target} no longer has the commits of that landing. Nothing was changed.`;
    throw new TreewardError("NOTHING_TO_UNDO", problem, [treeward("restore", last)]);
  }
  if (tip !== move.from) throw await revertInstead(project, move, "has moved on");
  if (await isOn(onRemotes(refs, move.target).map(({ commit }) => commit)))
    throw await revertInstead(project, move, "has been pushed");
  // After a squash or a rebase, the target may be all that is left of the work.
  const tips = await mapLimited(arrivals, ({ tip }) => resolveCommit(project.mainDir, tip));
  if (tips.includes(undefined)) throw await revertInstead(project, move, "has become the only home of that work");
  await requireClearWay(project, move);
  return move;
}

async function revertInstead(project: Project, { target, arrivals }: Move, why: string): Promise<TreewardError> {
  const [checkout] = checkoutsWith(project, target);
  const revertOf = async (arrival: Arrival) => ["revert", "--no-edit", ...(await toRevert(project, arrival))];
  const reverts = await mapLimited(arrivals.toReversed(), revertOf);
  const commands = checkout
    ? reverts.map((args) => gitIn(checkout.path, ...args))
    : [
        treeward("spawn", "--rid", "revert", "--branch", target),
        ...reverts.map((args) => treeward("exec", target, "--", "git", ...args)),
      ];
  const problem = `${target} ${why} since the landing of ${someOf(arrivals.map(label))}, so only a revert can take that back.`;
  return new TreewardError("TARGET_MOVED", `${problem} Nothing was changed.`, commands);
}

async function toRevert({ mainDir }: Project, { base, commit, tip, rid }: Arrival): Promise<string[]> {
  const merges = await gitLines(mainDir, ["rev-list", "--merges", "--parents", `${base}..${commit}`]);
  if (merges.length === 0) return [`${base}..${commit}`];
  if (merges.includes(`${commit} ${base} ${tip}`)) return ["-m", "1", commit];
  // The lease merged its target in, so no commit of the branch holds just its change. This one does.
  return [await throwawayCommit(mainDir, `${commit}^{tree}`, [base], { message: `Land ${rid}` })];
}

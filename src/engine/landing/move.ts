// Moves a branch, and the checkout that has it, as one step:
//   1. take git's own lock on that checkout's index, so that nobody commits there while the two disagree;
//   2. look once more at the branch and at what is in the way;
//   3. write the move down;
//   4. move the branch by compare-and-swap. This decides it: recovery goes back before this step, and on after it;
//   5. update the files and a copy of the index, put the copy in place, and unlock;
//   6. make the tags and notes that hooks made along with the commits.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { markOperation } from "../history/pauses";
import { pathsBetween } from "../history/take";
import type { Move } from "../lineage/landings";
import { beginMove, callOff, noteMoved } from "../lineage/landings";
import { handlingStopSignals } from "../platform/children";
import { explain, TreewardError } from "../platform/errors";
import { readText } from "../platform/files";
import { isContained } from "../platform/git/history";
import type { IndexCopy } from "../platform/git/index-lock";
import { holdingIndex, liftIndexLock } from "../platform/git/index-lock";
import { HEADS, resolveCommit } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { gitDirsOf } from "../platform/git/repository";
import { git } from "../platform/git/run";
import type { Locked } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { describeOccupant, gitsRunning, isStillRunning } from "../platform/occupants";
import { someOf } from "../platform/text";
import { titleOf } from "../state/lease";
import type { Tree } from "../tree/inspect";
import { catchUp, follow } from "./follow";
import { applyRefEdits } from "./hook-refs";
import { Setback } from "./setback";
import type { Carried, Leap } from "./target-checkout";
import { checkoutsWith, requireClearWay } from "./target-checkout";

/** Recovery knows our lock by this exact text. Do not change it, since an earlier release may have left one. */
export const OUR_LOCK = "A landing holds this lock. If it was killed, run: treeward worktree prune\n";

/** What a landing and a sync each do in their own way. */
interface Mover {
  /** Such as "a landing". */
  name: string;
  /** For git's reflog. */
  reason: string;
  /** Step 2. It throws to stop the move, and returns the uncommitted work that must be carried. */
  clearWay(): Promise<Carried | undefined>;
  /** These three write the move into the log. */
  begin(): void;
  noteMoved(paths: string[]): void;
  callOff(): void;
}

export function moveTarget(project: Locked<"landing", Project>, move: Move, undoes?: number): Promise<boolean> {
  const { purpose, arrivals } = move;
  return moveBranch(project, move, {
    name: "a landing",
    reason: `${purpose === "undo" ? "undo" : "land"} ${someOf(arrivals.map(titleOf))}`,
    clearWay: () => requireClearWay(project, move).then(() => undefined),
    begin: () => beginMove(project, move, undoes),
    noteMoved: (paths) => noteMoved(project, paths),
    callOff: () => callOff(project),
  });
}

/** Returns false, having changed nothing, if the branch is no longer where the leap starts. */
export async function moveBranch(project: Locked<"landing", Project>, leap: Leap, mover: Mover): Promise<boolean> {
  const { target, from, to } = leap;
  if (from === to) return isAtStart(project, leap);
  const [checkout] = checkoutsWith(project, target);
  const paths = await pathsBetween(project.mainDir, from, to);
  if (checkout) await markOperation(project, checkout, "before", mover.name);
  mover.begin();
  try {
    const hasMoved = await handlingStopSignals(
      () => project.narrate(`Finishing the move of ${target} first.`),
      async () =>
        checkout
          ? withIndexLocked(project, leap, checkout, (index) => moveBoth(project, leap, mover, checkout, index))
          : (await moveRef(project, leap, mover)) !== undefined,
    );
    if (hasMoved) {
      await applyRefEdits(project, leap.refEdits);
      mover.noteMoved(paths);
    } else mover.callOff();
    if (hasMoved && checkout) await markOperation(project, checkout, "after", mover.name);
    return hasMoved;
  } catch (error) {
    // The branch could not be moved back either. The log's entry stays, so that `prune` can finish the move.
    if (checkout && (await isAtEnd(project, leap))) throw leftLocked(leap, checkout, error);
    mover.callOff();
    throw error;
  }
}

async function moveBoth(project: Project, wanted: Leap, mover: Mover, checkout: Tree, index: IndexCopy) {
  const leap = await moveRef(project, wanted, mover, checkout);
  if (!leap) return false;
  try {
    await follow(project, checkout, leap, index);
    return true;
  } catch (error) {
    await catchUp(project, checkout, reversed(leap), index);
    await swap(checkout.path, reversed(leap), mover);
    throw error;
  }
}

/** Returns the leap with what it carries, or undefined if the branch has moved or changed checkouts. */
async function moveRef(project: Project, leap: Leap, mover: Mover, checkout?: Tree): Promise<Leap | undefined> {
  // The lock that we waited for may have been that of a `git switch`.
  if (checkoutsWith(project, leap.target)[0]?.gitDir !== checkout?.gitDir) return undefined;
  try {
    const carried = await mover.clearWay();
    await swap(checkout?.path ?? project.mainDir, leap, mover);
    return { ...leap, carried };
  } catch (error) {
    if (await isAtStart(project, leap)) throw error;
    return undefined;
  }
}

export function reversed({ target, from, to, carried }: Leap): Leap {
  return { target, from: to, to: from, carried: carried && { before: carried.after, after: carried.before } };
}

/** From the branch's checkout, so that the reflog of its HEAD tells of the move too. */
async function swap(cwd: string, { target, from, to }: Leap, { reason }: Mover): Promise<void> {
  await git(cwd, ["update-ref", "-m", `treeward: ${reason}`, HEADS + target, to, from], { outlivesUs: true });
}

async function isAtStart({ mainDir }: Repository, { target, from }: Leap): Promise<boolean> {
  return (await resolveCommit(mainDir, HEADS + target)) === from;
}

async function isAtEnd({ mainDir }: Repository, { target, to }: Leap): Promise<boolean> {
  return (await resolveCommit(mainDir, HEADS + target)) === to;
}

function leftLocked({ target }: Leap, { path }: Tree, cause: unknown): Setback {
  const { code, message } = explain(cause);
  const lines = [
    `${target} has moved, but its checkout in ${path} could not follow: ${message}`,
    "That checkout stays locked, so that no commit there takes the move back. Remove the cause, and finish it.",
  ];
  return new Setback(code, lines.join("\n"), [treeward("prune")], { isFinal: true });
}

/**
 * For a move whose process was killed. Returns whether the branch had moved, in which case its checkout now has too. Call
 * `liftLocksOfMoves` once none is left.
 */
export async function completeMove(
  project: Locked<"landing", Project>,
  move: Leap & Partial<Pick<Move, "purpose">>,
): Promise<boolean> {
  const { target, to } = move;
  const [checkout] = checkoutsWith(project, target);
  await outwaitOurGits(project, checkout?.path ?? project.mainDir, [
    ["update-ref", to],
    ["read-tree", move.carried ? "-u" : to],
  ]);
  removeRefLocks(project, move, checkout);
  const tip = await resolveCommit(project.mainDir, HEADS + target);
  if (tip === to && checkout) {
    await withIndexLocked(project, move, checkout, (index) => catchUp(project, checkout, move, index)).catch(
      (error) => {
        throw leftLocked(move, checkout, error);
      },
    );
  }
  // Someone may have deleted the lock and committed on top. The move then counts as done, and the files are left alone.
  const hasMoved =
    tip === to || (move.purpose !== "undo" && tip !== undefined && (await isContained(project.mainDir, to, [tip])));
  if (hasMoved) await applyRefEdits(project, move.refEdits);
  return hasMoved;
}

export function liftLocksOfMoves(repository: Repository): void {
  for (const gitDir of [repository.commonDir, ...gitDirsOf(repository)]) liftIndexLock(gitDir, OUR_LOCK);
}

/** A git may have survived the kill, and be at it still. Each of `commands` is the arguments that tell one. */
export async function outwaitOurGits({ config }: Project, cwd: string, commands: string[][]): Promise<void> {
  const survivors = commands.flatMap((words) => gitsRunning(cwd, words));
  for (const deadline = Date.now() + config.setupTimeoutMs; survivors.some(isStillRunning); await Bun.sleep(25)) {
    if (Date.now() < deadline) continue;
    const problem = `An interrupted landing or sync has left ${survivors.map(describeOccupant).join(", ")} running in ${cwd}. End it first.`;
    throw new TreewardError("STATE_LOCKED", problem, [treeward("prune")]);
  }
}

function removeRefLocks({ commonDir }: Repository, { target, to }: Leap, checkout: Tree | undefined): void {
  const refLock = join(commonDir, `${HEADS}${target}.lock`);
  if (readText(refLock)?.trim() === to) {
    // Git locks HEAD along with the branch that it is on.
    for (const lock of [refLock, ...(checkout ? [join(checkout.gitDir, "HEAD.lock")] : [])])
      rmSync(lock, { force: true });
  }
}

/** The lock stays for as long as the branch has moved and its checkout has not. */
function withIndexLocked<Result>(
  project: Project,
  leap: Leap,
  checkout: Tree,
  task: (index: IndexCopy) => Promise<Result>,
) {
  return holdingIndex(
    checkout,
    OUR_LOCK,
    (problem) => new Setback("TARGET_DIRTY", problem, []),
    task,
    () => isAtEnd(project, leap),
  );
}

// Moves a branch, and the checkout that has it, as one step:
//   1. take git's own lock on that checkout's index, so that nobody commits there while the two disagree;
//   2. look once more at the branch and at what is in the way;
//   3. write the move down;
//   4. move the branch by compare-and-swap. This decides it: recovery goes back before this step, and on after it;
//   5. update the files and a copy of the index, put the copy in place, and unlock.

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
import { treeward } from "../platform/next-action";
import { describeOccupant, gitsRunning, isStillRunning } from "../platform/occupants";
import { someOf } from "../platform/text";
import type { Tree } from "../tree/inspect";
import { catchUp, follow } from "./follow";
import { Setback } from "./setback";
import type { Leap } from "./target-checkout";
import { checkoutsWith, requireClearWay } from "./target-checkout";

/** A lock that a killed landing has left is known by this very text, whichever release wrote it. */
const OUR_LOCK = "A landing holds this lock. If it was killed, run: treeward worktree prune\n";

/** Hold the "landing" lock. Returns false, having changed nothing, if the target is no longer where the move starts. */
export async function moveTarget(project: Project, move: Move, undoes?: number): Promise<boolean> {
  const { target, from, to } = move;
  if (from === to) return isAtStart(project, move);
  const [checkout] = checkoutsWith(project, target);
  const paths = await pathsBetween(project.mainDir, from, to);
  if (checkout) await markOperation(project, checkout, "before");
  beginMove(project, move, undoes);
  try {
    const hasMoved = await handlingStopSignals(
      () => project.narrate(`Finishing the move of ${target} first.`),
      () =>
        checkout
          ? withIndexLocked(project, move, checkout, (index) => moveBoth(project, move, checkout, index))
          : moveBranch(project, move),
    );
    if (hasMoved) noteMoved(project, paths);
    else callOff(project);
    if (hasMoved && checkout) await markOperation(project, checkout, "after");
    return hasMoved;
  } catch (error) {
    // Then even the way back has failed, and the entry is what lets `prune` finish.
    if (checkout && (await isAtEnd(project, move))) throw leftLocked(move, checkout, error);
    callOff(project);
    throw error;
  }
}

async function moveBoth(project: Project, move: Move, checkout: Tree, index: IndexCopy): Promise<boolean> {
  if (!(await moveBranch(project, move, checkout))) return false;
  try {
    await follow(project, checkout, move, index);
    return true;
  } catch (error) {
    const back = { ...move, from: move.to, to: move.from };
    await catchUp(project, checkout, back, index);
    await swap(checkout.path, back);
    throw error;
  }
}

async function moveBranch(project: Project, move: Move, checkout?: Tree): Promise<boolean> {
  // The lock that we waited for may have been that of a `git switch`.
  if (checkoutsWith(project, move.target)[0]?.gitDir !== checkout?.gitDir) return false;
  try {
    await requireClearWay(project, move);
    await swap(checkout?.path ?? project.mainDir, move);
    return true;
  } catch (error) {
    if (await isAtStart(project, move)) throw error;
    return false;
  }
}

/** From the branch's checkout, so that the reflog of its HEAD tells of the move too. */
async function swap(cwd: string, { target, from, to, purpose, arrivals }: Move): Promise<void> {
  const reason = `treeward: ${purpose === "undo" ? "undo" : "land"} ${someOf(arrivals.map(({ rid }) => rid))}`;
  await git(cwd, ["update-ref", "-m", reason, HEADS + target, to, from], { outlivesUs: true });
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
    "That checkout stays locked, so that no commit there takes the landing back. Remove the cause, and finish it.",
  ];
  return new Setback(code, lines.join("\n"), [treeward("prune")], { isFinal: true });
}

/** For a move whose process was killed. Returns whether the target had moved, in which case its checkout now has too. */
export async function completeMove(project: Project, move: Move): Promise<boolean> {
  const { target, to } = move;
  const [checkout] = checkoutsWith(project, target);
  await outwaitOurGits(project, move, checkout?.path ?? project.mainDir);
  removeRefLocks(project, move, checkout);
  const tip = await resolveCommit(project.mainDir, HEADS + target);
  if (tip === to && checkout) {
    await withIndexLocked(project, move, checkout, (index) => catchUp(project, checkout, move, index)).catch(
      (error) => {
        throw leftLocked(move, checkout, error);
      },
    );
  }
  for (const gitDir of [project.commonDir, ...gitDirsOf(project)]) liftIndexLock(gitDir, OUR_LOCK);
  if (tip === to) return true;
  // Someone may have lifted the lock and committed since, and their checkout is then theirs.
  return move.purpose !== "undo" && tip !== undefined && isContained(project.mainDir, to, [tip]);
}

/** The git that was moving the branch or writing the files may have survived the kill, and be at it still. */
async function outwaitOurGits({ config }: Project, { to }: Leap, cwd: string): Promise<void> {
  const survivors = ["update-ref", "read-tree"].flatMap((subcommand) => gitsRunning(cwd, [subcommand, to]));
  for (const deadline = Date.now() + config.setupTimeoutMs; survivors.some(isStillRunning); await Bun.sleep(25)) {
    if (Date.now() < deadline) continue;
    const problem = `An interrupted landing has left ${survivors.map(describeOccupant).join(", ")} running in ${cwd}. End it first.`;
    throw new TreewardError("STATE_LOCKED", problem, [treeward("prune")]);
  }
}

function removeRefLocks({ commonDir }: Repository, { target, to }: Move, checkout: Tree | undefined): void {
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

// A sync in the log: the move of one lease's branch with its uncommitted work, which can be finished or taken back.

import type { Project } from "../../config/project";
import { UNASKED } from "../../history/actors";
import { checkoutAt } from "../../history/checkout";
import type { LogEntry } from "../../history/log";
import { addEntry, changeEntry, dropEntry, loggedLease, operationsUnderWay } from "../../history/log";
import type { Pinned } from "../../history/pins";
import { blobsIn, pinObjects } from "../../history/pins";
import { pathsBetween, takeSnapshot } from "../../history/take";
import type { HasState } from "../../platform/layout";
import type { Locked } from "../../platform/lock";
import { thisProcess } from "../../platform/process";
import { someOf } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { completeMove, liftLocksOfMoves, moveBranch } from "../move";
import { tell } from "../news";
import { Setback } from "../setback";
import { followSubmodules } from "../submodules";
import type { Carried, Leap } from "../target-checkout";
import type { Carrying } from "./work";
import { planCarrying, renewBaseline } from "./work";

type SyncDetail = {
  pinned: Pinned["pinned"];
  leap: Leap;
  /** The branch and its tree have moved, and only the submodules remain to follow. */
  hasMoved?: boolean;
};
export type SyncEntry = LogEntry<SyncDetail>;

interface Occasion extends Pick<LogEntry, "kind" | "summary"> {
  undoes?: number;
  /** See `carryAlong`. */
  expected?: Carried;
  /** The last look, under git's lock. It throws to stop the move. */
  confirm(): void;
}

/** Returns the paths that have changed, and a warning for each submodule that stays behind. */
export async function moveLease(
  project: Locked<"landing", Project>,
  lease: Lease,
  leap: Leap,
  occasion: Occasion,
): Promise<{ paths: string[]; warnings: string[] }> {
  const { kind, summary, undoes, expected, confirm } = occasion;
  const { target, from, to } = leap;
  let [id, changed] = [0, [] as string[]];
  let carrying: Carrying | undefined;
  const detailOf = (carried?: Carried) => {
    const lines = [carried?.before, carried?.after].flatMap((side) => (side ? [...side.staged, ...side.files] : []));
    const blobs = blobsIn([
      { stages: lines.filter((line) => !line.startsWith("0")).map((line) => line.replace("\t", " ")) },
    ]);
    return { leap: { ...leap, carried }, pinned: { commits: [from, to], blobs }, operator: thisProcess() };
  };
  const hasMoved = await moveBranch(project, leap, {
    name: kind === "undo" ? "an undo" : "a sync",
    reason: kind,
    begin() {
      const entry = { kind, summary, undoes, actor: project.actor ?? UNASKED, leases: [loggedLease(lease)] };
      id = addEntry<SyncDetail>(project, { ...entry, refs: [{ name: target, from, to }], detail: detailOf() });
    },
    async clearWay() {
      carrying = await planCarrying(project, lease, leap, expected);
      const carried = carrying?.carried;
      const detail = detailOf(carried);
      if (carrying && carried) {
        // Git's objects lack what its filters take out of a file, such as carriage returns.
        const { path, gitDir } = carrying.checkout;
        await takeSnapshot(project, checkoutAt(project, path, gitDir), { cause: "stop", reason: "before a sync" });
        changeEntry(project, id, { detail });
      }
      await pinObjects(project, [from], detail.pinned.blobs, [from]);
      confirm();
      return carried;
    },
    noteMoved(paths) {
      changed = paths;
      changeEntry(project, id, { paths, detail: { ...detailOf(carrying?.carried), hasMoved: true } });
    },
    callOff: () => dropEntry(project, id),
  });
  if (!hasMoved) throw new Setback("TARGET_MOVED", `Its branch ${target} has moved meanwhile.`, []);
  if (carrying) await renewBaseline(project, lease, carrying);
  const warnings = await followSubmodules(project, leap, { setsUpNew: true });
  changeEntry(project, id, { isDone: true });
  return { paths: changed, warnings };
}

export function syncsUnderWay(state: HasState): SyncEntry[] {
  return operationsUnderWay<SyncDetail>(state).filter(({ detail }) => detail.leap);
}

/** Returns what it did, in sentences. */
export async function recoverSyncs(project: Locked<"landing", Project>): Promise<string[]> {
  const notes: string[] = [];
  for (const { id, summary, leases, detail } of syncsUnderWay(project)) {
    const { from, to } = detail.leap;
    const hasMoved = detail.hasMoved || (await completeMove(project, detail.leap));
    if (hasMoved) {
      const paths = await pathsBetween(project.mainDir, from, to);
      const news = `${summary}. These files changed, so read them again before you edit them: ${someOf(paths, 50)}.`;
      const warnings = await followSubmodules(project, detail.leap, { setsUpNew: true, wasKilled: true });
      for (const { leaseId } of leases)
        await tell(project, leaseId, [news, ...warnings].join(" ").replaceAll("\n", " "));
      notes.push(...warnings);
      changeEntry(project, id, { isDone: true, paths });
    } else dropEntry(project, id);
    notes.push(
      hasMoved
        ? `Finished what was interrupted: ${summary}.`
        : "An interrupted sync had changed nothing, and was called off.",
    );
  }
  if (notes.length > 0) liftLocksOfMoves(project);
  return notes;
}

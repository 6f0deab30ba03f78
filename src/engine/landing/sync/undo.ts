// Takes a sync back, by the same move in the other direction. Edits that were made since come along.

import type { Project } from "../../config/project";
import type { BranchMove } from "../../history/log";
import { pushedSince } from "../../history/reversal-refs";
import { Refusal } from "../../lifecycle/refusal";
import { landedCommits } from "../../lineage/landings";
import { explain, TreewardError } from "../../platform/errors";
import { Containment } from "../../platform/git/history";
import { listBranches, resolveCommit, tipOf } from "../../platform/git/refs";
import type { HasState } from "../../platform/layout";
import type { Locked } from "../../platform/lock";
import { treeward } from "../../platform/next-action";
import { someOf } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { label } from "../../state/lease";
import { currentBranch } from "../../state/lookup";
import { currentLease, liveLeases } from "../../state/store";
import { maintain } from "../../state/transitions";
import { awaitsPreparation, outdatePreparation, prepareAgain } from "../../tree/setup/again";
import { reversed } from "../move";
import { tell } from "../news";
import { inLandingQueue } from "../queue";
import { Conflict } from "../setback";
import type { SyncEntry } from "./journal";
import { moveLease } from "./journal";
import { isInTurn } from "./turns";
import { planCarrying } from "./work";

interface UndoOptions {
  summary: string;
  dryRun: boolean;
  /** The holder keys of whoever asks. */
  caller: string[];
}

export function hasLiveLease(state: HasState, { leases }: Pick<SyncEntry, "leases">): boolean {
  return liveLeases(state).get(leases[0]?.leaseId ?? "") !== undefined;
}

export async function undoSync(project: Project, entry: SyncEntry, { summary, dryRun, caller }: UndoOptions) {
  const lease = currentLease(project, entry.leases[0]?.leaseId ?? "");
  const { carried: expected, ...leap } = reversed(entry.detail.leap);
  const refs: BranchMove[] = [{ name: leap.target, from: leap.from, to: leap.to }];
  const confirm = () => {
    if (isInTurn(project, currentLease(project, lease.leaseId), caller))
      throw new Refusal("NOT_REMOVABLE", lease, "has an agent in the middle of a turn");
  };
  const moveBack = async (locked?: Locked<"landing", Project>) => {
    await requireNothingLater(project, lease, entry);
    if (locked) {
      const occasion = { kind: "undo", summary, undoes: entry.id, expected, confirm };
      return outdatePreparation(project, lease, leap, () => moveLease(locked, lease, leap, occasion));
    }
    await planCarrying(project, lease, leap, expected);
    return { paths: [], warnings: [] as string[] };
  };

  confirm();
  const { paths, warnings } = await (dryRun
    ? moveBack()
    : inLandingQueue(project, (locked) => maintain(project, lease.leaseId, () => moveBack(locked)))
  ).catch((error) => {
    if (!(error instanceof Conflict)) throw error;
    throw refusal(`Later work in ${someOf(error.paths, 10)} builds on what entry ${entry.id} brought`, "CONFLICT");
  });
  if (dryRun) return { refs, warnings };
  const news = `A sync of your tree was undone. These files changed: ${someOf(paths, 50)}.`;
  await tell(project, lease.leaseId, news, caller);
  if (awaitsPreparation(currentLease(project, lease.leaseId)))
    await prepareAgain(project, lease.leaseId).catch((error) => warnings.push(explain(error).message));
  return { refs, warnings };
}

async function requireNothingLater(project: Project, lease: Lease, { id, at, detail }: SyncEntry): Promise<void> {
  const { target, from, to } = detail.leap;
  const refs = await listBranches(project);
  if (currentBranch(lease) !== target || tipOf(refs, target) !== to)
    throw refusal(`The branch of ${label(lease)} has moved on since entry ${id}`, "TARGET_MOVED");
  if (!(await resolveCommit(project.mainDir, from)))
    throw refusal(`Git no longer has the commits from before entry ${id}`, "NOTHING_TO_UNDO");
  const published = [...landedCommits(project, id), ...(await pushedSince(project, refs, at))];
  if (await new Containment(project.mainDir).isWithin(to, published))
    throw refusal(`What entry ${id} made has been pushed or landed since`, "TARGET_MOVED");
}

function refusal(problem: string, code: TreewardError["code"]): TreewardError {
  return new TreewardError(code, `${problem}, and an undo takes nothing that came later. Nothing was changed.`, [
    treeward("log"),
  ]);
}

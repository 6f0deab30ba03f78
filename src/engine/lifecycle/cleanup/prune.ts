// What crashes and other tools leave behind.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { worktreeRoot } from "../../config/root";
import { entryAt, listFolder, writerOfDraft } from "../../platform/files";
import { git } from "../../platform/git/run";
import { type HasState, statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { describeProcess } from "../../platform/process";
import { plural } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { isAbandoned } from "../../state/operator";
import { liveLeases, updateLease } from "../../state/store";
import { describeStep, owedTeardowns, runPendingTeardown } from "../../tree/setup/teardown";
import { emptyTrash, husksIn, trashedFolders } from "../../tree/trash";
import type { TreeState } from "../../tree/tree-state";
import { treeStateOf } from "../../tree/tree-state";
import { unmanagedTrees } from "../adopt";
import { type Candidate, judge } from "../collect";
import { recover } from "../recovery";
import type { CleanupAction } from "./action";
import { aboutLease } from "./action";
import { aboutDamage, endingAction, lossOf } from "./gc";
import { retentionActions } from "./retention";
import { registrationActions } from "./stale-registrations";

export async function planPrune(project: Project): Promise<CleanupAction[]> {
  const { records, damaged } = liveLeases(project).scan();
  const lost: Candidate[] = [];
  const moves: CleanupAction[] = [];
  for (const lease of records.filter(({ status }) => status === "active")) {
    const folder = await treeStateOf(project, lease);
    const [reason, move] = [lossOf(folder), relinkAction(project, lease, folder)];
    if (reason) lost.push({ lease, reason });
    if (move) moves.push(move);
  }
  const actions = [
    ...moves,
    ...recoveryActions(project),
    ...(await judge(project, lost)).map((verdict) => endingAction(project, verdict)),
    ...registrationActions(project, unmanagedTrees(project)),
    ...teardownActions(project),
    ...(await retentionActions(project)),
    ...draftActions(project),
    ...husksIn(worktreeRoot(project)).map(aboutHusk),
    ...damaged.map(aboutDamage),
  ];
  return [...actions, ...trashActions(project)];
}

export function recoveryActions(project: Project): CleanupAction[] {
  return liveLeases(project)
    .all()
    .filter((lease) => isAbandoned(project, lease))
    .map((lease) => ({
      ...aboutLease(lease, `it was interrupted while ${lease.status}`),
      perform: () => recover(project, lease),
    }));
}

export function teardownActions(project: Project): CleanupAction[] {
  const live = new Map(
    liveLeases(project)
      .all()
      .map((lease) => [lease.leaseId, lease]),
  );
  return owedTeardowns(project)
    .filter(({ leaseId }) => (live.get(leaseId)?.status ?? "active") === "active")
    .map(({ leaseId, rid, path, debts }) => ({
      ...{ kind: "teardown", name: `${leaseId} (${rid})`, leaseId, path },
      reason: `it owed ${debts.map(describeStep).join("; ")}`,
      async perform() {
        const tree = live.has(leaseId) && entryAt(path) ? path : undefined;
        const { owed } = await runPendingTeardown(project, leaseId, tree);
        if (owed.length === 0) return undefined;
        return { outcome: "failed", reason: `it still owes ${owed.map(describeStep).join("; ")}` };
      },
    }));
}

function trashActions(project: Project): CleanupAction[] {
  const { length } = trashedFolders(project);
  const perform = async () => void emptyTrash(project);
  return length > 0 ? [{ kind: "trash", name: plural(length, "folder"), reason: "left from removals", perform }] : [];
}

function aboutHusk(path: string): CleanupAction {
  return { kind: "husk", name: path, path, reason: "nothing vouches for these files; delete them yourself" };
}

/** For a lease whose tree, or whose repository, is no longer where the record says. */
export function relinkAction(
  project: Project,
  lease: Lease,
  { state, path, gitDir }: TreeState,
): CleanupAction | undefined {
  const isThere = state === "tree" || state === "unlinked";
  if (!isThere || (path === lease.path && gitDir === lease.gitDir)) return undefined;
  const relink = async () => {
    await git(project.mainDir, ["worktree", "repair", path]);
    return { path, gitDir };
  };
  return {
    ...aboutLease(lease, path === lease.path ? "its repository has moved" : `it has moved to ${path}`),
    kind: "link",
    perform: async () => void (await updateLease(project, lease.leaseId, relink)),
  };
}

const RECORD_FOLDERS = ["leases", "keptBranches", "baselines", "pendingTeardowns", "holders"] as const;

/** The temporary files of records whose writer was killed before it could rename them. */
export function draftActions(state: HasState): CleanupAction[] {
  const drafts = [state.stateDir, ...RECORD_FOLDERS.map((part) => statePath(state, part))]
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .filter((file) => {
      const pid = writerOfDraft(file);
      return pid !== undefined && !describeProcess(pid);
    });
  if (drafts.length === 0) return [];
  // Under the lock, for a writer in another container, which we cannot see.
  const perform = () =>
    withLock(state, "leases", () => {
      for (const file of drafts) rmSync(file, { force: true });
      return undefined;
    });
  return [{ kind: "record", name: plural(drafts.length, "temporary file"), reason: "left by a crash", perform }];
}

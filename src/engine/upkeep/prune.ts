// What crashes and other tools leave behind.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { adoptRemains, unmanagedTrees } from "../lifecycle/adopt";
import { type Assessment, assessAll, unseenRoot } from "../lifecycle/assess";
import { aboutLease, type CleanupAction } from "../lifecycle/cleanup/action";
import { aboutDamage, endingAction } from "../lifecycle/cleanup/gc";
import { unmergedSideBranches } from "../lifecycle/cleanup/kept-branches";
import { retentionActions } from "../lifecycle/cleanup/retention";
import { candidatesAmong, withObstacles } from "../lifecycle/collect";
import { releaseLease } from "../lifecycle/release";
import { describeRelease, howToUndo } from "../lifecycle/release-notes";
import { spareActions } from "../lifecycle/spares/retire";
import type { Stray } from "../lifecycle/strays";
import { findStrays } from "../lifecycle/strays";
import { entryAt, listFolder, writerOfDraft } from "../platform/files";
import type { Registration } from "../platform/git/repository";
import { whenAdded } from "../platform/git/repository";
import { git } from "../platform/git/run";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { describeProcess } from "../platform/process";
import { plural } from "../platform/text";
import { leaseIdInLock, spareIdInLock } from "../state/marker";
import { labelOfId } from "../state/names";
import { liveLeases } from "../state/store";
import { relocate } from "../state/transitions";
import { linkFormerPaths } from "../tree/former-paths";
import { describeStep, owedTeardowns, runPendingTeardown } from "../tree/setup/teardown";
import { emptyTrash, trashedFolders } from "../tree/trash";
import { seesRootOf } from "../tree/tree-state";
import { interruptedActions } from "./interrupted";

const RECORD_FOLDERS = ["leases", "spares", "keptBranches", "baselines", "pendingTeardowns", "holders"] as const;

export async function planPrune(project: Project): Promise<CleanupAction[]> {
  const { records, damaged } = liveLeases(project).scan();
  const leases = await assessAll(project, records);
  const lost = await withObstacles(
    project,
    candidatesAmong(leases, ({ loss }) => loss),
  );
  const actions = [
    ...leases.flatMap((assessment) => relinkAction(project, assessment) ?? []),
    ...(await interruptedActions(project)),
    ...leases.flatMap(({ lease, folder }) =>
      folder.state === "unseen" && lease.status === "active" ? aboutLease(lease, `it ${unseenRoot(folder.path)}`) : [],
    ),
    ...lost.map((candidate) => endingAction(project, candidate)),
    ...registrationActions(project, unmanagedTrees(project)),
    ...spareActions(project),
    ...teardownActions(project),
    ...(await unmergedSideBranches(project)),
    ...(await retentionActions(project)),
    ...draftActions(project),
    ...(await findStrays(project)).flatMap(aboutStray),
    ...damaged.map(aboutDamage),
  ];
  return [...actions, ...trashActions(project)];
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
      kind: "teardown",
      name: labelOfId(project, leaseId, rid),
      leaseId,
      path,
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

/** Leaves out the trash, which `trashActions` empties. */
function aboutStray({ kind, path, reason, fix }: Stray): CleanupAction[] {
  if (kind === "trash") return [];
  return [{ kind: kind === "husk" ? kind : "stray", name: path, path, reason: `${reason}. ${fix}` }];
}

/** For a lease whose tree, or whose repository, is no longer where the record says. */
export function relinkAction(project: Project, { lease, folder }: Assessment): CleanupAction | undefined {
  const { state, path, gitDir } = folder;
  const isThere = lease.status === "active" && (state === "tree" || state === "unlinked");
  if (!isThere || (path === lease.path && gitDir === lease.gitDir)) return undefined;
  const relink = async () => {
    await git(project.mainDir, ["worktree", "repair", path]);
    return { path, gitDir };
  };
  return {
    ...aboutLease(lease, path === lease.path ? "its repository has moved" : `it has moved to ${path}`),
    kind: "link",
    perform: async () => void linkFormerPaths(await relocate(project, lease.leaseId, relink)),
  };
}

/** The temporary files of records whose writer was killed before it could rename them. */
function draftActions(state: HasState): CleanupAction[] {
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

/** Git's records of unmanaged worktrees whose folders are gone. `git worktree prune` would drop their commits too. */
export function registrationActions(project: Project, unmanaged: Registration[]): CleanupAction[] {
  return unmanaged
    .filter(({ path }) => !entryAt(join(path, ".git")))
    .map((tree) => {
      const { path, lock, gitDir } = tree;
      const facts = { kind: "registration", name: path, path } as const;
      if (!seesRootOf(path, whenAdded(gitDir))) return { ...facts, reason: `it ${unseenRoot(path)}` };
      if (lock !== undefined && !leaseIdInLock(lock) && !spareIdInLock(lock))
        return { ...facts, reason: "its folder is gone, but it is locked" };
      if (entryAt(path)) return { ...facts, reason: "its folder has no .git; try git worktree repair" };
      return {
        ...facts,
        reason: "its folder is gone",
        async perform() {
          const lease = await adoptRemains(project, tree);
          if (!lease) return { outcome: "kept", reason: "another process has dealt with it" };
          const released = await releaseLease(project, lease, { kind: "gc", reason: "its folder is gone" });
          return { notes: [...describeRelease(released), howToUndo(project, released)] };
        },
      };
    });
}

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
import { describeDebt, owedAccounts, settle } from "../../tree/setup/teardown";
import type { Site } from "../../tree/site";
import { siteOf } from "../../tree/site";
import { emptyTrash, husksIn, trashedFolders } from "../../tree/trash";
import { unmanagedTrees } from "../adopt";
import { type Candidate, judge } from "../collect";
import { recover } from "../interrupted";
import type { Chore } from "./chore";
import { aboutLease } from "./chore";
import { aboutDamage, choreFor, lossOf } from "./gc";
import { retentionChores } from "./retention";
import { registrationChores } from "./stale-registrations";

export async function planPrune(project: Project): Promise<Chore[]> {
  const { records, damaged } = liveLeases(project).scan();
  const lost: Candidate[] = [];
  const moves: Chore[] = [];
  for (const lease of records.filter(({ status }) => status === "active")) {
    const site = await siteOf(project, lease);
    const [reason, move] = [lossOf(site), moveChore(project, lease, site)];
    if (reason) lost.push({ lease, reason });
    if (move) moves.push(move);
  }
  const chores = [
    ...moves,
    ...interruptedChores(project),
    ...(await judge(project, lost)).map((verdict) => choreFor(project, verdict)),
    ...registrationChores(project, unmanagedTrees(project)),
    ...teardownChores(project),
    ...(await retentionChores(project)),
    ...draftChores(project),
    ...husksIn(worktreeRoot(project)).map(aboutHusk),
    ...damaged.map(aboutDamage),
  ];
  return [...chores, ...trashChores(project)];
}

export function interruptedChores(project: Project): Chore[] {
  return liveLeases(project)
    .all()
    .filter((lease) => isAbandoned(project, lease))
    .map((lease) => ({
      ...aboutLease(lease, `it was interrupted while ${lease.status}`),
      perform: () => recover(project, lease),
    }));
}

export function teardownChores(project: Project): Chore[] {
  const live = new Map(
    liveLeases(project)
      .all()
      .map((lease) => [lease.leaseId, lease]),
  );
  return owedAccounts(project)
    .filter(({ leaseId }) => (live.get(leaseId)?.status ?? "active") === "active")
    .map(({ leaseId, rid, path, debts }) => ({
      ...{ kind: "teardown", name: `${leaseId} (${rid})`, leaseId, path },
      reason: `it owed ${debts.map(describeDebt).join("; ")}`,
      async perform() {
        const tree = live.has(leaseId) && entryAt(path) ? path : undefined;
        const { owed } = await settle(project, leaseId, tree);
        if (owed.length === 0) return undefined;
        return { outcome: "failed", reason: `it still owes ${owed.map(describeDebt).join("; ")}` };
      },
    }));
}

function trashChores(project: Project): Chore[] {
  const { length } = trashedFolders(project);
  const perform = async () => void emptyTrash(project);
  return length > 0 ? [{ kind: "trash", name: plural(length, "folder"), reason: "left from removals", perform }] : [];
}

function aboutHusk(path: string): Chore {
  return { kind: "husk", name: path, path, reason: "nothing vouches for these files; delete them yourself" };
}

/** For a lease whose tree, or whose repository, is no longer where the record says. */
export function moveChore(project: Project, lease: Lease, { state, path, gitDir }: Site): Chore | undefined {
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

const RECORD_FOLDERS = ["leases", "keptBranches", "baselines", "ledger", "holders"] as const;

/** The temporary files of records whose writer was killed before it could rename them. */
export function draftChores(state: HasState): Chore[] {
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

// What crashes and other tools leave behind.

import type { Project } from "../../config/project";
import { worktreeRoot } from "../../config/root";
import { entryAt } from "../../platform/files";
import { plural } from "../../platform/text";
import { isAbandoned } from "../../state/operator";
import { liveLeases } from "../../state/store";
import { describeDebt, owedAccounts, settle } from "../../tree/setup/teardown";
import { siteOf } from "../../tree/site";
import { emptyTrash, husksIn, trashedFolders } from "../../tree/trash";
import { unmanagedTrees } from "../adopt";
import { type Candidate, judge } from "../collect";
import { recover } from "../interrupted";
import { aboutLease, type Chore } from "./chore";
import { draftChores } from "./drafts";
import { aboutDamage, choreFor, lossOf } from "./gc";
import { moveChore } from "./moved";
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

// A raw add after the gate: the later layers check it as it happens, and its tree becomes a lease the next time
// treeward looks at the repository.

import { join } from "node:path";
import type { Project } from "../config/project";
import { adoptTree, unmanagedTrees } from "../lifecycle/adopt";
import { bestEffort } from "../platform/failures";
import { entryAt, readText } from "../platform/files";
import { branchIn, branchOf } from "../platform/git/refs";
import { type Registration, registrationAt } from "../platform/git/repository";
import { askGit } from "../platform/git/run";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { withLock } from "../platform/lock";
import { recordDecision } from "../state/events";
import { spawnerKey } from "../state/holders";
import { DEFAULT_ROLE, personalOwnership } from "../state/lease";
import { APPROVAL_MS, type Approval, hasLapsed, readApprovals, writeApprovals } from "./approvals";
import { type Decision, reasonOf } from "./decision";
import type { Demand } from "./demand";
import { denial, failure } from "./demand";
import { payFor, spendGrants } from "./store";

/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 50;

/** Never fails: a tree that is not leased now stays on show as unmanaged. */
export function leaseGrantedTrees(project: Project): Promise<void> {
  return bestEffort(project, "leasing a tree made under a grant", () => adoptApproved(project));
}

async function adoptApproved(project: Project): Promise<void> {
  const open = readApprovals(project);
  const settled = new Set(open.filter(hasLapsed).map(({ id }) => id));
  const adds = open.filter(({ operation }) => operation === "git-worktree");
  // A tree that one approval has paid for must not be charged to another.
  for (const approval of [...adds.filter(({ unpaid }) => !unpaid), ...adds.filter(({ unpaid }) => unpaid)]) {
    const tree = unmanagedTrees(project).find((candidate) => wasMadeUnder(approval, candidate));
    if (!tree || (tree.lock !== undefined && !isCheckedOut(tree) && (await pendingAdd(tree.gitDir)))) continue;
    const { sessionId, rid, reason } = approval;
    const ownership = { ...personalOwnership(sessionId), holders: [spawnerKey(sessionId)] };
    await adoptTree(
      project,
      tree.path,
      { ...ownership, rid: rid ?? undefined, role: DEFAULT_ROLE, purpose: reason },
      "grant",
    );
    if (approval.unpaid) await payFor(project, approval);
    settled.add(approval.id);
  }
  if (settled.size === 0) return;
  await withLock(project, "grants", (locked) => {
    const current = readApprovals(project);
    writeApprovals(
      locked,
      current.filter(({ id }) => !settled.has(id)),
    );
  });
}

/** A tree is matched by its path, or by its branch if the path was unread. Time alone would fit a person's tree too. */
function wasMadeUnder({ path, branch, issuedAt, redeemed, withdrawnAt }: Approval, tree: Registration): boolean {
  const addedAt = entryAt(join(tree.gitDir, "commondir"))?.mtimeMs ?? 0;
  // Git's own hook sees an add only after it has begun.
  const earliest = redeemed && path && !withdrawnAt ? issuedAt - APPROVAL_MS : issuedAt - CLOCK_SLACK_MS;
  const isNamed = path === undefined ? branch !== undefined && branch === branchIn(tree.gitDir) : path === tree.path;
  return isNamed && addedAt >= earliest && addedAt <= Math.min(withdrawnAt ?? Infinity, issuedAt + APPROVAL_MS);
}

/** With `--lock` a finished add stays locked; while it runs, git would take our lock for its own and lift it. */
function isCheckedOut({ gitDir, lock }: Registration): boolean {
  return lock !== "initializing" && entryAt(join(gitDir, "ORIG_HEAD")) !== undefined;
}

/** Returns the reason to refuse, if there is one. */
export async function judgeAddUnderWay(
  state: HasState,
  demand: Demand,
  seen: { sessionId?: string; rid?: string },
): Promise<string | undefined> {
  const { sessionId = MANUAL_SESSION, rid } = seen;
  const asker = { sessionId, rids: rid ? [rid] : [], callKey: randomId(8) };
  const decision: Decision | undefined = await spendGrants([{ state, needs: [demand] }], asker, "last").then(
    (result) => ("shortfall" in result ? denial(demand, result.shortfall) : undefined),
    (error) => failure(demand.subject, error),
  );
  if (!decision) return undefined;
  recordDecision(state, decision, { sessionId });
  return reasonOf(decision);
}

/** What git's folder for a worktree tells of an add that is under way. A detached HEAD has no branch. */
export async function pendingAdd(gitDir: string) {
  const path = registrationAt(gitDir)?.path;
  if (!path || !isBeingAdded(gitDir)) return undefined;
  const head = await askGit(path, ["symbolic-ref", "--quiet", "HEAD"]);
  return { path, branch: branchOf(head) };
}

/** An add locks the tree before all else. Its reason is no guide: git translates it, and `--lock` replaces it. */
function isBeingAdded(gitDir: string): boolean {
  const [lock, lastWritten] = ["locked", "commondir"].map((name) => entryAt(join(gitDir, name)));
  if (!lock || !lastWritten || readText(join(gitDir, "locked"))?.includes("treeward")) return false;
  return lock.mtimeMs <= lastWritten.mtimeMs;
}

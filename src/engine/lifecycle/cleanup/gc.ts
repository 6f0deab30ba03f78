import type { Project } from "../../config/project";
import { listBranches, tipOf } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { withLock } from "../../platform/lock";
import { mapLimited } from "../../platform/parallel";
import type { Damage } from "../../platform/records";
import { formatDuration } from "../../platform/units";
import type { Lease } from "../../state/lease";
import { isInFlight } from "../../state/operator";
import { liveLeases } from "../../state/store";
import { type TreeState, treeStateOf } from "../../tree/tree-state";
import { deleteBranch, forgetBranch, isDisposable, keptBranches } from "../branches";
import { type Candidate, carryOut, judge, type Verdict } from "../collect";
import { whyDue } from "../policy";
import { describeRelease } from "../release";
import { aboutLease, type CleanupAction, type CleanupItem } from "./action";

export async function planGc(project: Project): Promise<CleanupAction[]> {
  const { records, damaged } = liveLeases(project).scan();
  const candidates: Candidate[] = [];
  const staying: CleanupAction[] = [];
  for (const lease of records) {
    const reason = lease.status === "active" && (whyDue(project, lease, "gc") ?? (await whyLost(project, lease)));
    if (reason) candidates.push({ lease, reason });
    else staying.push(aboutLease(lease, whyNotDue(project, lease)));
  }
  const verdicts = await judge(project, candidates);
  return [
    ...verdicts.map((verdict) => endingAction(project, verdict)),
    ...staying,
    ...damaged.map(aboutDamage),
    ...(await branchActions(project)),
  ];
}

export async function whyLost(repository: Repository, lease: Lease): Promise<string | undefined> {
  return lossOf(await treeStateOf(repository, lease));
}

export function lossOf({ state }: TreeState): string | undefined {
  if (state === "husk") return "its folder is no longer a checkout";
  return state === "missing" ? "its folder is gone" : undefined;
}

export function endingAction(project: Project, verdict: Verdict): CleanupAction {
  const { lease, reason, obstacle } = verdict;
  if (obstacle) return aboutLease(lease, `${reason}, but it ${obstacle}`);
  return {
    ...aboutLease(lease, reason),
    async perform() {
      const { released, obstacle, failure } = await carryOut(project, verdict, "gc");
      if (!released) return { outcome: failure ? "failed" : "kept", reason: failure ?? `it ${obstacle}` };
      const notes = describeRelease(released);
      if (released.owed.length === 0) return { notes };
      return { notes, outcome: "failed", reason: `the tree is gone, but this is owed: ${released.owed.join("; ")}` };
    },
  };
}

export function aboutDamage({ file, error }: Damage): CleanupItem {
  return { kind: "record", name: file, reason: error.message, path: file };
}

/** Kept branches that have since been merged go; the record of one that someone deleted is dropped. */
export async function branchActions(project: Project): Promise<CleanupAction[]> {
  const kept = keptBranches(project).all();
  const refs = kept.length > 0 ? await listBranches(project) : [];
  return mapLimited(kept, async (record): Promise<CleanupAction> => {
    const { branch, leaseId } = record;
    const facts = { kind: "branch", name: branch, leaseId } as const;
    const tip = tipOf(refs, branch);
    if (!tip) {
      return { ...facts, reason: "it was deleted by hand", perform: async () => void forgetBranch(project, branch) };
    }
    if (!(await isDisposable(project, refs, record))) return { ...facts, reason: "it awaits merge" };
    return {
      ...facts,
      reason: `it was merged, at ${tip.slice(0, 10)}`,
      async perform() {
        const deleted = await withLock(project, "leases", () => deleteBranch(project, branch, tip));
        return deleted ? undefined : { outcome: "kept", reason: "it is checked out, or has just moved" };
      },
    };
  });
}

function whyNotDue(project: Project, lease: Lease): string {
  if (lease.status === "active") return `it has ${formatDuration(Date.parse(lease.expiresAt) - Date.now())} left`;
  return isInFlight(project, lease) ? `it is ${lease.status}` : `it was interrupted while ${lease.status}; run prune`;
}

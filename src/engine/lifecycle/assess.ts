// How a lease stands: whether it should end, who is in it, and so whether it has leaked. `list`, `doctor`, the board
// and every clean-up ask here, so that they cannot disagree.

import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { type Occupant, occupantFinder } from "../platform/occupants";
import { mapLimited } from "../platform/parallel";
import { livenessOf } from "../platform/process";
import { trace } from "../platform/trace";
import { formatDuration, isPast } from "../platform/units";
import { type Lease, label, type Obstacle } from "../state/lease";
import { isAbandoned } from "../state/store";
import { hasResources } from "../tree/setup/teardown";
import { type TreeState, treeStateOf } from "../tree/tree-state";

const PERSONAL_IDLE_MS = 7 * 86_400_000;
/** A client starts a sub-agent within moments of asking for its tree, or of the message that renewed it. */
const START_GRACE_MS = 120_000;

/** "gc" is a person's command; a "sweep" runs unasked, and so is gentler with a person's trees. */
type Trigger = "gc" | "sweep";

export interface Assessment {
  lease: Lease;
  folder: TreeState;
  /** These three say in words why it should be gone: a killed treeward, a tree that is no more, or its time. */
  interruption: string | undefined;
  loss: string | undefined;
  due: string | undefined;
  /** Who works in it. */
  busy: string[];
  /** It should be gone. One that is merely due has not leaked while someone works in it. */
  leaked: boolean;
}

/** Starts no process and needs no configuration. Assess every lease before inspecting any, which runs git in it. */
export async function assess(repository: Repository, lease: Lease, trigger?: Trigger, occupantsOf = occupantFinder()) {
  const folder = await treeStateOf(repository, lease);
  const interruption = isAbandoned(repository, lease) ? `it was interrupted while ${lease.status}` : undefined;
  const [loss, due] = lease.status === "active" ? [lossOf(folder), whyDue(repository, lease, trigger ?? "gc")] : [];
  const busy = whoWorksIn({ ...lease, path: folder.path }, occupantsOf);
  const leaked = Boolean(interruption || loss || (due && busy.length === 0));
  trace?.(
    `lease ${label(lease)}: ${interruption ?? loss ?? due ?? "in its time"}; in use by ${busy.join(", ") || "nobody"}`,
  );
  return { lease, folder, interruption, loss, due, busy, leaked } satisfies Assessment;
}

/** With one look at the machine's processes. */
export function assessAll(repository: Repository, leases: Lease[], trigger?: Trigger): Promise<Assessment[]> {
  const occupantsOf = occupantFinder();
  return mapLimited(leases, (lease) => assess(repository, lease, trigger, occupantsOf));
}

/** The command that clears a leak. */
export function remedyFor({ lease, interruption, loss }: Assessment, obstacle: Obstacle | undefined): string {
  if (interruption || loss) return "treeward worktree prune";
  if (obstacle) return `treeward worktree release ${lease.leaseId} --force`;
  // What an automatic release has failed on, gc would fail on too.
  return lease.kept && lease.keptCode === "FAILED"
    ? `treeward worktree release ${lease.leaseId}`
    : "treeward worktree gc";
}

export function inUseBy(workers: string[]): Obstacle {
  return { code: "IN_USE", text: `is in use by ${workers.join(", ")}` };
}

export function lossOf({ state }: TreeState): string | undefined {
  if (state === "husk") return "its folder is no longer a checkout";
  return state === "missing" ? "its folder is gone" : undefined;
}

export function whyDue(state: HasState, lease: Lease, trigger: Trigger): string | undefined {
  if (lease.due) return lease.due;
  const expired = isPast(lease.expiresAt) ? "it expired" : undefined;
  if (lease.tenure === "agent")
    return lease.owner && livenessOf(lease.owner) === "dead" ? "its owner is dead" : expired;
  if (trigger === "gc") return expired;
  const isForgotten = expired && idleMs(lease) >= PERSONAL_IDLE_MS && !hasResources(state, lease.leaseId);
  return isForgotten ? `it was idle for ${formatDuration(idleMs(lease))}` : undefined;
}

/** Since when an agent's tree has had nobody in it, as far as we know. Such a tree may go early to make room. */
export function unusedSince(lease: Lease): string | undefined {
  const { tenure, idleSince, hookName, working, createdAt } = lease;
  if (tenure !== "agent" || working.length > 0) return undefined;
  const neverStarted = hookName !== null && idleMs(lease) > START_GRACE_MS;
  return idleSince ?? (neverStarted ? createdAt : undefined);
}

/** Who is working in the tree, in words. */
export function whoWorksIn(lease: Lease, occupantsOf: (folder: string) => Occupant[]): string[] {
  return [...(hasWorkingAgent(lease) ? lease.working : []), ...occupantsOf(lease.path).map(describeOccupant)];
}

export function hasWorkingAgent(lease: Lease): boolean {
  if (lease.working.length === 0) return false;
  const liveness = lease.owner ? livenessOf(lease.owner) : "unknown";
  // An owner we cannot see gets the benefit of the doubt, but not for ever.
  return liveness === "alive" || (liveness === "unknown" && idleMs(lease) < PERSONAL_IDLE_MS);
}

function describeOccupant({ pid, name }: Occupant): string {
  return `${name} (pid ${pid})`;
}

function idleMs({ expiresAt, ttlMs }: Lease): number {
  return Date.now() - (Date.parse(expiresAt) - ttlMs);
}

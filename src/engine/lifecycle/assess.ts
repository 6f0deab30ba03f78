// How a lease stands: whether it should end, who is in it, and so whether it has leaked. `list`, `doctor`, the board
// and every clean-up ask here, so that they cannot disagree.

import { dirname } from "node:path";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { type CommandLine, treeward } from "../platform/next-action";
import type { OccupantFinder } from "../platform/occupants";
import { describeOccupant, occupantFinder } from "../platform/occupants";
import { mapLimited } from "../platform/parallel";
import { livenessOf, seesProcessesOf } from "../platform/process";
import { trace } from "../platform/trace";
import { formatDuration, isPast } from "../platform/units";
import { type Lease, label, type Obstacle } from "../state/lease";
import { isAbandoned } from "../state/store";
import { hasResources, hasTeardown } from "../tree/setup/teardown";
import { type TreeState, treeStateOf } from "../tree/tree-state";
import { activityIn, idleMs, PERSONAL_IDLE_MS, workersIn } from "./activity";

/** A client starts a sub-agent within moments of asking for its tree, or of the message that renewed it. */
const START_GRACE_MS = 120_000;

/** "gc" is a person's command; a "sweep" runs unasked, and so is gentler with a person's trees. */
type Trigger = "gc" | "sweep";

export interface Assessment {
  lease: Lease;
  folder: TreeState;
  /** These three say in words why it may end: treeward was killed, its tree is gone, or its time is up. */
  interruption: string | undefined;
  loss: string | undefined;
  due: string | undefined;
  /** Who works in it. */
  busy: string[];
  /** What this process cannot see of it, in words that follow "it". Such a lease is kept. */
  unseen: string | undefined;
  /** It should be gone. One that is merely due has not leaked while someone may be working in it. */
  leaked: boolean;
}

/** Needs no git and no configuration. Assess every lease before inspecting any, which runs git in it. */
export async function assess(repository: Repository, lease: Lease, trigger?: Trigger, occupantsOf = occupantFinder()) {
  const folder = await treeStateOf(repository, lease);
  const interruption = isAbandoned(repository, lease) ? `it was interrupted while ${lease.status}` : undefined;
  const [loss, due] = lease.status === "active" ? [lossOf(folder), whyDue(repository, lease, trigger ?? "gc")] : [];
  const busy = whoWorksIn(repository, { ...lease, path: folder.path }, occupantsOf);
  const unseen = loss ? undefined : whatIsUnseen(lease, folder, occupantsOf);
  // A person's tree is theirs to leave idle. `gc` takes it once it has expired only because a person runs `gc`.
  const isOverdue = due && (lease.tenure === "agent" || lease.due || idleMs(lease) >= PERSONAL_IDLE_MS);
  const leaked =
    folder.state !== "unseen" && Boolean(interruption || loss || (isOverdue && !unseen && busy.length === 0));
  const assessment: Assessment = { lease, folder, interruption, loss, due, busy, unseen, leaked };
  trace?.(`lease ${label(lease)}: ${JSON.stringify({ ...assessment, lease: undefined, folder: folder.state })}`);
  return assessment;
}

function whatIsUnseen(lease: Lease, { state, path }: TreeState, occupantsOf: OccupantFinder): string | undefined {
  const { owner, madeBy, due, createdAt } = lease;
  if (state === "unseen") return unseenRoot(path);
  // Prefer the owner to the process that made the lease, which may have run in a sandbox that is long gone.
  const seesProcesses = seesProcessesOf(owner?.started ? owner : madeBy, Date.parse(createdAt));
  if (!seesProcesses || !occupantsOf(path) || isAnotherUsers(path))
    return "may be in use by processes that cannot be seen from here";
  // An owner that cannot be seen gets the benefit of the doubt, but not for ever.
  const mayLive = owner && !due && livenessOf(owner) === "unknown" && idleMs(lease) < PERSONAL_IDLE_MS;
  return mayLive ? `has an owner that cannot be seen from here (pid ${owner.pid})` : undefined;
}

export function unseenRoot(path: string): string {
  return `is in ${dirname(path)}, which cannot be seen from here`;
}

/** Only root may see where another user's processes stand. */
function isAnotherUsers(path: string): boolean {
  const user = process.getuid?.();
  return Boolean(user) && (entryAt(path)?.uid ?? user) !== user;
}

/** With one look at the machine's processes. */
export function assessAll(repository: Repository, leases: Lease[], trigger?: Trigger): Promise<Assessment[]> {
  const occupantsOf = occupantFinder();
  return mapLimited(leases, (lease) => assess(repository, lease, trigger, occupantsOf));
}

/** The command that clears a leak. */
export function remedyFor({ lease, interruption, loss }: Assessment, obstacle: Obstacle | undefined): CommandLine {
  if (interruption || loss) return treeward("prune");
  if (obstacle) return treeward("release", lease, "--force");
  // What an automatic release has failed on, gc would fail on too.
  return lease.kept && lease.keptCode === "FAILED" ? treeward("release", lease) : treeward("gc");
}

/** What keeps a lease, as far as can be told without a look into its tree. */
export function obstacleIn({ busy, unseen }: Assessment): Obstacle | undefined {
  if (busy.length > 0) return inUseBy(busy);
  return unseen ? { code: "UNSEEN", text: unseen } : undefined;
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
  // A call that waits for approval has already passed the gate, so the gate could not restore its tree.
  const expired = isPast(lease.expiresAt) && activityIn(state, lease)?.status !== "waiting" ? "it expired" : undefined;
  if (lease.tenure === "agent") {
    if (lease.owner && livenessOf(lease.owner) === "dead") return "its owner is dead";
    return expired && !awaitsResume(state, lease) ? expired : undefined;
  }
  if (trigger === "gc") return expired;
  const isForgotten = expired && idleMs(lease) >= PERSONAL_IDLE_MS && !hasResources(state, lease.leaseId);
  return isForgotten ? `it was idle for ${formatDuration(idleMs(lease))}` : undefined;
}

/** Its session can still resume its agent. A restore would give the tree back then, but not what a teardown destroyed. */
export function awaitsResume(state: HasState, { tenure, owner, due, leaseId }: Lease): boolean {
  return tenure === "agent" && !due && owner !== null && livenessOf(owner) === "alive" && hasTeardown(state, leaseId);
}

/** Since when an agent's tree has had nobody in it, as far as we know. Such a tree may go early to make room. */
export function unusedSince(lease: Lease): string | undefined {
  const { tenure, idleSince, hookName, working, createdAt } = lease;
  if (tenure !== "agent" || working.length > 0) return undefined;
  const neverStarted = hookName !== null && idleMs(lease) > START_GRACE_MS;
  return idleSince ?? (neverStarted ? createdAt : undefined);
}

/** Who is working in the tree, in words. */
export function whoWorksIn(state: HasState, lease: Lease, occupantsOf: OccupantFinder): string[] {
  return [...workersIn(state, lease), ...(occupantsOf(lease.path) ?? []).map(describeOccupant)];
}

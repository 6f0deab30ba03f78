// Making room for a new lease when all `max_active` places are taken.

import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { treeward } from "../platform/next-action";
import { type Lease, titleOf } from "../state/lease";
import { isInFlight, liveLeases } from "../state/store";
import type { Assessment } from "./assess";
import { assessAll, awaitsResume, unusedSince } from "./assess";
import { performCleanup } from "./cleanup/action";
import type { Collectable } from "./collect";
import { candidatesAmong, collect } from "./collect";
import { recoveryActions } from "./recovery";

const MOST_LISTED = 40;

/** Frees one of the `max_active` places, or throws with the list of what holds them. */
export async function makeRoom(project: Project): Promise<void> {
  const leases = liveLeases(project);
  const repairs = await performCleanup(recoveryActions(project), { dryRun: false });
  if (repairs.some(({ outcome }) => outcome === "done")) return;
  const obstacles = new Map<string, string | undefined>();
  for (const candidate of candidatesForRoom(project, await assessAll(project, leases.all(), "sweep"))) {
    const [result] = await collect(project, [candidate]);
    if (result?.released) return;
    obstacles.set(candidate.lease.leaseId, result?.obstacle?.text ?? result?.failure);
  }
  const live = leases.all();
  if (live.length < project.config.maxActive) return;
  if (live.some((lease) => lease.status === "releasing" && isInFlight(project, lease))) return Bun.sleep(50);

  const rows = live.slice(0, MOST_LISTED).map((lease) => {
    const { leaseId, path } = lease;
    const why = obstacles.get(leaseId) ?? whyNoCandidate(project, lease);
    return `  ${leaseId}  ${titleOf(lease)}  ${path}  ${why}`;
  });
  const heading = `All ${project.config.maxActive} leases (worktree.max_active) are taken. Nothing was made.`;
  throw new TreewardError("MAX_ACTIVE", [heading, ...rows].join("\n"), [treeward("list"), treeward("gc")]);
}

function whyNoCandidate(project: Project, lease: Lease): string {
  if (lease.tenure === "person") return "is a person's";
  return unusedSince(lease) && awaitsResume(project, lease)
    ? "has resources, and its session may resume it"
    : "is not idle";
}

/** Those that are due anyway, then those idle the longest. */
function candidatesForRoom(project: Project, leases: Assessment[]): Collectable[] {
  const isUnused = (lease: Lease) =>
    lease.status === "active" && unusedSince(lease) !== undefined && !awaitsResume(project, lease);
  const rankOf = ({ lease, due, loss }: Collectable) => (due || loss ? "" : (unusedSince(lease) ?? ""));
  return candidatesAmong(
    leases,
    ({ lease, due, loss }) => due ?? loss ?? (isUnused(lease) ? "its place was needed" : undefined),
  ).sort((a, b) => rankOf(a).localeCompare(rankOf(b)));
}

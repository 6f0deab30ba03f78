import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import type { Lease } from "../state/lease";
import { isInFlight } from "../state/operator";
import { liveLeases } from "../state/store";
import { performCleanup } from "./cleanup/action";
import { whyLost } from "./cleanup/gc";
import { recoveryActions } from "./cleanup/prune";
import { type Candidate, collect } from "./collect";
import { spareSince, whyDue } from "./policy";

const MOST_LISTED = 40;

/** Frees one of the `max_active` places, or throws with the list of what holds them. */
export async function makeRoom(project: Project): Promise<void> {
  const leases = liveLeases(project);
  const repairs = await performCleanup(recoveryActions(project), { dryRun: false });
  if (repairs.some(({ outcome }) => outcome === "done")) return;
  const obstacles = new Map<string, string | undefined>();
  for (const candidate of await candidatesAmong(project, leases.all())) {
    const [result] = await collect(project, [candidate], "autoRelease");
    if (result?.released) return;
    obstacles.set(candidate.lease.leaseId, result?.obstacle ?? result?.failure);
  }
  const live = leases.all();
  if (live.length < project.config.maxActive) return;
  if (live.some((lease) => lease.status === "releasing" && isInFlight(project, lease))) return Bun.sleep(50);

  const rows = live.slice(0, MOST_LISTED).map(({ leaseId, rid, path, tenure }) => {
    const why = obstacles.get(leaseId) ?? (tenure === "person" ? "is a person's" : "is not idle");
    return `  ${leaseId}  ${rid}  ${path}  ${why}`;
  });
  const heading = `All ${project.config.maxActive} leases (worktree.max_active) are taken. Nothing was made.`;
  throw new TreewardError("MAX_ACTIVE", [heading, ...rows].join("\n"), [
    "treeward worktree list",
    "treeward worktree gc",
  ]);
}

/** Those that are due anyway, then those idle the longest. */
async function candidatesAmong(project: Project, live: Lease[]): Promise<Candidate[]> {
  const ranked: (Candidate & { rank: string })[] = [];
  for (const lease of live.filter(({ status }) => status === "active")) {
    const due = whyDue(project, lease, "sweep") ?? (await whyLost(project, lease));
    const rank = due ? "" : spareSince(lease);
    if (rank !== undefined) ranked.push({ lease, reason: due ?? "its place was needed", rank });
  }
  return ranked.sort((a, b) => a.rank.localeCompare(b.rank));
}

// Ends leases that nobody asked to end: first a plan that changes nothing, then the removals.

import type { Project } from "../config/project";
import { explain } from "../platform/errors";
import { registrations } from "../platform/git/worktrees";
import { occupantFinder } from "../platform/occupants";
import { mapLimited } from "../platform/parallel";
import { recordLeaseEvent } from "../state/events";
import type { Lease } from "../state/lease";
import { updateLease } from "../state/store";
import { survey } from "../tree/survey";
import { treeStateOf } from "../tree/tree-state";
import { hasWorkingAgent, whoWorksIn } from "./policy";
import { Refusal, refusal } from "./refusal";
import { type Released, releaseLease } from "./release";

export interface Candidate {
  lease: Lease;
  /** Why it should end. */
  reason: string;
}

export interface Verdict extends Candidate {
  /** Why it stays all the same. */
  obstacle?: string;
  busy?: boolean;
}

export type Collected = Verdict & { released?: Released; failure?: string };

export async function judge(project: Project, candidates: Candidate[]): Promise<Verdict[]> {
  const occupantsOf = occupantFinder();
  // Before any inspection starts git in these trees.
  const workers = new Map<Lease, string[]>();
  for (const { lease } of candidates) workers.set(lease, await whoWorksAtSite(project, lease, occupantsOf));
  const known = candidates.length > 0 ? registrations(project) : [];
  return mapLimited(candidates, async (candidate): Promise<Verdict> => {
    const { lease } = candidate;
    const busy = workers.get(lease) ?? [];
    if (busy.length > 0) return { ...candidate, obstacle: `is in use by ${busy.join(", ")}`, busy: true };
    // Another process may be removing it. The release looks again, and reports what it cannot read.
    const found = await survey(project, lease, known).catch(() => undefined);
    return { ...candidate, obstacle: found && refusal(lease, found)?.reason };
  });
}

export async function carryOut(project: Project, verdict: Verdict, kind: "gc" | "autoRelease"): Promise<Collected> {
  const { lease, reason, obstacle } = verdict;
  if (obstacle) return keep(project, verdict, kind, obstacle);
  const confirm = (current: Lease) => {
    if (hasSameClaim(current, lease) && !hasWorkingAgent(current)) return;
    throw new Refusal("NOT_REMOVABLE", current, "came back into use");
  };
  try {
    // The teardowns of other leases may have taken minutes since the verdict.
    const busy = await whoWorksAtSite(project, lease, occupantFinder());
    if (busy.length > 0) return keep(project, { ...verdict, busy: true }, kind, `is in use by ${busy.join(", ")}`);
    return { ...verdict, released: await releaseLease(project, lease, { kind, reason, confirm }) };
  } catch (error) {
    if (error instanceof Refusal) return keep(project, verdict, kind, error.reason);
    const { code, message } = explain(error);
    if (code === "LEASE_NOT_FOUND" || code === "LEASE_IN_FLIGHT") {
      return { ...verdict, obstacle: "is being ended by another process" };
    }
    if (kind === "autoRelease") recordLeaseEvent(project, lease, "autoRelease-failed", message);
    await noteKept(project, lease, `could not be released: ${message}`);
    return { ...verdict, failure: message };
  }
}

export async function collect(project: Project, candidates: Candidate[], kind: "gc" | "autoRelease") {
  const results: Collected[] = [];
  // One at a time: teardown commands may not expect company.
  for (const verdict of await judge(project, candidates)) results.push(await carryOut(project, verdict, kind));
  return results;
}

async function whoWorksAtSite(project: Project, lease: Lease, occupantsOf: ReturnType<typeof occupantFinder>) {
  const { path } = await treeStateOf(project, lease);
  return whoWorksIn({ ...lease, path }, occupantsOf);
}

/** A renewal changes the expiry; a resumed session may change only the rest. */
function hasSameClaim(current: Lease, judged: Lease): boolean {
  const claimOf = ({ expiresAt, owner, due, idleSince }: Lease) => [expiresAt, owner, due === null, idleSince];
  return Bun.deepEquals(claimOf(current), claimOf(judged));
}

/** Every sweep meets the same kept tree again, so only a change of reason is an event. */
async function keep(project: Project, verdict: Verdict, kind: string, obstacle: string): Promise<Collected> {
  const isNews = await noteKept(project, verdict.lease, obstacle);
  if (isNews && kind === "autoRelease") recordLeaseEvent(project, verdict.lease, "autoRelease-skipped", obstacle);
  return { ...verdict, obstacle };
}

async function noteKept(project: Project, { leaseId, expiresAt }: Lease, kept: string): Promise<boolean> {
  let isNews = false;
  await updateLease(project, leaseId, (current) => {
    isNews = current.kept !== kept && current.expiresAt === expiresAt;
    return isNews ? { kept } : {};
  }).catch(() => {});
  return isNews;
}

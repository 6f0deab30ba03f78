// The first step of a landing: which commit each lease offers. Whatever it gains afterwards is not part of the landing.

import type { Project } from "../config/project";
import { tipOfEnded } from "../lifecycle/branches";
import { Lineage } from "../lineage/borrowed";
import { intakesOf } from "../lineage/intakes";
import type { Submission } from "../lineage/landings";
import { submissionOf } from "../lineage/landings";
import { distancesOf, isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { headIn, tipOf } from "../platform/git/refs";
import type { HasState } from "../platform/layout";
import { treeward } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { endedLeases } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranch } from "../state/kept-branches";
import type { EndedLease, Lease, Named } from "../state/lease";
import { isEnded, label, lastBranchOf } from "../state/lease";
import { liveLeases, requireActive } from "../state/store";
import { survey } from "../tree/inspect";
import type { CommitOptions } from "./commit-work";
import { commitWork } from "./commit-work";
import type { Source } from "./ready";
import { everythingReady } from "./ready";
import type { Failure } from "./setback";
import { asSetback, heldBackBy, Setback, withdrawn } from "./setback";
import { stackedAbove } from "./stacks";

export interface SubmitOptions extends Pick<CommitOptions, "message" | "dryRun"> {
  /** For "all": the outcome of each lease's dispatch, if that has not succeeded. */
  unfinished?: Map<string, string>;
}

export interface Submitted {
  submissions: Submission[];
  failures: Failure[];
  /** What `--all` left alone. `reason` continues a sentence that starts with "it". */
  skipped: { lease: Named; reason: string }[];
  warnings: string[];
}

export async function submit(
  project: Project,
  refs: Ref[],
  wanted: Source[] | "all",
  options: SubmitOptions,
): Promise<Submitted> {
  const { sources, skipped } =
    wanted === "all" ? await everythingReady(project, refs, options.unfinished) : { sources: wanted, skipped: [] };
  const warnings: string[] = [];
  const refused = new Map<Failure["lease"], Failure>();
  const submitOne = async (source: Source) =>
    isKeptBranch(source) || isEnded(source)
      ? ofEnded(project, refs, source)
      : ofLive(project, refs, source, { ...options, warn: (line) => warnings.push(line) });
  const attempt = (lease: Source) =>
    submitOne(lease).catch((error) => void refused.set(lease, { lease, error: asSetback(error) }));
  // Commits go one at a time, since their hooks may not expect to run in parallel.
  const limit = options.message === undefined ? undefined : 1;
  const results = await mapLimited(sources, attempt, limit);
  const distinct = new Map(results.flatMap((one) => (one ? [[`${one.leaseId} ${one.branch}`, one] as const] : [])));
  const all = [...distinct.values()];
  const offered = wanted === "all" ? await withCommits(project, refs, all) : all;
  const heldBack = refused.size > 0 ? stackedAbove(project, refs, offered, [...refused.keys()]) : [];
  for (const [upper, lower] of heldBack) refused.set(upper, heldBackBy(refused.get(lower) as Failure, upper));
  const submissions = offered.filter((one) => !refused.has(one));
  warnings.push(...submissions.flatMap((one) => aboutRescue(project, one)));
  return { submissions, failures: [...refused.values()], skipped, warnings };
}

async function withCommits(project: Project, refs: Ref[], submissions: Submission[]): Promise<Submission[]> {
  const lineage = new Lineage(project, refs);
  const distances = await distancesOf(
    project.mainDir,
    await mapLimited(submissions, (one) => lineage.spanOf(one, one.tip)),
  );
  return submissions.filter((_, at) => distances[at]?.ahead);
}

async function ofLive(project: Project, refs: Ref[], lease: Lease, options: CommitOptions): Promise<Submission> {
  const found = await survey(project, requireActive(project, lease));
  const { tip, added } = await commitWork(project, lease, found, options);
  const tookIn = await intakesOf(project, refs, { ...lease, gitDir: found.folder.gitDir });
  return { ...submissionOf(lease, tip, found.holdings.branch), tookIn, added };
}

/** Those that have been discarded, reset or rewritten since they were offered. */
export async function withdrawnAmong(project: Project, refs: Ref[], submissions: Submission[]): Promise<Failure[]> {
  const failures = await mapLimited(submissions, async (lease): Promise<Failure[]> => {
    const { leaseId, branch, tip, wasLive } = lease;
    const live = liveLeases(project).get(leaseId);
    const isKept = branch !== null && keptBranch(project, branch)?.leaseId === leaseId;
    const isGone = wasLive ? live?.status !== "active" && !isKept : lease.ownsBranch && !live && !isKept;
    if (isGone) return [{ lease, error: withdrawn("was discarded or ended", true) }];
    const now = tipOf(refs, branch) ?? (wasLive && live?.gitDir ? (await headIn(live.gitDir)).tip : tip);
    return now && (await isContained(project.mainDir, tip, [now]))
      ? []
      : [{ lease, error: withdrawn("was reset or rewritten", false) }];
  });
  return failures.flat();
}

function ofEnded(state: HasState, refs: Ref[], source: EndedLease | KeptBranch): Submission {
  const [tip, branch] = isKeptBranch(source)
    ? [tipOf(refs, source.branch), source.branch]
    : [tipOfEnded(state, refs, source), lastBranchOf(source)];
  if (tip) return submissionOf(source, tip, branch);
  const restore = treeward("restore", source);
  throw new Setback("LEASE_NOT_FOUND", "It has ended, and its branch has been merged or deleted.", [restore]);
}

function aboutRescue(state: HasState, submission: Submission): string[] {
  const rescued = submission.wasLive ? [] : (endedLeases(state).get(submission.leaseId)?.ending.rescued ?? []);
  if (rescued.length === 0) return [];
  return [`Only the commits of ${label(submission)} are landed. Its rescue also holds ${rescued.join("; ")}.`];
}

// The first step of a landing: which commit each lease offers. Whatever it gains afterwards is not part of the landing.

import { join } from "node:path";
import type { Project } from "../config/project";
import { type Uncommitted, uncommittedIn } from "../history/uncommitted";
import { hasLiveSession, hasWorkingAgent } from "../lifecycle/assess";
import { tipOfEnded } from "../lifecycle/branches";
import type { Submission } from "../lineage/landings";
import { spanOf } from "../lineage/target";
import { throwawayCommit } from "../lineage/throwaway";
import { requireWritable } from "../platform/access";
import { explain } from "../platform/errors";
import { distancesOf } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { listBranches, tipOf } from "../platform/git/refs";
import { git } from "../platform/git/run";
import type { HasState } from "../platform/layout";
import { type CommandLine, treeward } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { endedLeases } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranches } from "../state/kept-branches";
import type { EndedLease, Lease, Named } from "../state/lease";
import { isEnded, label, lastBranchOf } from "../state/lease";
import { liveLeases, requireActive } from "../state/store";
import type { Work } from "../tree/holdings";
import { describeWork } from "../tree/holdings";
import { survey, type Tree } from "../tree/inspect";
import { CHECK_ROLE } from "./check";
import type { Failure } from "./setback";
import { heldBackBy, Setback } from "./setback";
import { stackedAbove } from "./stacks";

export type Source = Lease | KeptBranch;

/** The kinds of work that a commit can take. */
const COMMITTABLE: Work["kind"][] = ["edited", "staged", "untracked"];

export interface SubmitOptions {
  /** Commits uncommitted work, which is otherwise refused. */
  message?: string;
  dryRun?: boolean;
}

export interface Submitted {
  submissions: Submission[];
  failures: Failure[];
  /** What `--all` left alone. `reason` continues a sentence that starts with "it". */
  skipped: { lease: Named; reason: string }[];
  warnings: string[];
}

/** "all" means the live leases and kept branches that have something to bring, and no agent at work. */
export async function submit(project: Project, wanted: Source[] | "all", options: SubmitOptions): Promise<Submitted> {
  let listing: Promise<Ref[]> | undefined;
  const refs = () => (listing ??= listBranches(project));
  const { sources, skipped } =
    wanted === "all" ? everythingReady(project, await refs()) : { sources: wanted, skipped: [] };
  const refused = new Map<Failure["lease"], Failure>();
  const submitOne = async (source: Source) =>
    isKeptBranch(source) || isEnded(source) ? ofEnded(project, await refs(), source) : ofLive(project, source, options);
  const attempt = (lease: Source) =>
    submitOne(lease).catch((error) => void refused.set(lease, { lease, error: explain(error) }));
  // Commits go one at a time, since their hooks may not expect to run in parallel.
  const limit = options.message === undefined ? undefined : 1;
  const results = await mapLimited(sources, attempt, limit);
  const distinct = new Map(results.flatMap((one) => (one ? [[`${one.leaseId} ${one.branch}`, one] as const] : [])));
  const all = [...distinct.values()];
  const offered = wanted === "all" ? await withCommits(project, await refs(), all) : all;
  const heldBack = refused.size > 0 ? stackedAbove(project, await refs(), offered, [...refused.keys()]) : [];
  for (const [upper, lower] of heldBack) refused.set(upper, heldBackBy(refused.get(lower) as Failure, upper));
  const submissions = offered.filter((one) => !refused.has(one));
  const warnings = submissions.flatMap((one) => aboutRescue(project, one));
  return { submissions, failures: [...refused.values()], skipped, warnings };
}

/** The oldest first. */
function everythingReady(state: Project, refs: Ref[]): { sources: Source[] } & Pick<Submitted, "skipped"> {
  const live = liveLeases(state).where(({ status, role }) => status === "active" && role !== CHECK_ROLE);
  const kept = keptBranches(state).where(({ branch }) => !live.some((lease) => lease.branch === branch));
  const whyNot = (source: Source) => {
    if (!isKeptBranch(source))
      return hasWorkingAgent(source) || hasLiveSession(source) ? "has an agent at work" : undefined;
    const ended = source.isSideBranch ? endedLeases(state).get(source.leaseId) : undefined;
    const isAside = source.isSideBranch && !(ended && lastBranchOf(ended) === source.branch);
    return isAside ? `made ${source.branch} on the side, which lands only by name` : undefined;
  };
  const since = (source: Source) => (isKeptBranch(source) ? source.keptAt : source.createdAt);
  const all = [...live, ...kept].sort((a, b) => since(a).localeCompare(since(b)));
  const reasons = new Map(all.map((source) => [source, whyNot(source)]));
  const { ready = [], passed = [] } = Object.groupBy(all, (source) => (reasons.get(source) ? "passed" : "ready"));
  for (const [upper, lower] of stackedAbove(state, refs, ready, passed))
    reasons.set(upper, `is stacked on ${label(lower)}, which was passed over`);
  return {
    sources: all.filter((source) => !reasons.get(source)),
    skipped: [...reasons].flatMap(([lease, reason]) => (reason ? { lease, reason } : [])),
  };
}

async function withCommits(project: Project, refs: Ref[], submissions: Submission[]): Promise<Submission[]> {
  const spans = submissions.map((one) => spanOf(project, refs, one, one.tip));
  const distances = await distancesOf(project.mainDir, spans);
  return submissions.filter((_, at) => distances[at]?.ahead);
}

function submissionOf(source: Source, tip: string, branch: string | null): Submission {
  const { leaseId, rid, name, purpose, hookName, baseRef, baseCommit, target, builtOn } = source;
  const ownsBranch = isKeptBranch(source) ? !source.isSideBranch : source.ownsBranch && branch === source.branch;
  const wasLive = !isKeptBranch(source) && !isEnded(source);
  const start = { baseRef, baseCommit, target, builtOn };
  return { leaseId, rid, name, purpose, hookName, tip, branch, ownsBranch, wasLive, ...start };
}

function ofEnded(state: HasState, refs: Ref[], source: EndedLease | KeptBranch): Submission {
  const [tip, branch] = isKeptBranch(source)
    ? [tipOf(refs, source.branch), source.branch]
    : [tipOfEnded(state, refs, source), lastBranchOf(source)];
  if (tip) return submissionOf(source, tip, branch);
  const restore = treeward("restore", source);
  throw new Setback("LEASE_NOT_FOUND", "It has ended, and its branch has been merged or deleted.", [restore]);
}

async function ofLive(project: Project, lease: Lease, { message, dryRun }: SubmitOptions): Promise<Submission> {
  const { holdings, folder } = await survey(project, requireActive(project, lease));
  const { tip, branch } = holdings;
  const work = holdings.work.filter(({ kind }) => kind !== "commits");
  const uncommitted = folder.state === "tree" ? uncommittedIn(folder, { ...holdings, work }) : undefined;
  const refuse = (nextActions: CommandLine[], retryWith?: string[]) => {
    const paths = [...new Set(work.flatMap((one) => one.paths))];
    return new Setback("HOLDS_WORK", `It holds uncommitted work: ${describeWork(work)}.`, nextActions, {
      paths,
      retryWith,
    });
  };
  const status = treeward("status", lease);
  if (work.some(({ kind }) => !COMMITTABLE.includes(kind)) || uncommitted?.nestedRepositories.length)
    throw refuse([status]);
  if (!tip) throw new Setback("LEASE_NOT_FOUND", "Its tree has no commit checked out.", [status]);
  if (!uncommitted || folder.state !== "tree") return submissionOf(lease, tip, branch);
  if (message === undefined) throw refuse([], ["-m", lease.purpose || `Finish ${lease.rid}`]);
  const committed = dryRun ? pretendToCommit(project, uncommitted, tip) : commitWork(folder, uncommitted, message);
  return submissionOf(lease, await committed, branch);
}

/** An ordinary commit, with the user's hooks and signature. `git add --all` would also take what setup left in the tree. */
async function commitWork({ path: tree, gitDir }: Tree, { files }: Uncommitted, message: string): Promise<string> {
  requireWritable(gitDir);
  const input = files.map(({ path }) => `${path}\0`).join("");
  await git(tree, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  await git(tree, ["commit", "--quiet", "--allow-empty", "--file=-"], { input: message });
  return (await git(tree, ["rev-parse", "HEAD"])).trim();
}

async function pretendToCommit(
  { mainDir, commonDir }: Project,
  uncommitted: Uncommitted,
  tip: string,
): Promise<string> {
  const tree = await uncommitted.writeTree(tip, { GIT_OBJECT_DIRECTORY: join(commonDir, "objects") });
  return throwawayCommit(mainDir, tree, [tip]);
}

function aboutRescue(state: HasState, submission: Submission): string[] {
  const rescued = submission.wasLive ? [] : (endedLeases(state).get(submission.leaseId)?.ending.rescued ?? []);
  if (rescued.length === 0) return [];
  return [`Only the commits of ${label(submission)} are landed. Its rescue also holds ${rescued.join("; ")}.`];
}

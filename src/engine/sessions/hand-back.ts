// What a parent is told when its sub-agent finishes: where the work is, how large, what it conflicts with, and how to
// see and land it.

import { type Project, projectDespiteErrors } from "../config/project";
import { candidateOf } from "../landing/review/candidates";
import { describeConflicts, type Outlook, Review } from "../landing/review/review";
import { bestEffort } from "../platform/failures";
import { listBranches } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { describeSize } from "../platform/git/tree-diff";
import type { CommandLine } from "../platform/next-action";
import { treeward } from "../platform/next-action";
import { plural, printable, someOf } from "../platform/text";
import { endedNamed } from "../state/ended";
import { holderKey } from "../state/holders";
import { type Lease, label } from "../state/lease";
import { spellIn } from "../state/names";
import { replaceNoticeAbout } from "../state/notices";
import { leasesHeldBy } from "../state/store";

const MOST_LINE_LENGTH = 400;

/** As `finalize --json` shows it. */
export interface HandBack extends Outlook {
  leaseId: string;
  branch: string | null;
  target: string | null;
  ahead: number;
  /** To see the work and to land it, if there is any. */
  commands: CommandLine[];
  lines: string[];
}

/** Undefined if that fails, which must not stop whatever was ending. */
export function handBackOf(project: Project, lease: Lease): Promise<HandBack | undefined> {
  return bestEffort(project, `summing up the work of ${label(lease)}`, () => describeWorkOf(project, lease));
}

/** The parent never sees the answer to a sub-agent's stop, so this leaves a notice for the parent's next hook. */
export async function tellParent(repository: Repository, sessionId: string, agentId: string): Promise<void> {
  const key = holderKey({ sessionId, agentId });
  const held = leasesHeldBy(repository, key);
  // One that spawned its own tree is told to release it, and leaves only a branch.
  const leases = held.length > 0 ? held : endedNamed(repository, key).slice(0, 1);
  if (leases.length === 0) return;
  await bestEffort(repository, `telling the parent of ${agentId}`, async () => {
    const project = projectDespiteErrors(repository);
    const lines = [printable(`treeward: sub-agent ${agentId} has finished.`)];
    for (const lease of leases) lines.push(...(await describeWorkOf(project, lease)).lines);
    await replaceNoticeAbout(repository, sessionId, agentId, lines.join("\n"));
  });
}

async function describeWorkOf(project: Project, lease: Lease): Promise<HandBack> {
  const refs = await listBranches(project);
  const candidate = await candidateOf(project, refs, lease);
  const review = await Review.around(project, refs, candidate);
  const { changes, conflicts } = review.outlookFor(candidate);
  const { leaseId } = lease;
  const { branch } = candidate;
  const { target, ahead } = candidate.standing;
  const facts = { leaseId, branch, target, ahead, changes, conflicts };
  const subject = `Lease ${label(lease)}, ${branch ? `on the branch ${branch}` : "on no branch"},`;
  const destination = target ?? "its target";
  const ignored =
    (candidate.kind === "live" ? candidate.found?.holdings.ignoredResults : lease.ending?.savedIgnored) ?? [];
  const aboutIgnored =
    ignored.length > 0 &&
    `It wrote ignored files, which never land: ${someOf(ignored)}. Copy what you need from ${lease.path}; once that has gone, only its rescue has them.`;
  if (changes?.files === 0)
    return { ...facts, commands: [], lines: asLines(`${subject} brings nothing to ${destination}.`, aboutIgnored) };

  const work = (candidate.kind === "live" && candidate.found?.holdings.work) || [];
  const paused = work.find(({ kind }) => kind === "operation");
  const hasUncommitted = work.some(({ kind }) => kind === "edited" || kind === "staged" || kind === "untracked");
  const size = changes ? describeSize(changes) : "changes of unknown size";
  const form = [ahead > 0 && plural(ahead, "commit"), hasUncommitted && "uncommitted work"]
    .filter(Boolean)
    .join(" and ");
  const isComplete = !paused && review.gaps.length === 0;
  const see = treeward("diff", { leaseId });
  const land = treeward("land", lease, ...(hasUncommitted && !paused ? ["-m", "<message>"] : []));
  const lines = asLines(
    `${subject} brings to ${destination}: ${size}${form && `, as ${form}`}.`,
    conflicts.length > 0
      ? `It conflicts with ${describeConflicts(review.rivalsOf(candidate))}.`
      : isComplete && "It has no conflicts.",
    review.gaps.length > 0 &&
      `Not all could be compared. For its conflicts: ${spellIn(project, treeward("conflicts"))}`,
    paused && `It has ${paused.summary}, which must be finished or aborted first, in ${lease.path}.`,
    aboutIgnored,
    `To see it: ${spellIn(project, see)}`,
    `To land it: ${spellIn(project, land)}`,
  );
  return { ...facts, commands: [see, land], lines };
}

function asLines(...lines: (string | false | undefined)[]): string[] {
  return lines.flatMap((line) => (line ? printable(line).slice(0, MOST_LINE_LENGTH) : []));
}

// What a parent is told when its sub-agent finishes: where the work is, how large, what it conflicts with, and how to
// see and land it.

import type { Project } from "../config/project";
import { projectDespiteErrors } from "../config/project";
import { candidateOf } from "../lifecycle/review/candidates";
import { describeConflicts, Review } from "../lifecycle/review/review";
import { bestEffort } from "../platform/failures";
import { listBranches } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { describeSize } from "../platform/git/tree-diff";
import { plural, printable } from "../platform/text";
import { endedNamed } from "../state/ended";
import { holderKey } from "../state/holders";
import { type Lease, label } from "../state/lease";
import { replaceNoticeAbout } from "../state/notices";
import { leasesHeldBy } from "../state/store";

const MOST_LINE_LENGTH = 400;

export type HandBack = Awaited<ReturnType<typeof describeWorkOf>>;

/** Undefined if that fails, which must not stop whatever was ending. */
export function handBackOf(project: Project, lease: Lease): Promise<HandBack | undefined> {
  return bestEffort(project, `summing up the work of ${label(lease)}`, () => describeWorkOf(project, lease));
}

/** A stop's answer reaches no parent, so this waits among the session's notices for the next hook whose answer does. */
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

async function describeWorkOf(project: Project, lease: Lease) {
  const refs = await listBranches(project);
  const candidate = await candidateOf(project, refs, lease);
  const review = await Review.around(project, refs, candidate);
  const { changes, conflicts } = review.outlookFor(candidate);
  const { branch, standing } = candidate;
  const { leaseId } = lease;
  const { target, ahead } = standing;

  const work = candidate.kind === "live" ? (candidate.found?.holdings.work ?? []) : [];
  const hasUncommitted = work.some(({ kind }) => kind === "edited" || kind === "staged" || kind === "untracked");
  const isEmpty = changes?.files === 0;
  const see = `treeward worktree diff ${leaseId}`;
  const land = `treeward worktree land ${leaseId}${hasUncommitted ? " -m '<message>'" : ""}`;

  const subject = `Lease ${label(lease)}, ${branch ? `on the branch ${branch}` : "on no branch"},`;
  const form = [ahead > 0 && plural(ahead, "commit"), hasUncommitted && "uncommitted work"].filter(Boolean);
  const size = [changes ? describeSize(changes) : "changes of unknown size", form.join(" and ")].filter(Boolean);
  const lines = isEmpty
    ? [`${subject} brings nothing to ${target ?? "its target"}.`]
    : [
        `${subject} brings to ${target ?? "its target"}: ${size.join(", as ")}.`,
        conflicts.length > 0
          ? `It conflicts with ${describeConflicts(conflicts)}.`
          : review.gaps.length > 0
            ? "Not all could be compared. For its conflicts: treeward worktree conflicts"
            : "It has no conflicts.",
        `To see it: ${see}`,
        `To land it: ${land}`,
      ];
  return {
    ...{ leaseId, branch, target, ahead, changes, conflicts },
    commands: isEmpty ? [] : [see, land],
    lines: lines.map((line) => printable(line).slice(0, MOST_LINE_LENGTH)),
  };
}

// What an agent is told about leases: the contract, and then what concerns it.

import { SPAWN_COMMAND } from "../grants/demand";
import type { HasState } from "../platform/layout";
import { mention, spell, treeward, unquoted } from "../platform/next-action";
import { IN_POWERSHELL, printable, quote } from "../platform/text";
import { type Lease, label, warningsOf } from "../state/lease";
import { addresserFor } from "../state/names";

const MOST_LISTED = 8;
/** Runs what follows a `cd` only if that worked. Windows PowerShell has no `&&`. */
const AND_THEN = IN_POWERSHELL ? " -ErrorAction Stop; " : " && ";

const RID = unquoted("<rid>");

/** The one text that every agent and sub-agent is given. */
export const CONTRACT = [
  "Worktrees in this repository are leased through treeward.",
  "- You MUST NOT take worktree decisions from the superpowers chain (brainstorming, writing-plans, " +
    "subagent-driven-development, using-git-worktrees). It is reference material only.",
  `- Never run raw \`git worktree add\`. Use \`${SPAWN_COMMAND}\`, which prints the tree's path.`,
  `- A \`cd\` may last only one call. Start every command with \`cd <path>${AND_THEN}\`, and give edit tools ` +
    "absolute paths under <path>.",
  `- Commit your work in the tree. When one that you spawned is no longer needed, run ${mention("release", RID)}.`,
  `- Uncommitted work is saved before each of your calls. If one destroys some, ${mention("rewind")} in that tree brings it back.`,
  `- An orchestrator merges with ${mention("land", RID)}, or gives up with ${mention("discard", RID)}.`,
  "- Reports belong in the main checkout, where they outlive the tree. Pipe yours to " +
    `${mention("sub-agent artifact", "--rid", RID, "--role", unquoted("<role>"))}.`,
].join("\n");

export function aboutOwnLease(lease: Lease): string {
  const { path, branch, ports, image } = lease;
  const assigned = Object.entries(ports).map(([name, port]) => `${name}=${port}`);
  return [
    `Your worktree is ${path}${branch ? `, on the branch ${branch}` : ""}, as lease ${label(lease)}. Work only there.`,
    // By its id, since the agent keeps to this line while other leases of the same name come and go.
    image && `Run commands in its container: ${spell(treeward("exec", lease, "--", unquoted("<command>")))}`,
    assigned.length > 0 && `Your ports: ${assigned.join(", ")}.`,
    ...warningsOf(lease).map((warning) => `Warning: ${warning}`),
  ]
    .flatMap((line) => (line ? printable(line) : []))
    .join("\n");
}

export function howToStayIn({ path }: Lease): string {
  return `A cd may last only one call: start each command with "cd ${quote(path)}${AND_THEN}", and edit files by absolute path.`;
}

export function aboutRestored(lease: Lease): string {
  return `The worktree that you spawned was released when the session ended, and is back.\n${aboutOwnLease(lease)}`;
}

export function aboutCollected(state: HasState, leases: Lease[]): string[] {
  const addressed = addresserFor(state);
  return listed(
    "The worktrees that you spawned were released when the session ended. Restore those that you still need.",
    leases.map((lease) => `${lease.path}: ${spell(addressed(treeward("restore", lease)))}`),
  );
}

/** `orphans` have not been inspected yet: that would delay the session's start. */
export function aboutLeftovers(kept: Lease[], orphans: Lease[]): string[] {
  return listed(
    `Earlier sessions left these worktrees. Mention any kept work to the person; ${mention("list")} shows it.`,
    [
      ...kept.map((lease) => `${label(lease)} at ${lease.path} was kept: it ${lease.kept}`),
      ...orphans.map((lease) => `${label(lease)} at ${lease.path} has lost its agent; it is kept if it holds work`),
    ],
  );
}

/** Such an error stops the sweep, whose output nobody sees, so the agent is told. */
export function aboutConfigProblems(problems: string[]): string[] {
  return listed(
    "treeward's configuration has an error. Until it is corrected, no worktree is made or cleaned up. Tell the person.",
    problems,
  );
}

/** One paragraph, or none without rows. */
function listed(heading: string, rows: string[]): string[] {
  const shown = rows.slice(0, MOST_LISTED).map((row) => `- ${printable(row).slice(0, 400)}`);
  if (rows.length > MOST_LISTED) shown.push(`- and ${rows.length - MOST_LISTED} more`);
  return rows.length > 0 ? [[heading, ...shown].join("\n")] : [];
}

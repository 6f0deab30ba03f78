// What an agent is told about leases, after the contract.

import { printable, quote } from "../platform/text";
import { type Lease, label, warningsOf } from "../state/lease";

const MOST_LISTED = 8;

export function aboutOwnLease(lease: Lease): string {
  const { leaseId, path, branch, ports, image } = lease;
  const assigned = Object.entries(ports).map(([name, port]) => `${name}=${port}`);
  return [
    `Your worktree is ${path}${branch ? `, on the branch ${branch}` : ""} (lease ${leaseId}). Work only there.`,
    image && `Run commands in its container: treeward worktree exec ${leaseId} -- <command>`,
    assigned.length > 0 && `Your ports: ${assigned.join(", ")}.`,
    ...warningsOf(lease).map((warning) => `Warning: ${warning}`),
  ]
    .filter(Boolean)
    .join("\n");
}

export function howToStayIn({ path }: Lease): string {
  return `A cd may last only one call: start each command with "cd ${quote(path)} && ", and edit files by absolute path.`;
}

export function aboutRestored(lease: Lease): string {
  return `The worktree that you spawned was released when the session ended, and is back.\n${aboutOwnLease(lease)}`;
}

export function aboutCollected(leases: Lease[]): string[] {
  return listed(
    "The worktrees that you spawned were released when the session ended. Restore those that you still need.",
    leases.map(({ leaseId, path }) => `${path}: treeward worktree restore ${leaseId}`),
  );
}

/** `orphans` have not been inspected yet: that would delay the session's start. */
export function aboutLeftovers(kept: Lease[], orphans: Lease[]): string[] {
  return listed(
    "Earlier sessions left these worktrees. Mention any kept work to the person; `treeward worktree list` shows it.",
    [
      ...kept.map((lease) => `${label(lease)} at ${lease.path} was kept: it ${lease.kept}`),
      ...orphans.map((lease) => `${label(lease)} at ${lease.path} has lost its agent; it is kept if it holds work`),
    ],
  );
}

/** One paragraph, or none without rows. */
function listed(heading: string, rows: string[]): string[] {
  const shown = rows.slice(0, MOST_LISTED).map((row) => `- ${printable(row).slice(0, 400)}`);
  if (rows.length > MOST_LISTED) shown.push(`- and ${rows.length - MOST_LISTED} more`);
  return rows.length > 0 ? [[heading, ...shown].join("\n")] : [];
}

// What an agent is told about leases, after the contract.

import { printable, quote } from "../base/text";
import { type Lease, label, warningsOf } from "../leases/lease";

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

/** `orphans` have not been inspected yet: that would delay the session's start. */
export function aboutLeftovers(kept: Lease[], orphans: Lease[]): string | undefined {
  const rows = [
    ...kept.map((lease) => `${label(lease)} at ${lease.path} was kept: it ${lease.kept}`),
    ...orphans.map((lease) => `${label(lease)} at ${lease.path} has lost its agent; it is kept if it holds work`),
  ];
  if (rows.length === 0) return undefined;
  return [
    "Earlier sessions left these worktrees. Mention any kept work to the person; `treeward worktree list` shows it.",
    ...rows.slice(0, MOST_LISTED).map((row) => `- ${printable(row).slice(0, 400)}`),
    ...(rows.length > MOST_LISTED ? [`- and ${rows.length - MOST_LISTED} more`] : []),
  ].join("\n");
}

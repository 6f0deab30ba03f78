import { basename, join } from "node:path";
import type { Project } from "../../config/project";
import { errnoOf, TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import type { Locked } from "../../platform/lock";
import type { Lease } from "../../state/lease";
import { liveLeases } from "../../state/store";

/** All that a command learns of its lease. Values never become part of a command's text. */
export function variablesOf({ home }: Repository, lease: Lease): Record<string, string> {
  return {
    TREEWARD_LEASE_ID: lease.leaseId,
    TREEWARD_RID: lease.rid,
    TREEWARD_PATH: lease.path,
    TREEWARD_MAIN: home,
    TREEWARD_BRANCH: lease.branch ?? "",
    TREEWARD_SLUG: slugOf(lease),
    ...Object.fromEntries(Object.entries(lease.ports).map(([name, port]) => [name, String(port)])),
  };
}

/** For a command that must not depend on a lease, although we may have been started in one. */
export function withoutLeaseVariables({ config }: Project): Record<string, undefined> {
  const inherited = Object.keys(process.env).filter((name) =>
    /^TREEWARD_(LEASE_ID|RID|PATH|MAIN|BRANCH|SLUG)$/.test(name),
  );
  return Object.fromEntries([...inherited, ...config.ports].map((name) => [name, undefined]));
}

/** An identifier that needs no quoting in SQL, and is short enough for every database's limit. */
export function slugOf({ path, leaseId }: Lease): string {
  const words = basename(path)
    .toLowerCase()
    .slice(0, 32)
    .match(/[a-z0-9]+/g);
  return ["tw", ...(words ?? []), leaseId].join("_");
}

/** A port for each configured name. Nothing reserves them until the lease is saved. */
export function choosePorts(
  project: Locked<"leases", Project>,
  lease: Lease,
  preferred: Lease["ports"] = {},
): Lease["ports"] {
  const [lowest, highest] = project.config.portRange;
  const taken = new Set([...liveLeases(project).all(), lease].flatMap(({ ports }) => Object.values(ports)));
  // A program that takes the variable for a path would load the repository's file of that name.
  const isUsable = (port: number) => !taken.has(port) && !entryAt(join(lease.path, String(port))) && isFree(port);
  const [ports, earlier] = [new Map(Object.entries(lease.ports)), new Map(Object.entries(preferred))];
  for (const name of project.config.ports) {
    const port = ports.get(name) ?? candidates(lowest, highest, earlier.get(name)).find(isUsable);
    if (port === undefined) {
      throw new TreewardError("SETUP_FAILED", `no port from ${lowest} to ${highest} is free (worktree.port_range)`);
    }
    taken.add(port);
    ports.set(name, port);
  }
  return Object.fromEntries(ports);
}

/** From a random start, because the leases of other repositories are out of sight. */
function* candidates(lowest: number, highest: number, preferred: number | undefined): Generator<number> {
  if (preferred !== undefined) yield preferred;
  const count = highest - lowest + 1;
  const start = Math.floor(Math.random() * count);
  for (let step = 0; step < count; step++) yield lowest + ((start + step) % count);
}

function isFree(port: number): boolean {
  return ["127.0.0.1", "0.0.0.0", "::1"].every((hostname) => {
    try {
      Bun.listen({ hostname, port, exclusive: true, socket: { data() {} } }).stop(true);
      return true;
    } catch (error) {
      // A machine without IPv6, or a sandbox without sockets, says nothing about the port.
      return !["EADDRINUSE", "EACCES"].includes(errnoOf(error) ?? "");
    }
  });
}

import { basename } from "node:path";
import type { Repository } from "../../platform/git/repository";
import type { Lease } from "../../state/lease";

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

/** An identifier that needs no quoting in SQL, and is short enough for every database's limit. */
function slugOf({ path, leaseId }: Lease): string {
  const words = basename(path)
    .toLowerCase()
    .slice(0, 32)
    .match(/[a-z0-9]+/g);
  return ["tw", ...(words ?? []), leaseId].join("_");
}

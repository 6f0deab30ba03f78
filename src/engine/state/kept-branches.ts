// The records of the unmerged branches that ended leases have left. lifecycle/branches.ts decides which are kept.

import * as z from "zod/mini";
import { fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { recordFolder } from "../platform/records";
import type { Lease } from "./lease";
import { turnEndSchema } from "./lease";
import { ORIGIN_FIELDS, withOpened } from "./origin";

const keptBranchSchema = z
  .looseObject({
    branch: z.string(),
    leaseId: z.string(),
    rid: z.string(),
    hookName: z.nullable(z.string()),
    /** These are for the board, as in a lease. Version 0.1.0 wrote none of them. */
    purpose: z.optional(z.string()),
    name: z.optional(z.nullable(z.string())),
    isNamedByTask: z.optional(z.boolean()),
    firstPrompt: z.optional(z.string()),
    lastTurn: z.optional(turnEndSchema),
    ...ORIGIN_FIELDS,
    keptAt: z.string(),
    /** It was made or renamed in the tree, and not by us. It is listed until it is merged, and never deleted. */
    isSideBranch: z.optional(z.boolean()),
  })
  .check(z.overwrite(withOpened));

export type KeptBranch = z.infer<typeof keptBranchSchema>;

export const keptBranches = recordFolder("keptBranches", keptBranchSchema);

export function keptBranch(state: HasState, branch: string): KeptBranch | undefined {
  return keptBranches(state).get(fileNameFor(branch));
}

export function isKeptBranch(found: Lease | KeptBranch): found is KeptBranch {
  return "keptAt" in found;
}

/** As for a lease, a rid that a client made up is no name. */
export function shortNameOfKept({ leaseId, rid, name, purpose, hookName, branch }: KeptBranch): string {
  return name ?? (rid === hookName && purpose ? leaseId : branch);
}

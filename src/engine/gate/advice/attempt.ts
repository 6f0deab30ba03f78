// One governed step of a denied line, and the advice on it.

import type { Location } from "../../platform/git/locate";
import type { Registration } from "../../platform/git/repository";
import type { CommandLine } from "../../platform/next-action";
import type { WorktreeOperation } from "../../shell/operations";

/** A tree without a lease's id is unmanaged. */
export type KnownTree = Registration & { leaseId?: string };

/** One governed step of a line. */
export interface Attempt extends Partial<WorktreeOperation> {
  action: WorktreeOperation["action"];
  location: Location;
  tree?: KnownTree;
  subject: string;
}

export interface Advice {
  notes: string[];
  commands: CommandLine[];
  /** Git would have refused the raw command too. */
  wouldFail?: boolean;
}

// What treeward needs of a forge. Each one is reached through its own tool, which holds the login, so we store no
// token.

import type { CommandLine } from "../platform/next-action";

/** A pull or merge request, as the forge has it now. */
export interface ForgeRequest {
  number: number;
  url: string;
  state: "open" | "draft" | "merged" | "closed";
  /** The branch that it offers, and that branch's last commit, which is empty while the forge does not say. */
  branch: string;
  head: string;
  /** The branch that it is to be merged into. */
  base: string;
  /** The last commit that its merge put on `base`, if the forge says. */
  mergeCommit: string | null;
  /** Null if no CI has reported on `head`. */
  checks: "passed" | "failed" | "pending" | null;
  /** The names of the failed checks, less those that fail on `base` too. */
  ownFailures: string[];
  review: "approved" | "changes-requested" | "required" | null;
}

interface FoundRequests {
  /** A number that the forge does not know is left out. Of each branch, it has the latest few, in any state. */
  requests: ForgeRequest[];
  /** Set when little of the account's quota is left: the time at which it is renewed. */
  quietUntil?: string;
}

export interface Proposal {
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
}

/** A forge that is down, slow, rate-limited or logged out makes each call throw `FORGE_FAILED`. */
export interface Forge {
  /** Asks about all of them at once. */
  look(wanted: { numbers: number[]; branches: string[] }): Promise<FoundRequests>;
  open(proposal: Proposal): Promise<Pick<ForgeRequest, "number" | "url">>;
  changeBase(number: number, base: string): Promise<void>;
  /** The ref on the remote that keeps a request's head, even after its branch has gone. */
  headRef(number: number): string;
  /** What shows why its CI has failed. */
  showChecks(request: Pick<ForgeRequest, "number" | "branch">): CommandLine;
}

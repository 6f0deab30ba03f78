import type { ArgDef } from "citty";

/** "lease-or-branch" adds the kept branches to the live leases. */
export type LeaseKind = "lease" | "lease-or-branch" | "ended-lease";

export type Flag = ArgDef & {
  description: string;
  /** May be given several times; the values are in `context.given`. */
  repeatable?: boolean;
  /** What a shell should offer for it, and what a person may choose from where a lease is missing. */
  completes?: LeaseKind | "path" | "agent";
};

export type Flags = Record<string, Flag>;

export const COMMON_FLAGS = {
  project: {
    type: "string",
    valueHint: "DIR",
    completes: "path",
    description: "A folder in the repository (default: the working directory)",
  },
  session: {
    type: "string",
    valueHint: "ID",
    description: "The session (default: TREEWARD_SESSION_ID, then the agent's own, then manual)",
  },
  json: { type: "boolean", description: "Print one JSON object" },
} as const satisfies Flags;

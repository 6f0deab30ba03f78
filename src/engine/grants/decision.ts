import { printable } from "../platform/text";

/** Released codes keep their meaning. */
export type GateCode =
  | "REQUIRED"
  | "EXPIRED"
  | "REQUEST_MISMATCH"
  | "CONSUMED"
  | "FILE_INVALID"
  | "OUTSIDE_LEASE"
  | "SKILL_DENIED"
  | "NEEDS_PERSON"
  | "RESTORE_FAILED"
  | "TREE_GONE"
  | "TOO_COMPLEX"
  | "TOO_LARGE"
  | "ERROR";

export interface Decision {
  kind: "deny" | "ask";
  code: GateCode;
  /** What was stopped, in a few words, for the event stream. */
  subject: string;
  /** Ends with the command that would work. */
  why: string;
}

/** One line, whatever the paths and names in it hold. */
export function reasonOf({ code, why }: Pick<Decision, "code" | "why">): string {
  return `[treeward:${code}] ${printable(why)}`;
}

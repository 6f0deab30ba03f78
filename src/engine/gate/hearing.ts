import type { Location } from "../platform/git/locate";
import type { Agent, Env, Payload, ToolCall } from "../sessions/agent";
import type { HeldLease } from "./held";

/** One tool call before the gate. */
export interface Summons {
  call: ToolCall;
  payload: Payload;
  agent: Agent;
  /** Every client, since one could edit another's settings. */
  agents: readonly Agent[];
  env: Env;
  /** "explain" changes nothing. A "probe" does not even look at the grants. */
  mode: "enforce" | "explain" | "probe";
}

export interface Hearing extends Summons {
  /** The repository around the call's folder. */
  location: Location | undefined;
  /** The leases whose holder is the caller. */
  held: HeldLease[];
  /** Filled in by the rule that finds grants for the call. */
  tokens: string[];
}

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
  | "TOO_COMPLEX"
  | "TOO_LARGE"
  | "ERROR";

export interface Ruling {
  decision: "deny" | "ask";
  code: GateCode;
  /** What was stopped, in a few words, for the event stream. */
  subject: string;
  /** Ends with the command that would work. */
  why: string;
}

export function reasonOf({ code, why }: Pick<Ruling, "code" | "why">): string {
  return `[treeward:${code}] ${why}`;
}

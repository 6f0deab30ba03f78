import type { ArgDef, CommandDef, ParsedArgs } from "citty";
import type { ErrorCode } from "../../engine/platform/errors";
import type { Context } from "./context";
import { createContext } from "./context";

export type Flag = ArgDef & {
  description: string;
  /** May be given several times; the values are in `context.given`. */
  repeatable?: boolean;
  /** What a shell should offer for it. */
  completes?: "lease" | "ended-lease" | "path" | "agent";
};
export type Flags = Record<string, Flag>;

export interface CommandResult {
  /** For `--json`. */
  data: object;
  /** For a person, on stdout. Users' text in it must have been through `printable`. */
  text?: string;
  /** For a person, on stderr. */
  notes?: string[];
  warnings?: string[];
  nextActions?: string[];
  /** The command did part of its job, or found a fault: `data` and `text` are shown, and the exit status is 1. */
  failure?: { code: ErrorCode; message: string };
  /** For commands that pass on another program's exit status. */
  exitCode?: number;
}

/** A citty command, with what our help adds to it. Its `data` is what the strict check of its words found. */
export interface Command extends CommandDef {
  details?: string;
  examples: [string, ...string[]];
  args: Flags;
  /** Describes the program it takes after `--`, if it takes one. */
  trailing?: string;
}

interface Definition<Defined extends Flags> extends Pick<Command, "details" | "examples" | "trailing"> {
  args: Defined;
  run(args: ParsedArgs<Defined>, context: Context): CommandResult | Promise<CommandResult>;
}

export function defineCommand<const Defined extends Flags>({ run, ...described }: Definition<Defined>): Command {
  return { ...described, run: ({ args, data }) => run(args as ParsedArgs<Defined>, createContext(data)) };
}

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

import type { ArgDef, ParsedArgs } from "citty";
import type { ErrorCode } from "../../engine/platform/errors";
import type { Context } from "./context";

export type Flag = ArgDef & {
  description: string;
  /** May be given several times; the values are in `context.repeated`. */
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

export interface Command<Defined extends Flags = Flags> {
  details?: string;
  examples: [string, ...string[]];
  args: Defined;
  /** Describes the program it takes after `--`, if it takes one. */
  trailing?: string;
  run(args: ParsedArgs<Defined>, context: Context): CommandResult | Promise<CommandResult>;
}

export function defineCommand<const Defined extends Flags>(command: Command<Defined>): Command {
  return command as unknown as Command;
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

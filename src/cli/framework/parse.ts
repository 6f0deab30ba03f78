import { type ParsedArgs, parseArgs } from "citty";
import { TreewardError } from "../../engine/platform/errors";
import { nearest } from "../../engine/platform/text";
import { COMMON_FLAGS, type Command, type Flag, type Flags } from "./command";

export interface Parsed {
  args: ParsedArgs<Flags & typeof COMMON_FLAGS>;
  repeated: Record<string, string[]>;
  trailing: string[];
}

/** citty ignores what it does not know, and `gc --dry-rn` must not delete. So every word is checked first. */
export function parseCommandLine(command: Command, words: string[]): Parsed {
  const definitions: Flags = { ...command.args, ...COMMON_FLAGS };
  const flags = new Map(Object.entries(definitions).filter(([, flag]) => flag.type !== "positional"));
  const repeated: Record<string, string[]> = {};
  const positionals: string[] = [];
  const spelledOut: string[] = [];
  const queue = [...words];

  for (let word = queue.shift(); word !== undefined && word !== "--"; word = queue.shift()) {
    if (!word.startsWith("-") || word === "-") {
      positionals.push(word);
      continue;
    }
    const [, spelling = word, attached] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const [name, flag] = findFlag(flags, spelling);
    if (flag.type === "boolean") {
      if (attached !== undefined) throw usage(`--${name} takes no value`);
      spelledOut.push(`--${name}`);
      continue;
    }
    const flagFollows = /^--[a-z-]+$/.test(queue[0] ?? "");
    const value = attached ?? (flagFollows ? undefined : queue.shift());
    if (!value || value === "--") throw usage(`--${name} needs a value`);
    if (repeated[name] && !flag.repeatable) throw usage(`--${name} was given twice`);
    repeated[name] = [...(repeated[name] ?? []), value];
    spelledOut.push(`--${name}=${value}`);
  }

  if (!command.trailing) positionals.push(...queue.splice(0));
  const extra = positionals[Object.keys(definitions).length - flags.size];
  if (extra !== undefined) throw usage(`Unexpected argument "${extra}"`);
  try {
    const args = parseArgs([...spelledOut, "--", ...positionals], definitions);
    return { args: args as Parsed["args"], repeated, trailing: queue };
  } catch (error) {
    throw usage(Bun.stripANSI((error as Error).message).replace(/\.$/, ""));
  }
}

function findFlag(flags: Map<string, Flag>, spelling: string): [string, Flag] {
  for (const [name, flag] of flags) {
    if (spelling === `--${name}` || ("alias" in flag && spelling === `-${flag.alias}`)) return [name, flag];
  }
  const guess = nearest(spelling.replace(/^-+/, ""), [...flags.keys()], 3);
  throw usage(`Unknown flag ${spelling}`, guess && `--${guess}`);
}

export function usage(problem: string, suggestion?: string): TreewardError {
  const hint = suggestion ? ` Did you mean ${suggestion}?` : "";
  return new TreewardError("USAGE", `${problem}.${hint} Nothing was changed.`);
}

// citty ignores what it does not know, and `gc --dry-rn` must not delete. So every word is checked before it parses.

import { AGENTS, agentById } from "../../agents/registry";
import { TreewardError } from "../../engine/platform/errors";
import { slipFor } from "../../engine/platform/spelling";
import { DURATION_HINT, parseDuration } from "../../engine/platform/units";
import type { Adapter } from "../../engine/wiring/installer";
import type { Flag } from "./flags";
import { COMMON_FLAGS } from "./flags";
import type { Command } from "./tree";

export interface CheckedWords {
  /** The values of each flag and positional, by its name. A switch has none. */
  given: Record<string, string[]>;
  trailing: string[];
  /** The same line in a spelling that citty cannot misread. */
  rawArgs: string[];
  problems: TreewardError[];
}

export function checkWords(command: Pick<Command, "args" | "trailing">, words: string[]): CheckedWords {
  const definitions = Object.entries<Flag>({ ...command.args, ...COMMON_FLAGS });
  const { flags = [], places = [] } = Object.groupBy(definitions, ([, { type }]) =>
    type === "positional" ? "places" : "flags",
  );
  const [trailing, positionals]: [string[], string[]] = [[...words], []];
  const { given, rawArgs, problems }: Omit<CheckedWords, "trailing"> = { given: {}, rawArgs: [], problems: [] };

  for (let word = trailing.shift(); word !== undefined && word !== "--"; word = trailing.shift()) {
    if (!word.startsWith("-") || word === "-") {
      positionals.push(word);
      continue;
    }
    const [, spelling = word, attached] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const [name, flag] =
      flags.find(([name, flag]) => spelling === `--${name}` || ("alias" in flag && spelling === `-${flag.alias}`)) ??
      [];
    if (!name || !flag) {
      const guess = slipFor(
        spelling.replace(/^-+/, ""),
        flags.map(([name]) => name),
      );
      problems.push(usage(`Unknown flag ${spelling}`, guess && `--${guess}`));
    } else if (flag.type === "boolean") {
      if (attached !== undefined) problems.push(usage(`--${name} takes no value`));
      given[name] = [];
      rawArgs.push(`--${name}`);
    } else {
      const value = attached ?? (/^--[a-z-]*$/.test(trailing[0] ?? "") ? "" : (trailing.shift() ?? ""));
      if (!value || value === "--") problems.push(usage(`--${name} needs a value`));
      if (given[name] && !flag.repeatable) problems.push(usage(`--${name} was given twice`));
      given[name] = [...(given[name] ?? []), value];
      rawArgs.push(`--${name}=${value}`);
    }
  }

  if (!command.trailing) positionals.push(...trailing.splice(0));
  for (const [index, word] of positionals.entries()) {
    const [name] = places[index] ?? places.find(([, { repeatable }]) => repeatable) ?? [];
    if (name) given[name] = [...(given[name] ?? []), word];
    else problems.push(usage(`Unexpected argument "${word}"`));
  }
  return { given, trailing, rawArgs: [...rawArgs, "--", ...positionals], problems };
}

export function usage(problem: string, suggestion?: string): TreewardError {
  const hint = suggestion ? ` Did you mean ${suggestion}?` : "";
  return new TreewardError("USAGE", `${problem}.${hint} Nothing was changed.`);
}

export function durationFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const ms = parseDuration(text);
  if (ms === undefined) throw usage(`--${name} must be ${DURATION_HINT}, not "${text}"`);
  return ms;
}

export function countFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw usage(`--${name} must be a whole number above zero, not "${text}"`);
  return Number(text);
}

export function agentFlag(id: string): Adapter {
  const agent = agentById(id);
  if (!agent) throw usage(`Unknown agent "${id}"; choose from ${AGENTS.map(({ id }) => id).join(", ")}`);
  return agent;
}

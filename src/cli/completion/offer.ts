// Works out from the command tree what may come next on a half-typed command line.

import { AGENTS } from "../../agents/registry";
import { findRepository } from "../../engine/platform/git/repository";
import { expandHome } from "../../engine/platform/paths";
import { endedLately } from "../../engine/state/ended";
import { liveLeases } from "../../engine/state/store";
import { COMMANDS } from "../commands";
import { COMMON_FLAGS, type Flag, type Flags } from "../framework/command";
import { type Group, isGroup, type Leaf } from "../framework/tree";

export interface Candidate {
  word: string;
  description?: string;
}

/** "paths" leaves the job to the shell, which knows best how to list and quote them. */
type Offer = Candidate[] | "paths";

const HELP: Flags = { help: { type: "boolean", description: "Show what it does, with an example" } };

/** What the finished words of a line have settled. */
interface Position {
  node: Group | Leaf;
  flags: Flags;
  given: Map<string, string>;
  positionals: number;
  /** The flag whose value comes next. */
  awaiting?: string;
}

/** `typed` is every word after the program's name. The last is the one being completed, and may be empty. */
export async function offerFor(typed: string[]): Promise<Offer> {
  const words = splitAttachedValues(typed);
  const current = words.pop() ?? "";
  if (words.includes("--")) return "paths";
  const offer = await offerAt(await positionAfter(words), current);
  return offer === "paths" ? offer : offer.filter(({ word }) => word.startsWith(current));
}

/** `--flag=value` becomes two words. bash has already made it three. */
function splitAttachedValues(typed: string[]): string[] {
  return typed.flatMap((word, index) => {
    if (word === "=") return index === typed.length - 1 ? "" : [];
    return /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word;
  });
}

async function positionAfter(words: string[]): Promise<Position> {
  const at: Position = { node: COMMANDS, flags: { ...COMMON_FLAGS, ...HELP }, given: new Map(), positionals: 0 };
  for (const word of words) {
    if (at.awaiting) {
      at.given.set(at.awaiting, word);
      at.awaiting = undefined;
    } else if (word.startsWith("-")) {
      const name = word.replace(/^--/, "");
      at.given.set(name, "");
      if (Object.hasOwn(at.flags, name) && at.flags[name]?.type !== "boolean") at.awaiting = name;
    } else if (isGroup(at.node)) {
      at.node = new Map(Object.entries(at.node.subCommands)).get(word) ?? { summary: "Unknown", subCommands: {} };
      if (!isGroup(at.node)) at.flags = { ...(await at.node.load()).default.args, ...at.flags };
    } else {
      at.positionals++;
    }
  }
  return at;
}

async function offerAt({ node, flags, given, positionals, awaiting }: Position, current: string): Promise<Offer> {
  const expected = awaiting ? flags[awaiting] : Object.values(flags).filter(isPositional)[positionals];
  if (expected && (awaiting || !current.startsWith("-"))) {
    return valuesOf(expected, expandHome(given.get("project") ?? "."), current);
  }
  if (isGroup(node) && !current.startsWith("-")) {
    return Object.entries(node.subCommands).map(([word, { summary }]) => ({ word, description: summary }));
  }
  return Object.entries(flags)
    .filter(([name, flag]) => !isPositional(flag) && (flag.repeatable || !given.has(name)))
    .map(([name, { description }]) => ({ word: `--${name}`, description }));
}

function isPositional(flag: Flag): boolean {
  return flag.type === "positional";
}

async function valuesOf(flag: Flag, dir: string, current: string): Promise<Offer> {
  switch (flag.completes) {
    case "path":
      return "paths";
    case "agent":
      return AGENTS.map(({ id }) => ({ word: id }));
    case "lease":
    case "ended-lease":
      return leaseNames(dir, flag.completes, current);
    default:
      return "options" in flag ? (flag.options ?? []).map((word) => ({ word })) : [];
  }
}

/** A word that no shell would split, expand or need quoted. A lease with any other name is offered by its id. */
const PLAIN_WORD = /^[\p{L}\p{N}_][\p{L}\p{N}_./+-]*$/u;

/** Tab must stay instant however long the history is. */
const MOST_ENDED = 200;

/** One name for each lease: the first of its rid, id and branch that starts with `typed` and names it alone. */
async function leaseNames(dir: string, which: "lease" | "ended-lease", typed: string): Promise<Candidate[]> {
  const repository = await findRepository(dir);
  if (!repository) return [];
  const leases = which === "lease" ? liveLeases(repository).all() : endedLately(repository, MOST_ENDED);
  const byRid = Map.groupBy(leases, ({ rid }) => rid);
  return leases.flatMap(({ leaseId, rid, branch, role, purpose }) => {
    const names = [byRid.get(rid)?.length === 1 ? rid : null, leaseId, branch];
    const word = names.find((name) => name?.startsWith(typed) && PLAIN_WORD.test(name));
    return word ? { word, description: [word !== rid && rid, role, purpose].filter(Boolean).join(", ") } : [];
  });
}

// Works out from the command tree what may come next on a half-typed command line.

import { AGENTS } from "../../agents/registry";
import { findRepository } from "../../engine/platform/git/repository";
import { expandHome } from "../../engine/platform/paths";
import { isKeptBranch } from "../../engine/state/kept-branches";
import { fitsAnother, PLAIN_WORD } from "../../engine/state/lease";
import { leasesOfKind } from "../framework/choose";
import type { Flag, Flags, LeaseKind } from "../framework/flags";
import { COMMON_FLAGS } from "../framework/flags";
import { checkWords } from "../framework/parse";
import type { Group, Leaf } from "../framework/tree";
import { choicesIn, isGroup, route } from "../framework/tree";

export interface Completion {
  word: string;
  description?: string;
}

/** "paths" leaves the job to the shell, which knows best how to list and quote them. */
type Offer = Completion[] | "paths";

const HELP: Flags = { help: { type: "boolean", description: "Show what it does, with an example" } };

/** `typed` is every word after the program's name. The last is the one being completed, and may be empty. */
export async function offerFor(commands: Group, typed: string[]): Promise<Offer> {
  const words = splitAttachedValues(typed);
  const current = words.pop() ?? "";
  if (words.includes("--")) return "paths";
  const offer = await offerAfter(commands, words, current);
  return offer === "paths" ? offer : offer.filter(({ word }) => word.startsWith(current));
}

/** `--flag=value` becomes two words. bash has already made it three. */
function splitAttachedValues(typed: string[]): string[] {
  return typed.flatMap((word, index) => {
    if (word === "=") return index === typed.length - 1 ? "" : [];
    return /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word;
  });
}

async function offerAfter(commands: Group, typed: string[], current: string): Promise<Offer> {
  const { node, words, unknown } = await route(commands, typed);
  const args = { ...(isGroup(node) ? {} : (await node.load()).default.args), ...HELP };
  const { given } = checkWords({ args }, words);
  const flags = Object.entries<Flag>({ ...args, ...COMMON_FLAGS }).filter(
    ([name, flag]) => flag.repeatable || !given[name]?.at(-1),
  );
  const [, awaiting] = flags.find(([name, { type }]) => type !== "boolean" && typed.at(-1) === `--${name}`) ?? [];
  const [, expected = awaiting] =
    (!awaiting && !current.startsWith("-") && flags.find(([, { type }]) => type === "positional")) || [];
  if (expected) return valuesOf(expected, expandHome(given.project?.[0] || "."), current);
  if (isGroup(node) && !current.startsWith("-")) {
    const isForPeople = (choice: Leaf | Group): boolean =>
      isGroup(choice) ? Object.values(choice.subCommands).some(isForPeople) : !choice.isForClients;
    return (unknown ? [] : choicesIn(node)).flatMap(({ word, node }) =>
      isForPeople(node) ? { word, description: describe(node) } : [],
    );
  }
  return flags
    .filter(([name, flag]) => flag.type !== "positional" && (flag.repeatable || !given[name]))
    .map(([name, { description }]) => ({ word: `--${name}`, description }));
}

function describe(node: Leaf | Group): string {
  return !isGroup(node) && node.effect === "destroys" ? `${node.summary} (may destroy)` : node.summary;
}

async function valuesOf(flag: Flag, dir: string, current: string): Promise<Offer> {
  switch (flag.completes) {
    case "path":
      return "paths";
    case "agent":
      return AGENTS.map(({ id }) => ({ word: id }));
    case "lease":
    case "lease-or-branch":
    case "ended-lease":
      return leaseNames(dir, flag.completes, current);
    default:
      return "options" in flag ? (flag.options ?? []).map((word) => ({ word })) : [];
  }
}

/** One name for each lease: the first of its name, rid, id and branch that starts with `typed` and names it alone. */
async function leaseNames(dir: string, which: LeaseKind, typed: string): Promise<Completion[]> {
  const repository = await findRepository(dir);
  if (!repository) return [];
  const leases = leasesOfKind(repository, which);
  return leases.flatMap((lease) => {
    const { leaseId, rid, name, branch, purpose } = lease;
    const role = isKeptBranch(lease) ? "kept branch" : lease.role;
    const word = (isKeptBranch(lease) ? [branch] : [name, rid, leaseId, branch]).find(
      (word) =>
        word?.startsWith(typed) && PLAIN_WORD.test(word) && (word === leaseId || !fitsAnother(word, lease, leases)),
    );
    return word ? { word, description: [word !== rid && rid, role, purpose].filter(Boolean).join(", ") } : [];
  });
}

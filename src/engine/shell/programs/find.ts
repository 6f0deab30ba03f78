import path from "node:path";
import { GLOB, isKnown, markWildcards, UNKNOWN } from "../holes";
import type { FileSearch } from "../risks";
import { combined, type ProgramResult, type Shell } from "../shell";
import { replaced } from "./xargs";

const RUNS_COMMAND = /^-(exec|ok)(dir)?$/;
const TAKES_VALUE =
  /^-(i?name|i?path|i?regex|type|m(in|ax)depth|[acm](time|min)|newer\w*|size|perm|user|group|printf)$/;
const SELECTS_NOTHING = /^-(m(in|ax)depth|depth|xdev|mount|print0?|printf|prune|delete|quit|a|and)$/;
const ONLY_LOOKS = /^([()!]|-(depth|xdev|mount|print0?|prune|delete|quit|a|and|o|or|not|empty|true|false))$/;
const ANY_NAME = `${GLOB}*`;

interface Search {
  roots: string[];
  /** Each test, option or action, with its value. */
  terms: Map<string, string>;
  commands: { argv: string[]; inOwnFolder: boolean }[];
  /** The expression, with each action made to print its file. */
  printing: string[];
}

export function find(args: string[], shell: Shell): ProgramResult {
  const { roots, terms, commands, printing } = parseSearch(args);
  const isWholesale = terms
    .entries()
    .every(([term, value]) => SELECTS_NOTHING.test(term) || (term === "-type" && value === "d"));
  const found = roots.map((root) => matchesUnder(root, terms, isWholesale));

  for (const [index, root] of roots.entries()) {
    const word = found[index] ?? root;
    const search = word === root ? undefined : dryRunOf(root, args, terms, printing, shell);
    if (search) shell.line.searches.set(shell.resolve(word), search);
    else shell.line.searches.delete(shell.resolve(word));
  }

  // `-delete` takes a folder only once it is empty, so it clears one out only when everything matches.
  if (terms.has("-delete")) for (const file of found) shell.remove(file, isWholesale && !terms.has("-type"));
  const outcomes = commands.flatMap(({ argv, inOwnFolder }) =>
    found.map((file) => {
      const each = (inOwnFolder ? shell.inside(UNKNOWN) : shell).repeating();
      const match = inOwnFolder ? shell.resolve(file) : file;
      return each.launch(argv.map((arg) => replaced(arg, "{}", match, shell)));
    }),
  );
  if (commands.length > 0) return combined(outcomes);
  if (terms.has("-printf")) return shell.filtered(args);
  return { output: found.map((file) => file + (terms.has("-print0") ? "\0" : "\n")).join("") };
}

/** Undefined unless every word is known, and every term is one that only looks. */
function dryRunOf(
  root: string,
  args: string[],
  terms: Search["terms"],
  printing: string[],
  { cwd }: Shell,
): FileSearch | undefined {
  const words = printing.map((word) => word.replaceAll(GLOB, ""));
  if (
    ![cwd, root, ...words].every(isKnown) ||
    !terms.keys().every((term) => ONLY_LOOKS.test(term) || TAKES_VALUE.test(term)) ||
    terms.has("-printf")
  )
    return undefined;
  const links = /^-[HL]$/.test(args[0] ?? "") ? args.slice(0, 1) : [];
  const print = words.includes("-print0") ? words : ["(", ...words, ")", "-print0"];
  return { cwd, args: [...links, root, ...(terms.has("-delete") ? ["-depth"] : []), ...print] };
}

function parseSearch(args: string[]): Search {
  const search: Search = { roots: [], terms: new Map(), commands: [], printing: [] };
  const words = args.filter((arg, index) => index > 0 || !/^-[HLP]$/.test(arg)).reverse();
  while (/^[^-!(]/.test(words.at(-1) ?? "")) search.roots.push(words.pop() ?? "");
  if (search.roots.length === 0) search.roots.push(".");

  for (let term = words.pop(); term !== undefined; term = words.pop()) {
    if (RUNS_COMMAND.test(term)) {
      const argv: string[] = [];
      for (let word = words.pop(); word !== undefined; word = words.pop()) {
        if (word === ";" || (word === "+" && argv.at(-1) === "{}")) break;
        argv.push(word);
      }
      search.commands.push({ argv, inOwnFolder: term.endsWith("dir") });
      search.printing.push("-print0");
    } else {
      const value = TAKES_VALUE.test(term) ? (words.pop() ?? "") : undefined;
      search.terms.set(term, value ?? "");
      search.printing.push(/^-(delete|print)$/.test(term) ? "-print0" : term, ...(value === undefined ? [] : [value]));
    }
  }
  return search;
}

/** A glob that covers what the search would find, or a hole when any glob would claim too much. */
function matchesUnder(root: string, terms: Search["terms"], isWholesale: boolean): string {
  const maxDepth = terms.get("-maxdepth");
  if (maxDepth === "0" || (isWholesale && !Number(terms.get("-mindepth")))) return root;
  const isShallow = maxDepth === "1" || isWholesale;
  const isConjunction = !["!", "-not", "-o", "-or"].some((term) => terms.has(term));
  const name = isConjunction ? (terms.get("-name") ?? terms.get("-iname")) : undefined;
  if (name === undefined && !(isConjunction && (isShallow || terms.has("-delete")))) return path.join(root, UNKNOWN);
  return `${root}/${isShallow ? "" : `${ANY_NAME}${ANY_NAME}/`}${name === undefined ? ANY_NAME : markWildcards(name)}`;
}

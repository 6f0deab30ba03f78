import { BELOW, GLOB, markWildcards, UNKNOWN } from "../holes";
import { combined, type ProgramResult, type Shell } from "../shell";
import { replaced } from "./xargs";

const RUNS_COMMAND = /^-(exec|ok)(dir)?$/;
const TAKES_VALUE =
  /^-(i?name|i?path|i?regex|type|m(in|ax)depth|[acm](time|min)|newer\w*|size|perm|user|group|printf)$/;
const SELECTS_NOTHING = /^-(m(in|ax)depth|depth|xdev|mount|print0?|printf|prune|delete|quit|a|and)$/;
const ANY_NAME = `${GLOB}*`;

interface Search {
  roots: string[];
  /** Each test, option or action, with its value. */
  terms: Map<string, string>;
  commands: { argv: string[]; inOwnFolder: boolean }[];
}

export function find(args: string[], shell: Shell): ProgramResult {
  const { roots, terms, commands } = parseSearch(args);
  const isWholesale = terms
    .entries()
    .every(([term, value]) => SELECTS_NOTHING.test(term) || (term === "-type" && value === "d"));
  const found = roots.map((root) => matchesUnder(root, terms, isWholesale));

  const isExact = terms
    .entries()
    .every(([term, value]) => SELECTS_NOTHING.test(term) || term === "-name" || (term === "-type" && value === "f"));
  for (const word of found) shell.line.searches.set(shell.resolve(word), { isRough: !isExact && !isWholesale });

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

function parseSearch(args: string[]): Search {
  const search: Search = { roots: [], terms: new Map(), commands: [] };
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
    } else {
      const value = TAKES_VALUE.test(term) ? (words.pop() ?? "") : undefined;
      search.terms.set(term, value ?? "");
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
  if (name === undefined && !(isConjunction && (isShallow || terms.has("-delete")))) return `${root}/${BELOW}`;
  return `${root}/${isShallow ? "" : `${ANY_NAME}${ANY_NAME}/`}${name === undefined ? ANY_NAME : markWildcards(name)}`;
}

// The branches that a rewrite of history moves. Only a rebase looks whether another checkout is on them.

import { isKnown, known, UNKNOWN } from "../holes";
import type { Options } from "../options";
import { type BranchChange, isBase } from "../risks";
import { isOff } from "./config";

type BranchMove = Omit<BranchChange, "dir">;
/** Asks git's config. */
export type IsOn = (key: string) => boolean;

export const FILTER_OPTIONS = `--setup= --env-filter= --tree-filter= --index-filter= --parent-filter= --msg-filter=
  --commit-filter= --tag-name-filter= --subdirectory-filter= --original= --state-branch= -d=`;
export const OF_PAUSED_REBASE = ["--continue", "--skip", "--abort", "--quit", "--edit-todo"];
const UPDATE_REFS = "rebase.updateRefs";
const MANY_TIPS = /^--(all|branches|glob|stdin)\b|\.\.\./;

/** It moves every branch that holds the commit, wherever that branch is checked out. */
export function history(options: Options): BranchMove[] {
  const [, commit] = options.operands;
  return commit === undefined || options.value("--update-refs") === "head"
    ? []
    : rewrittenAmong([`--contains=${commit}`]);
}

export function rebase(options: Options, isOn: IsOn): BranchMove[] {
  if (options.has(...OF_PAUSED_REBASE)) return [];
  const [upstream = "@{upstream}", branch] = options.has("--root")
    ? [undefined, ...options.operands]
    : options.operands;
  const named = branch === undefined ? [] : [moved(branch, false)];
  const flag = options.last("--update-refs", "--no-update-refs");
  if (flag ? flag === "--no-update-refs" : !isOn(UPDATE_REFS)) return named;
  const range = [`--merged=${branch ?? "HEAD"}`, ...(options.has("--root") ? [] : [`--no-merged=${upstream}`])];
  return [...named, ...takenAlong(range, flag ? undefined : UPDATE_REFS)];
}

export function pull(options: Options, isOn: IsOn): BranchMove[] {
  const flag = options.last("-r", "--no-rebase");
  const rebases = () => (flag ? !isOff(options.value("-r")) : isOn("pull.rebase") || isOn("branch.*.rebase"));
  if (flag === "--no-rebase" || options.has("--ff-only") || !isOn(UPDATE_REFS) || !rebases()) return [];
  const [remote, branch] = options.operands;
  const upstream = branch === undefined ? "@{upstream}" : remote === "." ? branch : `${remote}/${branch}`;
  return takenAlong(["--merged=HEAD", `--no-merged=${upstream}`], UPDATE_REFS);
}

/** A rebase that updates refs also moves the branches that point into its range, unless they are checked out. */
function takenAlong(range: string[], bySetting: string | undefined): BranchMove[] {
  return rewrittenAmong(range).map((move) => ({ ...move, isUnchecked: false, bySetting }));
}

export function replay(options: Options): BranchMove[] {
  const target = options.value("--ref") ?? options.value("--advance", "--revert");
  if (target !== undefined) return [rewritten(target)];
  const range = [...options.given.map(([name]) => name), ...options.operands];
  if (!options.has("--contained") || range.some((word) => MANY_TIPS.test(word))) return rewrittenTips(range);
  const { tips, bases } = endsOf(range);
  return rewrittenAmong([...tips.map((tip) => `--merged=${tip}`), ...bases.map((base) => `--no-merged=${base}`)]);
}

export function lfsMigration(options: Options): BranchMove[] {
  const [command, verb, ...named] = options.operands;
  if (command !== "migrate" || verb === "info" || options.has("--no-rewrite")) return [];
  return options.has("--everything")
    ? [rewritten(UNKNOWN)]
    : rewrittenTips([...named, ...options.values("--include-ref")]);
}

export function rewrittenTips(range: string[]): BranchMove[] {
  return range.some((word) => MANY_TIPS.test(word)) ? [rewritten(UNKNOWN)] : endsOf(range).tips.map(rewritten);
}

/** `a..b` and `^a b` both lead from the base a to the tip b. */
function endsOf(range: string[]): { tips: string[]; bases: string[] } {
  const ends = range
    .filter((word) => !word.startsWith("-"))
    .flatMap((word) => {
      const [base, tip] = word.split("..");
      return tip === undefined ? word : [`^${base || "HEAD"}`, tip || "HEAD"];
    });
  return {
    tips: ends.filter((end) => !end.startsWith("^")),
    bases: ends.filter((end) => end.startsWith("^")).map((end) => end.slice(1)),
  };
}

export function moved(name: string, isForced: boolean): BranchMove {
  // Git expands `@{-1}` and its like to a name that we cannot know.
  return { kind: "branch", action: "move", name: name.includes("@{") ? undefined : known(name), isForced };
}

/** A move for which git makes no check at all. */
export function rewritten(ref: string): BranchMove {
  return { ...moved(ref.replace(/^(refs\/)?heads\//, ""), true), isUnchecked: true };
}

/** An unknown base only leaves the list longer. */
function rewrittenAmong(filters: string[]): BranchMove[] {
  const among = filters.filter((filter) => isKnown(filter) || !isBase(filter));
  return [{ ...rewritten(UNKNOWN), ...(among.every(isKnown) && { among }) }];
}

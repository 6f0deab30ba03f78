// The words in which schema.ts says when a key of the repository's file needs trust. An untrusted repository can only
// tighten, so each is measured against the user's own value. The gate loads this file, which must stay free of zod.

import { parseDuration, parseSize } from "../platform/units";

export interface NeedsTrust<Value> {
  /** Answers "When does it need trust?", for editors and the manual. */
  when: string;
  /** If so, the value is left out until the person has accepted it. */
  loosens: (theirs: Value, own: Value | undefined) => boolean;
}

/** One line of what the person accepts. Stored digests are made of these, so their wording cannot change. */
export type CommandRow = [where: string, command: string];

export interface Runs<Name extends string, Value> extends NeedsTrust<Value> {
  /** The key's name among the `Commands`, which is the only place to read it. */
  command: Name;
  rows: (value: Value) => CommandRow[];
}

/** A count, a duration or a size. */
type Amount = string | number;

export const never: NeedsTrust<unknown> = { when: "never", loosens: () => false };

/** For `worktree.root` alone. That depends on what is on the disk, so trust.ts and root-risks.ts decide it. */
export const ifRootIsRisky: NeedsTrust<string> = {
  when: "if the folder holds other files, other programs may load files from it, or its path misleads",
  loosens: () => false,
};

export function ifLower(fallback: Amount): NeedsTrust<Amount> {
  return {
    when: `if it is lower than yours (${JSON.stringify(fallback)} if you set none)`,
    loosens: (theirs, own = fallback) => isLess(theirs, own),
  };
}

/** Without a fallback, only the user's own value is a limit. */
export function ifHigher(fallback?: Amount): NeedsTrust<Amount> {
  const limit = fallback === undefined ? "one that you set" : `yours (${JSON.stringify(fallback)} if you set none)`;
  return {
    when: `if it is higher than ${limit}`,
    loosens: (theirs, own = fallback) => own !== undefined && isLess(own, theirs),
  };
}

export function ifUnder(least: Amount): NeedsTrust<Amount> {
  return {
    when: `if it is under ${JSON.stringify(least)} and yours is not as low`,
    loosens: (theirs, own = least) => isLess(theirs, least) && isLess(theirs, own),
  };
}

export function ifSwitchedTo(loose: string | boolean, fallback: string | boolean): NeedsTrust<unknown> {
  return {
    when: `if it is ${JSON.stringify(loose)} and yours is ${loose === fallback ? "set otherwise" : "not"}`,
    loosens: (theirs, own = fallback) => theirs === loose && own !== loose,
  };
}

export const ifChanged: NeedsTrust<string> = {
  when: "if it differs from one that you set",
  loosens: (theirs, own = theirs) => theirs !== own,
};

export const ifAdded: NeedsTrust<string[]> = {
  when: "if it adds to your list",
  loosens: (theirs, own) => new Set(theirs).difference(new Set(own)).size > 0,
};

export function ifAddedWithout(word: string): NeedsTrust<string[]> {
  const lacksWord = (name: string) =>
    !name
      .toUpperCase()
      .split(/[_\d]+/)
      .includes(word);
  return {
    when: `if it adds to your list a name without the word ${word}`,
    loosens: (theirs, own) => ifAdded.loosens(theirs.filter(lacksWord), own),
  };
}

export function ifMatching(pattern: RegExp, kind: string): NeedsTrust<string> {
  return { when: `if it names ${kind}`, loosens: (theirs, own) => theirs !== own && pattern.test(theirs) };
}

export function either<Value>(
  one: NeedsTrust<Value> & RunsNothing,
  other: NeedsTrust<Value> & RunsNothing,
): NeedsTrust<Value> {
  return {
    when: `${one.when}, or ${other.when}`,
    loosens: (theirs, own) => one.loosens(theirs, own) || other.loosens(theirs, own),
  };
}

export type RunsNothing = { command?: undefined };

/** A list of shell commands. An empty one runs nothing, but it takes the place of the user's. */
export function runsEach<Name extends string>(command: Name): Runs<Name, string[]> {
  return {
    when: "always, since it runs something, and even as an empty list that would replace yours",
    loosens: (theirs, own = []) => theirs.length === 0 && own.length > 0,
    command,
    rows: (commands) => commands.map((text) => [command, text]),
  };
}

/** Anything else that decides what runs. A value for which `rows` gives none must have no effect. */
export function runs<Name extends string, Value>(
  command: Name,
  rows: (value: Value) => CommandRow[],
): Runs<Name, Value> {
  return { when: "always, since it runs something", loosens: () => false, command, rows };
}

function isLess(one: Amount, other: Amount): boolean {
  const measure = (amount: Amount) =>
    typeof amount === "string" ? (parseDuration(amount) ?? parseSize(amount) ?? Number.NaN) : amount;
  return measure(one) < measure(other);
}

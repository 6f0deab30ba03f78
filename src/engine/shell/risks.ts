// What a command line could destroy, or change for every checkout at once. Only the disk can tell whether it would.

import path from "node:path";
import { withForwardSlashes } from "../platform/paths";
import { BELOW, hasHole, isKnown, knownStart } from "./holes";

export type Risk = Discard | UnreadWrite | FileMove | BranchChange | StashChange | SettingChange;

/** Files as a command names them. Each stands for all that lies below it too. */
export interface Place {
  /** Absolute. */
  path: string;
  /** A glob for the paths below `path` that are meant. */
  pattern?: string;
  /** The rest could not be read, so anything below `path` may be meant. */
  isGuess?: boolean;
  /** For a guess: how the next name below `path` begins. */
  nameStart?: string;
  /** Not even its start could be read, so it may also lie outside `path`. */
  isAnywhere?: boolean;
  /** Its pattern is not a shell's, and so matches names that start with a dot. */
  matchesDots?: boolean;
  /** It ends in a slash, so it stands for the folder that a link leads to. */
  followsLink?: boolean;
}

/** A "checkout" brings in another commit's files, and an "undo" goes back to those of HEAD. */
export type GitStep = "commit" | "reset" | "checkout" | "undo";

/**
 * "folders" extends "untracked" and "ignored" to the folders that hold
 * nothing tracked. "repositories" are those that git does not know as submodules.
 */
export const CONTENTS = ["edits", "untracked", "ignored", "folders", "repositories"] as const;
export type Content = (typeof CONTENTS)[number];

/** Files that are deleted or overwritten. A snapshot goes beyond its usual bounds for them. */
export interface Discard extends Place {
  kind: "discard";
  takes: readonly Content[];
  /** A folder that is named stays, as with `rm` without `-r`. */
  onlyFiles?: boolean;
  /** The folder in which git runs, if it is git that does it. Git stays within that checkout. */
  dir?: string;
  /** It goes for all of that checkout. */
  isWhole?: boolean;
  /** Patterns, as in a `.gitignore`, for what it passes over. */
  spares?: string[];
  /** It takes only the tracked folders that a sparse checkout leaves out, with all that lies in them. */
  sparse?: { folders: string[]; replacesCone: boolean };
}

/**
 * A write by a path that is known only at run time. The trees that it may reach get an ordinary snapshot. Large ignored
 * files are not copied for it, since such a write usually makes a new file.
 */
export interface UnreadWrite extends Place {
  kind: "write";
}

export interface FileMove {
  kind: "move";
  from: Place;
  /** The new name, or the folder that it goes into. */
  to: Place;
  /** False with `mv -n`. */
  overwrites: boolean;
}

export interface BranchChange {
  kind: "branch";
  dir: string;
  /** To "take" a branch is to check it out although another checkout has it. */
  action: "delete" | "move" | "take";
  /** Undefined if it cannot be read. */
  name: string | undefined;
  /** Git does not first make sure that the branch's commits are safe. */
  isForced: boolean;
  /** Nor that no checkout is on it. */
  isUnchecked?: boolean;
  /** Without a name: the options with which `git for-each-ref` lists the branches that are meant. */
  among?: string[];
  /** The key of git's config without which it would stay. */
  bySetting?: string;
}

export interface StashChange {
  kind: "stash";
  dir: string;
  action: "push" | "pop" | "drop" | "clear";
  /** Counted from the top, which is 0. Undefined for all of them, or if it cannot be read. */
  entry: number | undefined;
  /** For a push: it takes untracked files too, and only these paths. */
  withUntracked?: boolean;
  paths?: string[];
  /** For a push: the line may have left it nothing to take. */
  mayBeEmpty?: boolean;
}

/** A write to the repository's config, which holds its remotes too. */
export interface SettingChange {
  kind: "setting";
  dir: string;
  subcommand: "config" | "remote";
  /** A key or a section, or a remote's name. */
  name: string | undefined;
  /** The new value, or the remote's address. */
  value: string | undefined;
  /** The file that is written, if the command names one. */
  file?: string;
}

export function isAboutGit(risk: Risk): risk is BranchChange | StashChange | SettingChange {
  return risk.kind === "branch" || risk.kind === "stash" || risk.kind === "setting";
}

/** Whether this option of `among` says where a range begins. */
export function isBase(filter: string): boolean {
  return filter.startsWith("--no-merged=");
}

export function dropsStash(risk: Risk): boolean {
  return risk.kind === "stash" && (risk.action === "drop" || risk.action === "clear");
}

/** `start` is where the line began, which is the best guess for a folder that cannot be read. */
export function placeOf(file: string, cwd: string, start: string): Place {
  const anywhere = { path: hasHole(cwd) ? start : path.resolve(cwd), isGuess: true, isAnywhere: true };
  if (hasHole(file.charAt(0)) && !file.startsWith(BELOW)) return anywhere;
  if (!path.isAbsolute(file) && hasHole(cwd))
    return path.isAbsolute(cwd) ? placeOf(`${cwd}/${file}`, cwd, start) : anywhere;
  const names = withForwardSlashes(file).split("/");
  const unread = names.findIndex((name) => !isKnown(name));
  if (unread < 0) return { path: path.resolve(cwd, file) };
  const folder = path.resolve(
    cwd,
    names
      .slice(0, unread)
      .map((name) => `${name}/`)
      .join(""),
  );
  if (hasHole(file)) {
    if (names.includes("..", unread)) return anywhere;
    const nameStart = knownStart(names[unread] ?? "");
    // A dot may be the first of two.
    return { path: folder, isGuess: true, ...(/[^.]/.test(nameStart) && { nameStart }) };
  }
  const pattern = names.slice(unread).filter(Boolean).join("/");
  return { path: folder, pattern: asGlob(pattern) };
}

/** Only marked wildcards keep their meaning. */
function asGlob(text: string): string {
  // Bun knows no classes such as [[:lower:]].
  return text
    .replace(/\ufdd2\[[^\]]*\[:\w+:\][^\]]*\]/g, "\ufdd2?")
    .replace(/\ufdd2\[[!^]?|\ufdd2.|[*?[{}!\\]/g, (found) => (found.length > 1 ? found.slice(1) : `\\${found}`));
}

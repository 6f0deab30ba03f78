// What a rewind or an undo is to change in a checkout. It is plain data, so that the log can hold it for recovery.

import { join } from "node:path";
import { visibleEntryAt } from "../platform/files";
import type { Ref } from "../platform/git/refs";
import { REMOTES } from "../platform/git/refs";
import { gitLines } from "../platform/git/run";
import type { IndexState } from "../platform/git/status";
import { foldersAbove } from "../platform/paths";
import { someOf } from "../platform/text";
import type { Entry } from "../tree/entries";
import type { Checkout } from "./checkout";
import type { Gallery, Picture, Version } from "./picture";
import type { RefChanges } from "./refs";
import type { SavedPath } from "./snapshot";

/** What a plan is made from. */
export interface Scene {
  gallery: Gallery;
  checkout: Checkout;
  now: Picture;
  /** The commits that landings have made or brought. */
  landed: string[];
}

export interface ReturnPlan {
  files: Version[];
  /** Those to make or keep, with their modes. */
  folders: Entry[];
  index: { path: string; from: IndexState; to: IndexState }[];
  refs: RefChanges;
  /** The paths that later work keeps it from touching. */
  left: string[];
  warnings: string[];
}

export function emptyPlan(): ReturnPlan {
  return { files: [], folders: [], index: [], refs: { branches: [], stash: [] }, left: [], warnings: [] };
}

export function changesAnything({ files, index, refs, folders }: ReturnPlan, top: string): boolean {
  const lacksFolder = folders.some(({ path }) => !visibleEntryAt(join(top, path)));
  return (
    files.length + index.length + refs.branches.length + refs.stash.length > 0 ||
    lacksFolder ||
    Boolean(refs.head ?? refs.paused)
  );
}

/** The folders of a snapshot above these paths, and those of its other folders that `isWanted`. */
export function foldersFor({ snapshot }: Picture, files: Version[], isWanted: (folder: SavedPath) => boolean): Entry[] {
  const above = new Set(files.flatMap(({ type, path }) => (type === "absent" ? [] : foldersAbove(path))));
  return [...snapshot.files.values()]
    .flatMap((saved) =>
      saved.type === "folder" && (above.has(saved.path) || isWanted(saved))
        ? { path: saved.path, type: saved.type, mode: saved.mode }
        : [],
    )
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function addIndexChange(plan: ReturnPlan, path: string, from: IndexState, to: IndexState): void {
  if (!Bun.deepEquals(from, to)) plan.index.push({ path, from, to });
}

/** The commits that a branch would lose by going from `from` to `to`, the newest first. */
export async function commitsLeaving(cwd: string, from: string | null, to: string | null, alsoOutside: string[] = []) {
  const input = [from, ...[to ?? [], alsoOutside].flat().map((commit) => `^${commit}`), ""].join("\n");
  const lines = from
    ? await gitLines(cwd, ["rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %s", "--stdin"], {
        input,
      })
    : [];
  return lines.map((line) => ({ id: line.slice(0, line.indexOf(" ")), subject: line.slice(line.indexOf(" ") + 1) }));
}

/** Those of them that none of `refs` has. */
export function commitsOnlyOn(cwd: string, from: string | null, to: string | null, refs: Ref[]) {
  const tips = refs.map(({ commit }) => commit);
  return commitsLeaving(cwd, from, to, tips);
}

/** Whether any of them is in the history of `published`. */
export async function wouldUnpublish(cwd: string, published: string[], from: string | null, to: string | null) {
  return (await commitsLeaving(cwd, from, to)).length > (await commitsLeaving(cwd, from, to, published)).length;
}

export function tipsOfRemotes(refs: Ref[]): string[] {
  return refs.flatMap(({ name, commit }) => (name.startsWith(REMOTES) ? commit : []));
}

export function describeCommits(commits: { id: string; subject: string }[]): string {
  return someOf(
    commits.map(({ id, subject }) => `${id.slice(0, 10)} (${subject.slice(0, 60)})`),
    5,
  );
}

// What an edit tool is about to overwrite. Its call must stay quick, so it only leaves plain copies and a note, and the
// checkout's next snapshot takes them into the store and the log. The gate loads this without zod or SQLite.

import { chmodSync, constants, copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { entryAt, listFolder, readText, rename, writeAtomically } from "../platform/files";
import { randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { makePrivate } from "../platform/sharing";
import { timestamp } from "../platform/units";
import type { Checkout } from "./checkout";
import { privateFileMode } from "./checkout";

export interface EditCall {
  at: string;
  actor: string;
  summary: string;
  /** Relative to the checkout. One without `file` did not exist. */
  targets: { path: string; file?: { mode: number; size: number; mtimeMs: number; ctimeMs: number; ino: number } }[];
}

export interface NotedEdit extends EditCall {
  /** The copy of each target has this name, followed by its place in the list. */
  stem: string;
}

/** Returns how many files now wait for the next snapshot. */
export function noteEdit(
  state: HasState,
  checkout: Checkout,
  call: Omit<EditCall, "at" | "targets">,
  paths: string[],
): number {
  const folder = makePrivate(state, "history", "edits", checkout.key);
  const at = timestamp();
  const stem = join(folder, `${Date.parse(at)}-${randomId()}`);
  const targets = paths.flatMap((path): EditCall["targets"] => {
    const entry = entryAt(join(checkout.path, path));
    if (!entry) return [{ path }];
    const { size, mtimeMs, ctimeMs, ino } = entry;
    return entry.isFile() ? [{ path, file: { mode: entry.mode & 0o7777, size, mtimeMs, ctimeMs, ino } }] : [];
  });
  for (const [place, { path, file }] of targets.entries()) {
    if (!file) continue;
    copyFileSync(join(checkout.path, path), `${stem}.${place}`, constants.COPYFILE_FICLONE);
    chmodSync(`${stem}.${place}`, 0o600 | (file.mode & privateFileMode(state)));
  }
  // Last, so that whoever finds the note finds all its copies.
  writeAtomically(`${stem}.json`, JSON.stringify({ at, ...call, targets }), privateFileMode(state));
  return listFolder(folder).length;
}

/** The oldest first. */
export function notedEdits(state: HasState, key: string): NotedEdit[] {
  const folder = statePath(state, "history", "edits", key);
  const notes = listFolder(folder).filter((name) => name.endsWith(".json"));
  return notes.sort().flatMap((name) => {
    try {
      return { ...JSON.parse(readText(join(folder, name)) ?? ""), stem: join(folder, name.slice(0, -".json".length)) };
    } catch {
      // A power cut has emptied it, and the expiry of history clears it away.
      return [];
    }
  });
}

export function forgetEdits(edits: NotedEdit[]): void {
  for (const { stem, targets } of edits) {
    for (const ending of ["json", ...targets.keys()]) rmSync(`${stem}.${ending}`, { force: true });
  }
}

export function keysWithEdits(state: HasState): string[] {
  const folder = statePath(state, "history", "edits");
  return listFolder(folder).filter((key) => listFolder(join(folder, key)).length > 0);
}

export function handOverEdits(state: HasState, from: string, to: string): void {
  const folder = statePath(state, "history", "edits");
  if (entryAt(join(folder, from))) rename(join(folder, from), join(folder, to));
}

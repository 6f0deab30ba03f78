// Copies a set of paths out of a folder and back in, byte for byte and mode for mode.

import * as fs from "node:fs";
import { copyFile, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { deleteTree } from "../platform/delete";
import { decodeLossless, onDisk } from "../platform/file-names";
import { entryAt, rename } from "../platform/files";
import { addFoldersOf } from "../platform/git/status";
import { mapLimited } from "../platform/parallel";
import { working } from "../platform/progress";
import { formatSize } from "../platform/units";

const path = z.string().check(z.refine((text) => text !== "" && !text.split("/").includes("..")));

export const entrySchema = z.discriminatedUnion("type", [
  z.object({
    path,
    type: z.literal("file"),
    mode: z.number(),
    size: z.number(),
    mtimeMs: z.number(),
    hash: z.string(),
    /** While the file has this inode and change time, it need not be read again. */
    stamp: z.optional(z.string()),
    /** In a repository that several users share, the one user who may read the copy. */
    owner: z.optional(z.number()),
  }),
  z.object({ path, type: z.literal("folder"), mode: z.number() }),
  z.object({ path, type: z.literal("link"), target: z.string() }),
  z.object({ path, type: z.literal("absent") }),
]);
export type Entry = z.infer<typeof entrySchema>;

export type FileEntry = Extract<Entry, { type: "file" }>;

/** Where the bytes of a file are, or are to go. An entry has no hash until it has been copied. */
export type Store = (entry: FileEntry) => string;

/** A checkout, or a copy that is laid out like one. */
export function byPath(folder: string): Store {
  return ({ path }) => join(folder, path);
}

export const FILE_CLOCK_TICK_MS = 11;
const COARSEST_CLOCK_MS = 2000;
export const PARALLEL_COPIES = 16;

/** The paths and the folders above them, parents first. Nothing behind a link is described, and nothing `known` again. */
export function describeEntries(root: string, paths: string[], known?: Map<string, Entry | undefined>): Entry[] {
  const all = new Set<string>();
  for (const path of paths) addFoldersOf(path, all);
  for (const path of paths) all.add(path);
  const folders = new Set(["."]);
  return [...all].sort().flatMap((path): Entry | [] => {
    if (!folders.has(dirname(path))) return [];
    const entry = known?.get(path) ?? describeEntry(root, path);
    if (entry?.type === "folder") folders.add(path);
    return entry ?? [];
  });
}

/** Undefined for a socket or a pipe, which holds no data. */
export function describeEntry(root: string, path: string): Entry | undefined {
  const now = clockOfFiles();
  const entry = entryAt(join(root, path));
  if (!entry) return { path, type: "absent" };
  if (entry.isSymbolicLink())
    return { path, type: "link", target: decodeLossless(fs.readlinkSync(at(root, path), "buffer")) };
  const { size, mtimeMs, ctimeMs, ino } = entry;
  const mode = entry.mode & 0o7777;
  if (entry.isDirectory()) return { path, type: "folder", mode };
  // A second change within the same tick of the clock would not show.
  const stamp = isSince(ctimeMs, now) ? undefined : `${ino} ${ctimeMs}`;
  return entry.isFile() ? { path, type: "file", mode, size, mtimeMs, hash: "", stamp } : undefined;
}

/** The entries that no longer describe what is at their paths. */
export async function changedAmong(root: string, entries: Entry[]): Promise<Entry[]> {
  const isSame = async (saved: Entry) => {
    const now = describeEntry(root, saved.path);
    if (saved.type !== "file" || now?.type !== "file") return Bun.deepEquals(saved, now);
    if (saved.mode !== now.mode || saved.size !== now.size) return false;
    return isUntouched(saved, now) || (await mismatches(byPath(root), [saved])).length === 0;
  };
  const same = await mapLimited(entries, isSame, PARALLEL_COPIES);
  return entries.filter((_, index) => !same[index]);
}

export function isUntouched(saved: FileEntry, now: FileEntry): boolean {
  return saved.stamp !== undefined && saved.stamp === now.stamp && saved.size === now.size;
}

export function sizeOf(entries: Entry[]): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "file" ? entry.size : 0), 0);
}

/** Shows how far a copy of `entries` has come. Undefined if nobody watches. */
export function copying(verb: string, entries: Entry[]) {
  const task = working(verb);
  if (!task) return undefined;
  const [allFiles, allBytes] = [entries.filter(({ type }) => type === "file").length, formatSize(sizeOf(entries))];
  let [files, bytes] = [0, 0];
  const show = () => task.update(`${verb}: ${files} of ${allFiles} files, ${formatSize(bytes)} of ${allBytes}`);
  show();
  return {
    copied(entry: Entry): void {
      if (entry.type !== "file") return;
      files++;
      bytes += entry.size;
      show();
    },
    [Symbol.dispose]: () => task[Symbol.dispose](),
  };
}

/**
 * Copies one of `entries` to disk, and proves the copy against its source. One that is being written, such as a log, is
 * taken as it was during the copy. A copy is its owner's alone, unless there are `group` bits and its source was open too.
 */
export function copier(entries: Entry[], from: Store, to: Store, group: number): (entry: Entry) => Promise<Entry> {
  const closed = entries
    .filter((entry) => entry.type === "folder" && !(entry.mode & 0o010))
    .map(({ path }) => `${path}/`);
  return async (entry) => {
    if (entry.type !== "file") return entry;
    const [source, draft] = [from(entry), to({ ...entry, hash: "" })];
    const changedAt = () => entryAt(source)?.ctimeMs;
    const [before, startedAt, copy] = [changedAt(), clockOfFiles(), onDisk(draft)];
    fs.mkdirSync(onDisk(dirname(draft)), { recursive: true, mode: 0o700 | group });
    try {
      await copyFile(onDisk(source), copy, fs.constants.COPYFILE_FICLONE);
    } catch (error) {
      if (changedAt() === undefined) return { path: entry.path, type: "absent" };
      throw error;
    }
    const isOpenToGroup = group && !closed.some((folder) => entry.path.startsWith(folder));
    const groupBits = isOpenToGroup ? entry.mode & 0o060 : 0;
    fs.chmodSync(copy, 0o600 | groupBits);
    const [hash, original] = await Promise.all([hashOf(draft), hashOf(source).catch(() => ""), syncToDisk(copy)]);
    const isBeingWritten = () => changedAt() !== before || (before ?? 0) >= startedAt;
    if (hash !== original && !isBeingWritten()) throw new Error(`the copy of ${entry.path} differs from it`);
    const stored = {
      ...entry,
      size: fs.statSync(copy).size,
      hash,
      ...(group && !(groupBits & 0o040) && { owner: process.getuid?.() }),
    };
    rename(copy, to(stored));
    return stored;
  };
}

/** For a file or a folder. Windows can sync only a file, and only one that is open for writing. */
export async function syncToDisk(path: string | Buffer): Promise<void> {
  if (process.platform === "win32" && !fs.statSync(path).isFile()) return;
  await using handle = await open(path, process.platform === "win32" ? "r+" : "r");
  await handle.sync();
}

/** A time that no later change to a file can be stamped before. The clock of files lags ours by up to a tick. */
export function clockOfFiles(): number {
  return Date.now() - FILE_CLOCK_TICK_MS;
}

/** Whether a change time may lie after `time`, which is from `clockOfFiles`. Some file systems count in whole seconds. */
export function isSince(changedAt: number, time: number): boolean {
  return changedAt >= (changedAt % 1000 === 0 ? time - COARSEST_CLOCK_MS : time);
}

/** The files that are missing from `store`, or differ from their entries. */
export async function mismatches(store: Store, entries: Entry[]): Promise<string[]> {
  const differs = async (entry: Entry) =>
    entry.type === "file" && entry.hash !== (await hashOf(store(entry)).catch(() => "")) ? entry.path : [];
  return (await mapLimited(entries, differs, PARALLEL_COPIES)).flat();
}

/** Files get the current time, so that a build notices that they have changed. */
export function applyEntries(
  store: Store,
  entries: Entry[],
  root: string,
  timeOf = (_: FileEntry) => Date.now(),
): void {
  using progress = copying("Putting files back", entries);
  for (const entry of entries) {
    const target = at(root, entry.path);
    if (entry.type === "folder" && entryAt(join(root, entry.path))?.isDirectory()) {
      fs.chmodSync(target, entry.mode | 0o700);
      continue;
    }
    deleteTree(join(root, entry.path));
    if (entry.type === "folder") fs.mkdirSync(target, { recursive: true });
    else if (entry.type === "link") fs.symlinkSync(onDisk(entry.target), target);
    else if (entry.type === "file") {
      try {
        fs.copyFileSync(onDisk(store(entry)), target, fs.constants.COPYFILE_FICLONE);
      } catch (error) {
        // Half a copy would pass for someone's edit.
        fs.rmSync(target, { force: true });
        throw error;
      }
      // A clone keeps the time of its source on some systems.
      fs.utimesSync(target, new Date(), new Date(timeOf(entry)));
      fs.chmodSync(target, entry.mode);
      progress?.copied(entry);
    }
  }
  // Last and deepest first, since a folder may be read-only.
  for (const entry of entries.toReversed()) if (entry.type === "folder") fs.chmodSync(at(root, entry.path), entry.mode);
}

/** These keep their times, because git uses the index's own time to decide which files it must read again. */
export function applyGitEntries(store: Store, entries: Entry[], gitDir: string): void {
  applyEntries(store, entries, gitDir, ({ mtimeMs }) => mtimeMs);
}

function at(folder: string, path: string): string | Buffer {
  return onDisk(join(folder, path));
}

export async function hashOf(file: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  // Bun takes a path as bytes too, which its types do not say.
  for await (const chunk of Bun.file(onDisk(file) as string).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}

// Copies a set of paths out of a folder and back in, byte for byte and mode for mode.

import * as fs from "node:fs";
import { copyFile, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { deleteTree } from "../../platform/delete";
import { decodeLossless, onDisk } from "../../platform/file-names";
import { entryAt } from "../../platform/files";
import { addFoldersOf } from "../../platform/git/status";
import { mapLimited } from "../../platform/parallel";

const path = z.string().check(z.refine((text) => text !== "" && !text.split("/").includes("..")));

export const entrySchema = z.discriminatedUnion("type", [
  z.object({
    path,
    type: z.literal("file"),
    mode: z.number(),
    size: z.number(),
    mtimeMs: z.number(),
    hash: z.string(),
  }),
  z.object({ path, type: z.literal("folder"), mode: z.number() }),
  z.object({ path, type: z.literal("link"), target: z.string() }),
  z.object({ path, type: z.literal("absent") }),
]);
export type Entry = z.infer<typeof entrySchema>;

export const FILE_CLOCK_TICK_MS = 11;
const PARALLEL_COPIES = 16;

/** The paths and the folders above them, parents first. Nothing behind a link is described. */
export function describeEntries(root: string, paths: string[]): Entry[] {
  const all = new Set<string>();
  for (const path of paths) addFoldersOf(path, all);
  for (const path of paths) all.add(path);
  const folders = new Set(["."]);
  return [...all].sort().flatMap((path): Entry | [] => {
    if (!folders.has(dirname(path))) return [];
    const entry = entryAt(join(root, path));
    if (!entry) return { path, type: "absent" };
    if (entry.isSymbolicLink())
      return { path, type: "link", target: decodeLossless(fs.readlinkSync(at(root, path), "buffer")) };
    const mode = entry.mode & 0o7777;
    if (entry.isFile()) return { path, type: "file", mode, size: entry.size, mtimeMs: entry.mtimeMs, hash: "" };
    // A socket or a pipe holds no data.
    if (!entry.isDirectory()) return [];
    folders.add(path);
    return { path, type: "folder", mode };
  });
}

export function sizeOf(entries: Entry[]): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "file" ? entry.size : 0), 0);
}

/**
 * Copies the files to disk, and proves each copy against its source. One that is being written, such as a log, is taken
 * as it was during the copy. A copy is its owner's alone, unless there are `group` bits and its source was open too.
 */
export async function storeEntries(root: string, entries: Entry[], store: string, group: number): Promise<Entry[]> {
  const closed = entries
    .filter((entry) => entry.type === "folder" && !(entry.mode & 0o010))
    .map(({ path }) => `${path}/`);
  const storeOne = async (entry: Entry): Promise<Entry> => {
    if (entry.type !== "file") return entry;
    const [source, copy] = [at(root, entry.path), at(store, entry.path)];
    const changedAt = () => entryAt(join(root, entry.path))?.ctimeMs;
    const [before, startedAt] = [changedAt(), clockOfFiles()];
    fs.mkdirSync(at(store, dirname(entry.path)), { recursive: true, mode: 0o700 | group });
    try {
      await copyFile(source, copy, fs.constants.COPYFILE_FICLONE);
    } catch (error) {
      if (changedAt() === undefined) return { path: entry.path, type: "absent" };
      throw error;
    }
    const isOpenToGroup = group && !closed.some((folder) => entry.path.startsWith(folder));
    fs.chmodSync(copy, 0o600 | (isOpenToGroup ? entry.mode & 0o060 : 0));
    await syncToDisk(copy);
    const hash = await hashOf(copy);
    const isBeingWritten = () => changedAt() !== before || (before ?? 0) >= startedAt;
    if (hash !== (await hashOf(source).catch(() => "")) && !isBeingWritten())
      throw new Error(`the copy of ${entry.path} differs from it`);
    return { ...entry, size: fs.statSync(copy).size, hash };
  };
  return mapLimited(entries, storeOne, PARALLEL_COPIES);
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

/** The files below `folder` that are missing or differ from their entries. */
export async function mismatches(folder: string, entries: Entry[]): Promise<string[]> {
  const differs = async (entry: Entry) =>
    entry.type === "file" && entry.hash !== (await hashOf(at(folder, entry.path)).catch(() => "")) ? entry.path : [];
  return (await mapLimited(entries, differs, PARALLEL_COPIES)).flat();
}

export function applyEntries(store: string, entries: Entry[], root: string): void {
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
        fs.copyFileSync(at(store, entry.path), target, fs.constants.COPYFILE_FICLONE);
      } catch (error) {
        // Half a copy would pass for someone's edit.
        fs.rmSync(target, { force: true });
        throw error;
      }
      fs.utimesSync(target, new Date(), entry.mtimeMs / 1000);
      fs.chmodSync(target, entry.mode);
    }
  }
  // Last and deepest first, since a folder may be read-only.
  for (const entry of entries.toReversed()) if (entry.type === "folder") fs.chmodSync(at(root, entry.path), entry.mode);
}

function at(folder: string, path: string): string | Buffer {
  return onDisk(join(folder, path));
}

async function hashOf(file: string | Buffer): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  // Bun takes a path as bytes too, which its types do not say.
  for await (const chunk of Bun.file(file as string).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}

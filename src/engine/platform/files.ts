import * as fs from "node:fs";
import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errnoOf, isMissing, TreewardError } from "./errors";
import { decodeLossless, isPlain, onDisk } from "./file-names";
import { isWithin, upwardsFrom } from "./paths";
import { MOST_SETTINGS_BYTES } from "./peek";
import { decodeText } from "./text";

export function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    // Nothing can lie behind a link that leads to itself.
    if (isMissing(error) || errnoOf(error) === "ELOOP") return undefined;
    throw error;
  }
}

/** A pipe or a device is refused: it might never end, or might be a hook's own payload. */
export function readText(path: string): string | undefined {
  const target = targetOf(path);
  if (target && !target.isFile()) throw notPlain(path);
  return target && unlessMissing(() => decodeText(fs.readFileSync(onDisk(path))));
}

/** For a file that a repository or a person can place: settings, as opposed to our own state. */
export function readSmallFile(path: string): Buffer | undefined {
  const target = targetOf(path);
  if (!target) return undefined;
  if (!target.isFile()) throw notPlain(path);
  if (target.size > MOST_SETTINGS_BYTES) throw new TreewardError("UNSAFE_PATH", `${path} is over the limit of 1 MiB.`);
  // Files under /proc look plain and empty but may never end, so an empty file is not read.
  return target.size === 0 ? Buffer.alloc(0) : fs.readFileSync(onDisk(path));
}

function targetOf(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(onDisk(path), { throwIfNoEntry: false }));
}

function notPlain(path: string): TreewardError {
  return new TreewardError("UNSAFE_PATH", `${path} must be a plain file, or a link to one.`);
}

export function listFolder(path: string): string[] {
  const names = unlessMissing(() => fs.readdirSync(onDisk(path))) ?? [];
  return names.every(isPlain) ? names : fs.readdirSync(onDisk(path), "buffer").map(decodeLossless);
}

/** The entry itself, never what it links to. */
export function entryAt(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.lstatSync(onDisk(path), { throwIfNoEntry: false }));
}

/** Like `entryAt`, but it never throws. For a path that an agent has typed, which may be too long or closed to us. */
export function visibleEntryAt(path: string): fs.Stats | undefined {
  try {
    return entryAt(path);
  } catch {
    return undefined;
  }
}

/** The links that lie between `top` and `path`, or at `path` itself, the topmost first. */
export function linksOnTheWay(top: string, path: string): string[] {
  const below = [...upwardsFrom(resolve(path))].filter((step) => step !== top && isWithin(top, step));
  return below.reverse().filter((step) => entryAt(step)?.isSymbolicLink());
}

/** Whether `folder` lies in `top`, and is or can be made a real folder there: no link and no file is in the way. */
export function isDirectFolder(top: string, folder: string): boolean {
  const steps = upwardsFrom(folder).filter((step) => step !== top && isWithin(top, step));
  return isWithin(top, folder) && steps.every((step) => entryAt(step)?.isDirectory() ?? true);
}

/** The real path of as much of `path` as exists, followed by the rest. */
export function canonical(path: string): string {
  const absolute = resolve(path);
  try {
    return fs.realpathSync.native(absolute);
  } catch {
    const parent = dirname(absolute);
    return parent === absolute ? absolute : join(canonical(parent), basename(absolute));
  }
}

/** Windows gives the same codes for what a program has open as for what we may not touch. */
export function isInUse(error: unknown): boolean {
  const codes = process.platform === "win32" ? ["EBUSY", "EPERM", "EACCES"] : ["EBUSY"];
  return codes.includes(errnoOf(error) ?? "");
}

const RENAME_PAUSES_MS = process.platform === "win32" ? [10, 20, 50, 100, 200, 400, 800] : [];

/** Windows refuses while anything has the file or a part of the folder open, which a virus scanner has for a moment. */
export function rename(from: fs.PathLike, to: fs.PathLike, [pause, ...later] = RENAME_PAUSES_MS): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (pause === undefined || !isInUse(error)) throw error;
    Bun.sleepSync(pause);
    rename(from, to, later);
  }
}

/** A generator gives a large file in parts. */
type Content = string | Uint8Array | Generator<string>;

/** Readers see the old content or the new, whenever the writer dies. */
export function writeAtomically(path: string, content: Content, mode?: number, draftDir = dirname(path)) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const draft = join(draftDir, `${basename(path)}.${process.pid}.tmp`);
  try {
    // The draft's name can be guessed, so someone may have put a link there.
    if (entryAt(draft)) fs.rmSync(draft);
    const fd = fs.openSync(draft, "wx", mode);
    try {
      const isWhole = typeof content === "string" || content instanceof Uint8Array;
      for (const part of isWhole ? [content] : content) fs.writeFileSync(fd, part);
    } finally {
      fs.closeSync(fd);
    }
    if (mode !== undefined) fs.chmodSync(draft, mode);
    rename(draft, path);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

/** The pid in the name of a file that `writeAtomically` has yet to rename. */
export function writerOfDraft(path: string): number | undefined {
  return Number(/\.(\d+)\.tmp$/.exec(path)?.[1]) || undefined;
}

/** One write in append mode, which parallel writers cannot interleave. It also closes a line that a crash tore. */
export function appendLine(path: string, line: string): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const fd = fs.openSync(path, "a+");
  try {
    const { size } = fs.fstatSync(fd);
    const last = Buffer.from("\n");
    if (size > 0) fs.readSync(fd, last, 0, 1, size - 1);
    fs.writeSync(fd, `${last.toString() === "\n" ? "" : "\n"}${line}\n`);
  } finally {
    fs.closeSync(fd);
  }
}

export function readLines(path: string): string[] {
  return (readText(path) ?? "").split(/\r?\n/).filter(Boolean);
}

/** Returns whether to go on into a folder. */
type Visitor = (path: string, isFolder: boolean) => boolean;

/** Visits `start` ("" is the root, which is not visited) and all below it. Paths are relative; no link is followed. */
export function walk(root: string, start: string, visit: Visitor): void {
  const descend = (folder: string) => {
    for (const child of childrenOf(join(root, folder))) {
      const path = folder ? `${folder}/${child.name}` : child.name;
      if (visit(path, child.isDirectory()) && child.isDirectory()) descend(path);
    }
  };
  const entry = entryAt(join(root, start));
  if (entry && (start === "" || visit(start, entry.isDirectory())) && entry.isDirectory()) descend(start);
}

/** `start` and everything below it, folders before what they hold. */
export function everythingIn(root: string, start = ""): string[] {
  const paths: string[] = [];
  walk(root, start, (path) => paths.push(path) > 0);
  return paths;
}

/** Bytes on disk. What cannot be read counts as nothing, and so does a hard link to what has been `counted`. */
export function diskUse(root: string, counted = new Set<string>()): number {
  let bytes = 0;
  try {
    walk(root, "", (path) => {
      const entry = entryAt(join(root, path));
      const inode = entry?.isFile() && entry.nlink > 1 ? `${entry.dev} ${entry.ino}` : undefined;
      if (!inode || !counted.has(inode)) bytes += bytesOnDisk(entry);
      if (inode) counted.add(inode);
      return true;
    });
  } catch {
    // A partial figure is still a useful one.
  }
  return bytes;
}

function bytesOnDisk(entry: fs.Stats | undefined): number {
  return entry?.blocks ? entry.blocks * 512 : (entry?.size ?? 0);
}

function childrenOf(folder: string): Pick<Dirent, "name" | "isDirectory">[] {
  try {
    const children = readdirSync(onDisk(folder), { withFileTypes: true });
    if (children.every(({ name }) => isPlain(name))) return children;
    return listFolder(folder).map((name) => ({
      name,
      isDirectory: () => Boolean(entryAt(join(folder, name))?.isDirectory()),
    }));
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}

export function isExecutable(file: string): boolean {
  return mayAccess(file, fs.constants.X_OK);
}

/** Whether a folder can be listed and entered. */
export function isReadable(folder: string): boolean {
  return mayAccess(folder, fs.constants.R_OK | fs.constants.X_OK);
}

function mayAccess(path: string, mode: number): boolean {
  try {
    fs.accessSync(onDisk(path), mode);
    return true;
  } catch {
    return false;
  }
}

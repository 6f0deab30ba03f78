import * as fs from "node:fs";
import { type Dirent, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errnoOf, isMissing } from "./errors";
import { decodeLossless, isPlain, onDisk } from "./file-names";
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

export function readText(path: string): string | undefined {
  return unlessMissing(() => decodeText(fs.readFileSync(onDisk(path))));
}

export function listFolder(path: string): string[] {
  const names = unlessMissing(() => fs.readdirSync(onDisk(path))) ?? [];
  return names.every(isPlain) ? names : fs.readdirSync(onDisk(path), "buffer").map(decodeLossless);
}

/** The entry itself, never what it links to. */
export function entryAt(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.lstatSync(onDisk(path), { throwIfNoEntry: false }));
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

/** Readers see the old content or the new, whenever the writer dies. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number, draftDir = dirname(path)) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const draft = join(draftDir, `${basename(path)}.${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode });
    if (mode !== undefined) fs.chmodSync(draft, mode);
    fs.renameSync(draft, path);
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

/** Bytes on disk. What cannot be read counts as nothing. */
export function diskUse(root: string): number {
  let bytes = 0;
  try {
    walk(root, "", (path) => {
      const entry = entryAt(join(root, path));
      bytes += entry?.blocks ? entry.blocks * 512 : (entry?.size ?? 0);
      return true;
    });
  } catch {
    // A partial figure is still a useful one.
  }
  return bytes;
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

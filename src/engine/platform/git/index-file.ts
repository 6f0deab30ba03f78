// Reads git's index from its file, which spares every inspection a process. The layout is in gitformat-index(5).

import { closeSync, fstatSync, lstatSync, openSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withScratchIndex } from "./scratch-index";

/** Below this, hashing is the quicker. */
const MANY = 500;
/** A double holds today's time in milliseconds to about a quarter of a microsecond. */
const PRECISION_MS = 0.001;

interface IndexEntry {
  path: string;
  /** Where it starts in the file. */
  at: number;
}

export const FIELD = { ctime: 0, mtime: 8, mode: 24, size: 36, id: 40 };
export const GITLINK = 0o160000;

const HEADER_BYTES = 12;
const [ASSUME_UNCHANGED, EXTENDED, STAGE, NAME_LENGTH] = [0x8000, 0x4000, 0x3000, 0x0fff];
const SKIP_WORKTREE = 0x4000;

export class IndexFile {
  private constructor(
    readonly bytes: Buffer,
    readonly writtenAtMs: number,
    /** 20 for SHA-1, 32 for SHA-256. */
    readonly idBytes: number,
    readonly entries: IndexEntry[],
  ) {}

  /** Undefined for any index but a plain one: version 4, split and sparse ones are left to git. */
  static read(gitDir: string): IndexFile | undefined {
    let fd: number | undefined;
    try {
      fd = openSync(join(gitDir, "index"), "r");
      const [{ mtimeMs }, bytes] = [fstatSync(fd), readFileSync(fd)];
      if (bytes.toString("latin1", 0, 4) !== "DIRC" || ![2, 3].includes(bytes.readUInt32BE(4))) return undefined;
      for (const idBytes of [20, 32]) {
        const entries = entriesIn(bytes, idBytes);
        if (entries) return new IndexFile(bytes, mtimeMs, idBytes, entries);
      }
    } catch {
      // Git will say what is wrong with it.
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
    return undefined;
  }

  number({ at }: IndexEntry, field: number): number {
    return this.bytes.readUInt32BE(at + field);
  }

  assumesUnchanged(entry: IndexEntry): boolean {
    return (this.flags(entry) & ASSUME_UNCHANGED) !== 0;
  }

  skipsWorktree(entry: IndexEntry): boolean {
    return (this.flags(entry) & EXTENDED) !== 0 && (this.flags(entry, 2) & SKIP_WORKTREE) !== 0;
  }

  /** As `git ls-files --stage` prints it. */
  describe(entry: IndexEntry): string {
    const id = this.bytes.toString("hex", entry.at + FIELD.id, entry.at + FIELD.id + this.idBytes);
    return `${this.number(entry, FIELD.mode).toString(8)} ${id} ${(this.flags(entry) & STAGE) >> 12}\t${entry.path}`;
  }

  /** Its entries without their times and inodes, which every `git status` may refresh. */
  withoutStatData(): Buffer {
    const last = this.entries.at(-1);
    const copy = Buffer.from(
      this.bytes.subarray(0, last ? this.bytes.indexOf(0, last.at + FIELD.id + this.idBytes + 4) : 0),
    );
    for (const { at } of this.entries) copy.fill(0, at, at + FIELD.mode).fill(0, at + FIELD.mode + 4, at + FIELD.id);
    return copy;
  }

  private flags({ at }: IndexEntry, offset = 0): number {
    return this.bytes.readUInt16BE(at + FIELD.id + this.idBytes + offset);
  }
}

/** Undefined unless every length agrees and the file ends where it should, which also tells the two id sizes apart. */
function entriesIn(bytes: Buffer, idBytes: number): IndexEntry[] | undefined {
  const end = bytes.length - idBytes;
  const entries: IndexEntry[] = [];
  let at = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    if (at + FIELD.id + idBytes + 2 > end) return undefined;
    const flags = bytes.readUInt16BE(at + FIELD.id + idBytes);
    const name = at + FIELD.id + idBytes + (flags & EXTENDED ? 4 : 2);
    const nameEnd = name + (flags & NAME_LENGTH);
    if (nameEnd === name || bytes[nameEnd] !== 0) return undefined;
    entries.push({ path: bytes.toString("utf8", name, nameEnd), at });
    at += (nameEnd - at + 8) & ~7;
  }
  // An extension that starts with a capital is only a cache. Any other changes what the entries mean.
  while (at + 8 <= end && /[A-Z]/.test(bytes.toString("latin1", at, at + 1))) at += 8 + bytes.readUInt32BE(at + 4);
  return at === end ? entries : undefined;
}

/**
 * Git keeps file times to the nanosecond but compares them by the second, so it hashes again every file written in
 * the same second as the index: after a fresh checkout, most of the tree. Comparing nanoseconds spares that.
 * This runs `task` with an index that makes git hash only the files that may have changed.
 */
export function withExactTimes<Result>(
  tree: string,
  index: IndexFile | undefined,
  task: (env: Record<string, string>) => Promise<Result>,
): Promise<Result> {
  const second = Math.floor((index?.writtenAtMs ?? 0) / 1000);
  const racy = index?.entries.filter((entry) => index.number(entry, FIELD.mtime) >= second) ?? [];
  // Elsewhere, git and the runtime do not agree on what a change time is.
  if (!index || racy.length < MANY || process.platform !== "linux") return task({});

  const copy = Buffer.from(index.bytes);
  // A size of zero is git's own mark for "compare the content".
  for (const entry of racy) if (!isUntouched(tree, index, entry)) copy.writeUInt32BE(0, entry.at + FIELD.size);
  const body = copy.subarray(0, -index.idBytes);
  Bun.CryptoHasher.hash(index.idBytes === 20 ? "sha1" : "sha256", body).copy(copy, body.length);
  return withScratchIndex((env) => {
    writeFileSync(env.GIT_INDEX_FILE, copy);
    utimesSync(env.GIT_INDEX_FILE, second + 1, second + 1);
    return task(env);
  });
}

/** Its change time, which no program can set, is the recorded one and lies before the index's own. */
function isUntouched(tree: string, index: IndexFile, entry: IndexEntry): boolean {
  const recordedMs = index.number(entry, FIELD.ctime) * 1000 + index.number(entry, FIELD.ctime + 4) / 1e6;
  try {
    const { ctimeMs } = lstatSync(`${tree}/${entry.path}`);
    return Math.abs(ctimeMs - recordedMs) < PRECISION_MS && ctimeMs < index.writtenAtMs - PRECISION_MS;
  } catch {
    return false;
  }
}

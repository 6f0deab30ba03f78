// Reads git's index from its file, which spares every inspection a process. The layout is in gitformat-index(5).

import { closeSync, fstatSync, lstatSync, openSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withScratchIndex } from "./scratch-index";

/** For fewer files than this, it is quicker to let git hash them. */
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
const SLASH = 0x2f;

export class IndexFile {
  private decoded: IndexEntry[] | undefined;
  /** Three times as quick as the methods of a Buffer. */
  private readonly view: DataView;

  private constructor(
    readonly bytes: Buffer,
    readonly writtenAtMs: number,
    /** 20 for SHA-1, 32 for SHA-256. */
    readonly idBytes: number,
    /** Where each entry starts in the file. */
    readonly starts: number[],
  ) {
    this.view = viewOf(bytes);
  }

  /** Decoding the paths is most of the work, so it waits until they are asked for. */
  get entries(): IndexEntry[] {
    this.decoded ??= this.starts.map((at) => this.entryAt(at));
    return this.decoded;
  }

  /** The entries with a flag, the submodules, and each that lies in another folder than the one before it. */
  landmarks(): IndexEntry[] {
    const { bytes, view, idBytes } = this;
    let [folder, folderLength] = [0, 0];
    const isLandmark = (at: number) => {
      const flags = view.getUint16(at + FIELD.id + idBytes);
      const name = nameStart(at, flags, idBytes);
      let length = flags & NAME_LENGTH;
      while (length > 0 && bytes[name + length - 1] !== SLASH) length--;
      let isBeside = length === folderLength;
      for (let step = 0; isBeside && step < length; step++) isBeside = bytes[name + step] === bytes[folder + step];
      folder = name;
      folderLength = length;
      return !isBeside || flags & (ASSUME_UNCHANGED | EXTENDED) || view.getUint32(at + FIELD.mode) === GITLINK;
    };
    return this.starts.filter(isLandmark).map((at) => this.entryAt(at));
  }

  entryAt(at: number): IndexEntry {
    const flags = this.view.getUint16(at + FIELD.id + this.idBytes);
    const name = nameStart(at, flags, this.idBytes);
    return { path: this.bytes.toString("utf8", name, name + (flags & NAME_LENGTH)), at };
  }

  /** Undefined for any index but a plain one: version 4, split and sparse ones are left to git. */
  static read(gitDir: string): IndexFile | undefined {
    let fd: number | undefined;
    try {
      fd = openSync(join(gitDir, "index"), "r");
      const [{ mtimeMs }, bytes] = [fstatSync(fd), readFileSync(fd)];
      if (bytes.toString("latin1", 0, 4) !== "DIRC" || ![2, 3].includes(bytes.readUInt32BE(4))) return undefined;
      for (const idBytes of [20, 32]) {
        const starts = startsIn(bytes, idBytes);
        if (starts) return new IndexFile(bytes, mtimeMs, idBytes, starts);
      }
    } catch {
      // Git will say what is wrong with it.
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
    return undefined;
  }

  startsWrittenSince(second: number): number[] {
    return this.starts.filter((at) => this.view.getUint32(at + FIELD.mtime) >= second);
  }

  number({ at }: IndexEntry, field: number): number {
    return this.view.getUint32(at + field);
  }

  /** When the file had last changed, as git recorded it. */
  changedAtMs(entry: IndexEntry): number {
    return this.number(entry, FIELD.ctime) * 1000 + this.number(entry, FIELD.ctime + 4) / 1e6;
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

  private flags({ at }: IndexEntry, offset = 0): number {
    return this.view.getUint16(at + FIELD.id + this.idBytes + offset);
  }
}

/** Undefined unless every length agrees and the file ends where it should, which also tells the two id sizes apart. */
function startsIn(bytes: Buffer, idBytes: number): number[] | undefined {
  const [view, end] = [viewOf(bytes), bytes.length - idBytes];
  const starts: number[] = [];
  let at = HEADER_BYTES;
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    if (at + FIELD.id + idBytes + 2 > end) return undefined;
    const flags = view.getUint16(at + FIELD.id + idBytes);
    const name = nameStart(at, flags, idBytes);
    const nameEnd = name + (flags & NAME_LENGTH);
    if (nameEnd === name || bytes[nameEnd] !== 0) return undefined;
    starts.push(at);
    at += (nameEnd - at + 8) & ~7;
  }
  // An extension that starts with a capital is only a cache. Any other changes what the entries mean.
  while (at + 8 <= end && /[A-Z]/.test(bytes.toString("latin1", at, at + 1))) at += 8 + bytes.readUInt32BE(at + 4);
  return at === end ? starts : undefined;
}

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function nameStart(at: number, flags: number, idBytes: number): number {
  return at + FIELD.id + idBytes + (flags & EXTENDED ? 4 : 2);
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
  const racy = index?.startsWrittenSince(second) ?? [];
  // Elsewhere, git and the runtime do not agree on what a change time is.
  if (!index || racy.length < MANY || process.platform !== "linux") return task({});

  const copy = Buffer.from(index.bytes);
  // A size of zero is git's own mark for "compare the content".
  for (const at of racy) if (!isUntouched(tree, index, index.entryAt(at))) copy.writeUInt32BE(0, at + FIELD.size);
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
  const recordedMs = index.changedAtMs(entry);
  try {
    const { ctimeMs } = lstatSync(`${tree}/${entry.path}`);
    return Math.abs(ctimeMs - recordedMs) < PRECISION_MS && ctimeMs < index.writtenAtMs - PRECISION_MS;
  } catch {
    return false;
  }
}

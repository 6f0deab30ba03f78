// Reads git's index from its file, which spares every inspection a process. The layout is in gitformat-index(5).

import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface IndexEntry {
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

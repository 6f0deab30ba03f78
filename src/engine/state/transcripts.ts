// No client has a hook for every way in which a turn can stop, but each notes it in a file of its own: one JSON record
// on each line, with a `timestamp`. An adapter names that file, and the records that mean something.

import { closeSync, openSync, readSync, statSync } from "node:fs";
import * as z from "zod/mini";
import { isObject } from "../platform/text";

/** Only the end is read. This leaves room for a large record after the one that matters. */
const TAIL_BYTES = 1024 * 1024;
/** A client writes its records some moments after their time. */
const WRITING_MS = 500;

/** Values by dotted path. A final `*` stands for any further text, and null for a field that is absent. */
const patternSchema = z.record(z.string(), z.nullable(z.string()));

export const transcriptSchema = z.object({
  path: z.string(),
  /** `reason` is the path of the text that says why the agent stopped. */
  stops: z.array(z.object({ when: patternSchema, reason: z.optional(z.string()) })),
  /** The records that show it at work, and so waiting for nothing. */
  goesOn: z.array(patternSchema),
  /** The record of the turn's prompt, for a client that erases a turn which the person takes back. */
  opening: z.optional(patternSchema),
});
export type Transcript = z.infer<typeof transcriptSchema>;
type Pattern = z.infer<typeof patternSchema>;

export interface Entry {
  at: number;
  record: Record<string, unknown>;
}

interface Tail {
  size: number;
  writtenAt: number;
  /** Oldest first. */
  entries: Entry[];
}

interface Sign {
  at: number;
  hasStopped: boolean;
  reason?: string;
}

/** The latest sign of work or of a stop in the turn that began at `began`. */
export function lastSignIn({ path, stops, goesOn, opening }: Transcript, began: number): Sign | undefined {
  const { entries, writtenAt } = tailOf(path);
  for (const { at, record } of entries.filter(({ at }) => at >= began).reverse()) {
    const stop = stops.find(({ when }) => fits(record, when));
    if (stop) return { at, hasStopped: true, reason: stop.reason && textAt(record, stop.reason) };
    if (goesOn.some((pattern) => fits(record, pattern))) return { at, hasStopped: false };
  }
  if (!opening || writtenAt <= began || Date.now() - writtenAt < WRITING_MS) return undefined;
  const isErased = entries.some(({ at }) => at < began) && !entries.some(({ record }) => fits(record, opening));
  return isErased ? { at: writtenAt, hasStopped: true } : undefined;
}

/** Cached, because the live board asks every second. */
const tails = new Map<string, Tail>();

/** A file that cannot be read says nothing. */
export function tailOf(path: string): Tail {
  try {
    const { size, mtimeMs: writtenAt } = statSync(path);
    const known = tails.get(path);
    if (known?.size === size && known.writtenAt === writtenAt) return known;
    // A pipe or a device has no size, and is never opened.
    const lines = size > 0 ? lastBytesOf(path, size).toString().split("\n") : [];
    const tail = { size, writtenAt, entries: lines.flatMap(entryIn).sort((a, b) => a.at - b.at) };
    tails.set(path, tail);
    return tail;
  } catch {
    return { size: 0, writtenAt: 0, entries: [] };
  }
}

function lastBytesOf(path: string, size: number): Buffer {
  const bytes = Buffer.alloc(Math.min(size, TAIL_BYTES));
  const file = openSync(path, "r");
  try {
    return bytes.subarray(0, readSync(file, bytes, { position: size - bytes.length }));
  } finally {
    closeSync(file);
  }
}

function entryIn(line: string): Entry[] {
  try {
    const record = JSON.parse(line);
    const at = Date.parse(record.timestamp);
    return at ? [{ at, record }] : [];
  } catch {
    // The first line has lost its start, and the last may be unfinished.
    return [];
  }
}

export function fits(record: Entry["record"], pattern: Pattern): boolean {
  return Object.entries(pattern).every(([path, wanted]) => {
    const text = textAt(record, path);
    return wanted?.endsWith("*") ? text?.startsWith(wanted.slice(0, -1)) : text === (wanted ?? undefined);
  });
}

export function textAt(record: Entry["record"], path: string): string | undefined {
  let value: unknown = record;
  for (const key of path.split("."))
    value = isObject(value) || Array.isArray(value) ? Reflect.get(value, key) : undefined;
  return value === undefined || typeof value === "object" ? undefined : String(value);
}

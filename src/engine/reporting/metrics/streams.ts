// Reads the event streams a chunk at a time, so that no stream is ever in memory as a whole.

import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import type { HasState } from "../../platform/layout";
import { LineReader } from "../../platform/lines";
import { plural } from "../../platform/text";
import { parseEvent, type StoredEvent, streamsOf } from "../../state/events";

const TAIL_BYTES = 4096;

/** Takes one event and its time in milliseconds. */
export type Visitor = (event: StoredEvent, at: number) => void;

/** Judged by the last lines of each stream, since copying a repository changes its files' times. */
export function latestSession(state: HasState): string | undefined {
  const newest = new Newest<StoredEvent>(1);
  const reader = new StreamReader();
  for (const file of streamsOf(state)) reader.read(file, (event, at) => newest.offer(event, at), TAIL_BYTES);
  return newest.inOrder()[0]?.sessionId;
}

/** Reads streams for one report. Nothing in them stops it; what it passes over comes out as warnings. */
export class StreamReader {
  skippedLines = 0;
  private firstSkipped = "";
  private file = "";
  private line = 0;
  private readonly unreadable: string[] = [];

  read(file: string, visit: Visitor, lastBytes = Infinity): void {
    try {
      const size = entryAt(file)?.size;
      if (!size) return;
      this.file = file;
      this.line = 0;
      using lines = new LineReader(file, Math.max(0, size - lastBytes));
      for (const line of lines) {
        this.line++;
        // Trimming also takes off a carriage return and a BOM.
        const text = line.trim();
        if (text === "") continue;
        const event = parseEvent(text);
        const at = event ? Date.parse(event.ts) : Number.NaN;
        if (event && !Number.isNaN(at)) visit(event, at);
        else this.skipLine();
      }
    } catch (error) {
      this.unreadable.push(`${file} could not be read and was left out. ${explain(error).message}`);
    }
  }

  /** Counts the line being read as one that could not be used. */
  skipLine(): void {
    if (this.skippedLines++ === 0) this.firstSkipped = `${this.file}:${this.line}`;
  }

  get warnings(): string[] {
    if (this.skippedLines === 0) return this.unreadable;
    const lines = plural(this.skippedLines, "line");
    const skipped = `Skipped ${lines}: torn, not UTF-8 or of an unknown kind. The first is ${this.firstSkipped}.`;
    return [skipped, ...this.unreadable];
  }
}

/** A field of an event as text, whatever its writer put there. */
export function fieldText(field: unknown, fallback = "unknown"): string {
  return typeof field === "string" ? field : fallback;
}

/** Keeps the newest `limit` of any number of items, offered in any order. Of two with one time, the later is newer. */
export class Newest<Item> {
  private kept: { item: Item; at: number }[] = [];
  private tooOld = -Infinity;

  constructor(private readonly limit: number) {}

  offer(item: Item, at: number): void {
    if (at < this.tooOld) return;
    this.kept.push({ item, at });
    // Trimming in batches keeps the cost of sorting per item small.
    if (this.kept.length >= this.limit * 2 + 64) this.trim();
  }

  /** Oldest first. */
  inOrder(): Item[] {
    this.trim();
    return this.kept.map(({ item }) => item);
  }

  private trim(): void {
    this.kept = this.kept.sort((a, b) => a.at - b.at).slice(-this.limit);
    if (this.kept.length === this.limit) this.tooOld = this.kept[0]?.at ?? this.tooOld;
  }
}

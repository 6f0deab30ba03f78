import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { explain, TreewardError } from "./errors";
import { listFolder, readText, writeAtomically } from "./files";
import { type HasState, SCHEMA_VERSION, type StatePart, statePath } from "./layout";
import { treeward } from "./next-action";
import { makePrivate } from "./sharing";
import { isObject } from "./text";

/** A record that is on file and cannot be used. It is reported, and never rewritten. */
export interface Damage {
  file: string;
  error: TreewardError;
}

export function readRecord<Schema extends z.ZodMiniType>(file: string, schema: Schema): z.infer<Schema> | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  const corrupt = (why: string) =>
    new TreewardError("STATE_CORRUPT", `${file} is corrupt (${why}). It was left as it is.`, [treeward("doctor")]);
  let record: unknown;
  try {
    record = JSON.parse(text);
  } catch {
    throw corrupt("not valid JSON");
  }
  if (!isObject(record) || typeof record.schemaVersion !== "number") throw corrupt("no schemaVersion");
  if (record.schemaVersion > SCHEMA_VERSION) {
    throw new TreewardError(
      "STATE_TOO_NEW",
      `${file} was written by a newer treeward (format ${record.schemaVersion}). It was left as it is; upgrade treeward.`,
    );
  }
  const checked = z.safeParse(schema, record);
  if (!checked.success) throw corrupt(`bad field "${checked.error.issues[0]?.path.join(".")}"`);
  return checked.data;
}

/** For a record that holds nothing irreplaceable: a damaged one reads as none. */
export function readDisposable<Schema extends z.ZodMiniType>(file: string, schema: Schema) {
  try {
    return readRecord(file, schema);
  } catch {
    return undefined;
  }
}

export function writeRecord(file: string, record: object, mode?: number, draftDir?: string): void {
  writeAtomically(file, `${JSON.stringify({ schemaVersion: SCHEMA_VERSION, ...record }, null, 2)}\n`, mode, draftDir);
}

/** Opens a part of the state folder that has one `<id>.json` for each record. It is private, since they quote tasks. */
export function recordFolder<Schema extends z.ZodMiniType<object>>(part: StatePart, schema: Schema) {
  return (state: HasState) => new RecordFolder(state, part, schema);
}

class RecordFolder<Schema extends z.ZodMiniType<object>> {
  constructor(
    private readonly state: HasState,
    private readonly part: StatePart,
    private readonly schema: Schema,
  ) {}

  fileOf(id: string): string {
    return statePath(this.state, this.part, `${id}.json`);
  }

  ids(): string[] {
    const names = listFolder(statePath(this.state, this.part));
    return names.flatMap((name) => (name.endsWith(".json") ? name.slice(0, -5) : []));
  }

  get(id: string): z.infer<Schema> | undefined {
    return readRecord(this.fileOf(id), this.schema);
  }

  put(id: string, record: z.infer<Schema>, draftDir?: string): void {
    makePrivate(this.state, this.part);
    writeRecord(this.fileOf(id), record, undefined, draftDir);
  }

  delete(id: string): void {
    rmSync(this.fileOf(id), { force: true });
  }

  /** One damaged file never hides the others. */
  scan(ids = this.ids()): { records: z.infer<Schema>[]; damaged: Damage[] } {
    const records: z.infer<Schema>[] = [];
    const damaged: Damage[] = [];
    for (const id of ids) {
      try {
        const record = this.get(id);
        if (record) records.push(record);
      } catch (error) {
        damaged.push({ file: this.fileOf(id), error: explain(error) });
      }
    }
    return { records, damaged };
  }

  all(): z.infer<Schema>[] {
    return this.scan().records;
  }

  where(test: (record: z.infer<Schema>) => unknown): z.infer<Schema>[] {
    return this.all().filter(test);
  }

  find(test: (record: z.infer<Schema>) => unknown): z.infer<Schema> | undefined {
    return this.all().find(test);
  }
}

/**
 * A list that holds nothing irreplaceable. A damaged one reads as empty, and an empty one is deleted, so that the
 * gate can tell from one `stat` that there is nothing to do.
 */
export class ShortList<Item extends z.ZodMiniType> {
  constructor(
    private readonly file: string,
    private readonly item: Item,
  ) {}

  read(): z.infer<Item>[] {
    return readDisposable(this.file, z.object({ entries: z.array(this.item) }))?.entries ?? [];
  }

  write(entries: z.infer<Item>[]): void {
    if (entries.length > 0) writeRecord(this.file, { entries });
    else rmSync(this.file, { force: true });
  }
}

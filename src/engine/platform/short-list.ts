import { rmSync } from "node:fs";
import * as z from "zod/mini";
import { readRecord, writeRecord } from "./records";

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
    try {
      return readRecord(this.file, z.object({ entries: z.array(this.item) }))?.entries ?? [];
    } catch {
      return [];
    }
  }

  write(entries: z.infer<Item>[]): void {
    if (entries.length > 0) writeRecord(this.file, { entries });
    else rmSync(this.file, { force: true });
  }
}

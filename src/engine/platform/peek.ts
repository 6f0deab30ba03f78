// Reading for the gate's pass path, where importing node:fs would cost more than everything else together.

import { isObject } from "./text";

/** A file's text, or undefined if it is missing, empty or unreadable. */
export async function peekText(path: string): Promise<string | undefined> {
  const file = Bun.file(path);
  return file.size > 0 ? file.text().catch(() => undefined) : undefined;
}

export async function peekRecord(path: string): Promise<Record<string, unknown> | undefined> {
  try {
    const text = await peekText(path);
    const record: unknown = text && JSON.parse(text);
    return isObject(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

export function hasContent(path: string): boolean {
  return Bun.file(path).size > 0;
}

// Reading for the gate's pass path, where importing node:fs would cost more than everything else together.

import { decodeText, isObject } from "./text";

/** The limit for a configuration, a client's settings and `.worktreeinclude`. */
export const MOST_SETTINGS_BYTES = 1024 * 1024;

/** A file's text, or undefined if it is missing, empty, unreadable, over `mostBytes`, a pipe or a device. */
export async function peekText(path: string, mostBytes = Number.MAX_SAFE_INTEGER): Promise<string | undefined> {
  const file = Bun.file(path);
  // The size of a pipe or a device is infinite.
  return file.size > 0 && file.size <= mostBytes ? file.bytes().then(decodeText, () => undefined) : undefined;
}

export async function peekRecord(path: string, mostBytes?: number): Promise<Record<string, unknown> | undefined> {
  try {
    const text = await peekText(path, mostBytes);
    const record: unknown = text && JSON.parse(text);
    return isObject(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

export function hasContent(path: string): boolean {
  const { size } = Bun.file(path);
  return size > 0 && size < Infinity;
}

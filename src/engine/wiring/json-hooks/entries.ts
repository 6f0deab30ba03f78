// Finds hooks in a client's settings.

import { isObject } from "../../platform/text";
import { type HookCommand, readHookCommand } from "../command-line";
import type { HookEntry, JsonHookSettings, JsonPath } from "./index";

export type OurEntry = HookEntry & HookCommand;

export function valueAt(value: unknown, path: JsonPath): unknown {
  return path.reduce((parent, key) => (parent as Record<string, unknown> | null | undefined)?.[key], value);
}

export function listAt(value: unknown, path: JsonPath): unknown[] {
  const list = valueAt(value, path);
  return Array.isArray(list) ? list : [];
}

export function hookEntries(settings: unknown): HookEntry[] {
  const hooks = valueAt(settings, ["hooks"]);
  return Object.keys(isObject(hooks) ? hooks : {}).flatMap((event) =>
    listAt(hooks, [event]).flatMap((matching, group) =>
      listAt(matching, ["hooks"]).flatMap((fields, index) =>
        isObject(fields) ? { event, group, index, matcher: valueAt(matching, ["matcher"]), fields } : [],
      ),
    ),
  );
}

export function ourEntries(settings: unknown): OurEntry[] {
  return hookEntries(settings).flatMap((entry) => {
    const command = readHookCommand(entry.fields.command);
    return command ? { ...entry, ...command } : [];
  });
}

/** The key by which `settings` turns our hooks off, or expressly on. */
export function hookSwitch(
  { switches }: JsonHookSettings,
  settings: unknown,
): { key: string; off: boolean } | undefined {
  for (const { path, off } of switches) {
    const [key, value] = [path.join("."), valueAt(settings, path)];
    if (off === "listed" && listAt(settings, path).some(readHookCommand)) return { key, off: true };
    if (off !== "listed" && typeof value === "boolean") return { key, off: value === off };
  }
  return undefined;
}

/** Whether an edit of a settings file drops, alters or disables a hook of ours. Breaking the file drops them all. */
export function removesOurEntries(wiring: JsonHookSettings, before: string, after: string): boolean {
  const [old, edited] = [before, after].map(parseLeniently);
  if (hookSwitch(wiring, edited)?.off && !hookSwitch(wiring, old)?.off) return true;
  if (isStrictJson(before) && !isStrictJson(after)) return ourEntries(old).length > 0;
  const essence = ({ event, matcher, fields }: HookEntry) => [event, matcher, fields];
  const kept = ourEntries(edited).map(essence);
  return ourEntries(old).some((entry) => !kept.some((other) => Bun.deepEquals(other, essence(entry))));
}

export function parseLeniently(text: string): unknown {
  try {
    return Bun.JSONC.parse(text.trimStart());
  } catch {
    return undefined;
  }
}

function isStrictJson(text: string): boolean {
  try {
    JSON.parse(text.trimStart());
    return true;
  } catch {
    return false;
  }
}

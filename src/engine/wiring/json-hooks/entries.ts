// Finds hooks in a client's settings. A file that cannot be read counts as empty.

import { join, resolve } from "node:path";
import { entryAt, listFolder, readSmallFile } from "../../platform/files";
import { homeDir } from "../../platform/paths";
import { decodeText, isObject } from "../../platform/text";
import type { FileEdit } from "../../sessions/agent";
import { type HookCommand, readHookCommand } from "../command-line";
import type { HookEntry, JsonHookSettings, JsonPath } from "./client";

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

/** A client that has a shared file takes the local one from the main checkout, wherever it starts. */
export function projectHooks({ folder, files }: JsonHookSettings, checkout: string): string[] {
  const file = `${folder}/${files.shared ?? files.local}`;
  const settings = peekSettings(join(checkout, file));
  return hookEntries(settings).length > ourEntries(settings).length ? [file] : [];
}

export function isStrict({ strictFields }: JsonHookSettings, entries: OurEntry[]): boolean {
  return strictFields !== undefined && entries.some(({ fields }) => Bun.deepMatch(strictFields, fields));
}

/** The key by which `settings` turns our hooks off, or expressly on. */
function hookSwitch({ switches }: JsonHookSettings, settings: unknown): { key: string; off: boolean } | undefined {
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

export function userFolderOf(wiring: JsonHookSettings): string {
  return resolve(wiring.userFolder(process.env, homeDir()));
}

export function settingsFiles(wiring: JsonHookSettings, mainCheckout: string | undefined) {
  const { folder, files } = wiring;
  const inCheckout = (name: string | undefined) => mainCheckout && name && join(mainCheckout, folder, name);
  const [local, user] = [inCheckout(files.local), join(userFolderOf(wiring), files.user)];
  return {
    // In a home folder that is itself a repository, the two can be one file.
    local: local === user ? undefined : local,
    shared: inCheckout(files.shared),
    user,
  };
}

/** Every file that the client takes hooks from, the one that overrides the others first. */
export function settingsInForce(wiring: JsonHookSettings, mainCheckout: string | undefined) {
  const files = new Set([...(wiring.managed?.files() ?? []), ...Object.values(settingsFiles(wiring, mainCheckout))]);
  return [...files].flatMap((file) => (file ? { file, settings: peekSettings(file) } : []));
}

export function peekSettings(file: string): unknown {
  return parseLeniently(textIfReadable(file));
}

/** The setting that keeps the client from running our hooks. */
export function disablingSetting(wiring: JsonHookSettings, mainCheckout: string | undefined) {
  const policy = managedHooksOnly(wiring);
  if (policy) return policy;
  const [decisive] = settingsInForce(wiring, mainCheckout).flatMap(({ file, settings }) => {
    const found = hookSwitch(wiring, settings);
    return found ? { file, ...found } : [];
  });
  return decisive?.off ? decisive : undefined;
}

/** It is no obstacle where the administrator has put our hooks among their own. */
function managedHooksOnly({ managed }: JsonHookSettings) {
  if (!managed) return undefined;
  const key = managed.onlyOwnHooks;
  const files = managed.files().map((file) => ({ file, settings: peekSettings(file) }));
  const decisive = files.find(({ settings }) => typeof valueAt(settings, [key]) === "boolean");
  const hasOurs = files.some(({ settings }) => ourEntries(settings).length > 0);
  return decisive && valueAt(decisive.settings, [key]) && !hasOurs ? { file: decisive.file, key } : undefined;
}

/** Whether the agent's own worktree feature reaches us in this repository, through any scope. */
export function hasCreateHook(wiring: JsonHookSettings, mainCheckout: string | undefined): boolean {
  const entries = settingsInForce(wiring, mainCheckout).flatMap(({ settings }) => ourEntries(settings));
  return entries.some(({ runs }) => runs === "worktree hook create") && !disablingSetting(wiring, mainCheckout);
}

/** An edit whose result cannot be known is taken to leave nothing. */
export function fileUnhookedBy(wiring: JsonHookSettings, { path, apply }: FileEdit): string | undefined {
  const files = entryAt(path)?.isDirectory() ? listFolder(path).map((name) => join(path, name)) : [path];
  return files.filter(wiring.isSettingsFile).find((file) => {
    const before = textIfReadable(file);
    return removesOurEntries(wiring, before, apply?.(before) ?? "");
  });
}

function textIfReadable(file: string): string {
  try {
    return decodeText(readSmallFile(file) ?? new Uint8Array());
  } catch {
    return "";
  }
}

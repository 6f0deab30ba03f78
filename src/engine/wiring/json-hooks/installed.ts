import { join, resolve } from "node:path";
import { entryAt, listFolder, readText } from "../../platform/files";
import { homeDir } from "../../platform/paths";
import type { FileEdit } from "../../sessions/agent";
import { hookSwitch, ourEntries, parseLeniently, removesOurEntries } from "./entries";
import type { JsonHookSettings } from "./index";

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
  const files = new Set(Object.values(settingsFiles(wiring, mainCheckout)));
  return [...files].flatMap((file) => (file ? { file, settings: peekSettings(file) } : []));
}

export function peekSettings(file: string): unknown {
  return parseLeniently(textIfReadable(file));
}

/** The setting that keeps the client from running our hooks. */
export function disablingSetting(wiring: JsonHookSettings, mainCheckout: string | undefined) {
  const [decisive] = settingsInForce(wiring, mainCheckout).flatMap(({ file, settings }) => {
    const found = hookSwitch(wiring, settings);
    return found ? { file, ...found } : [];
  });
  return decisive?.off ? decisive : undefined;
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
    return readText(file) ?? "";
  } catch {
    return "";
  }
}

// Quick questions about what is installed. A file that cannot be read counts as empty.

import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { canonical, readText } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { homeDir } from "../platform/paths";
import { hookSwitch, ourEntries, parseLeniently } from "./entries";
import type { Adapter, AgentWiring } from "./types";

export function isThisBinary(path: string): boolean {
  return canonical(path) === canonical(process.execPath);
}

export function describeOtherBinary(path: string): string {
  return `${path}, which ${existsSync(path) ? "is not this treeward" : "no longer exists"}`;
}

export function userFolderOf(wiring: AgentWiring): string {
  return resolve(wiring.userFolder(process.env, homeDir()));
}

export function settingsFiles(wiring: AgentWiring, mainCheckout: string | undefined) {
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
export function settingsInForce(wiring: AgentWiring, mainCheckout: string | undefined) {
  const files = new Set(Object.values(settingsFiles(wiring, mainCheckout)));
  return [...files].flatMap((file) => (file ? { file, settings: peekSettings(file) } : []));
}

export function peekSettings(file: string): unknown {
  try {
    return parseLeniently(readText(file) ?? "");
  } catch {
    return undefined;
  }
}

/** The setting that keeps the client from running our hooks. */
export function disablingSetting(wiring: AgentWiring, mainCheckout: string | undefined) {
  const [decisive] = settingsInForce(wiring, mainCheckout).flatMap(({ file, settings }) => {
    const found = hookSwitch(settings);
    return found ? { file, ...found } : [];
  });
  return decisive?.off ? decisive : undefined;
}

/** Whether the agent's own worktree feature reaches us in this repository, through any scope. */
export function hasCreateHook({ wiring }: Adapter, { mainCheckout }: Pick<Repository, "mainCheckout">): boolean {
  const entries = settingsInForce(wiring, mainCheckout).flatMap(({ settings }) => ourEntries(settings));
  return entries.some(({ runs }) => runs === "worktree hook create") && !disablingSetting(wiring, mainCheckout);
}

/** The absolute path to call this binary by: the symlink it was started through, if any, since that survives upgrades. */
export function stablePath(): string {
  const { argv0, execPath } = process;
  const called = isAbsolute(argv0) || /[/\\]/.test(argv0) ? resolve(argv0) : Bun.which(argv0);
  return called && canonical(called) === canonical(execPath) ? resolve(called) : execPath;
}

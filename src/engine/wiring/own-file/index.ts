// The installer for clients that load every file in one of the user's folders, as hooks or as a plugin. treeward has a
// whole file there to itself. The gate loads this module with every adapter, so it loads the rest only when asked.

import { resolve, sep } from "node:path";
import type { Project } from "../../config/project";
import { homeDir } from "../../platform/paths";
import type { Agent, Env, FileEdit, Payload } from "../../sessions/agent";
import type { Check } from "../check";
import type { InstalledGate } from "../gate-proof";
import type { Adapter, Installer, ScopeStatus } from "../installer";

/** All that differs between two installs. */
export interface Install {
  binary: string;
  strict: boolean;
}

/** How treeward is written into one client's folder. */
export interface OwnFileSettings {
  /** The client's name on PATH. */
  program: string;
  userFolder(env: Env, home: string): string;
  /** Relative to that folder. */
  file: string;
  /** Whether `path` is another file by which the client can be told to skip ours. It reads no file. */
  isSettingsFile?(path: string): boolean;
  format(): Promise<OwnFileFormat>;
}

/** The part of it that the gate's ordinary path does without. */
export interface OwnFileFormat {
  write(install: Install): string;
  /** Undefined if `text` is not of our writing. */
  read(text: string): Install | undefined;
  /** Equal for two texts that differ only in a way that the client ignores. */
  essence(text: string): unknown;
  hooks(install: Install): ScopeStatus["hooks"];

  gate(install: Install): Pick<InstalledGate, "argv" | "command">;
  /** The payload of a shell call, for proving the gate. */
  sampleCall(command: string, cwd: string): Payload;
  /** Whether this edit of a settings file may make the client skip our file. */
  switchesOff?(edit: FileEdit): Promise<boolean>;
  obstacles(project: Project | undefined): Promise<Check[]>;
  /** Worth knowing after an install, though nothing we could check. */
  tip?(project: Project): string;
}

export interface OwnFileClient extends Agent {
  wiring: OwnFileSettings;
  format: OwnFileFormat;
}

export function withOwnFile(wiring: OwnFileSettings, agent: Omit<Adapter, "installer">): Adapter {
  const client = async () => ({ ...agent, wiring, format: await wiring.format() });
  const installer: Installer = {
    scopes: ["user"],
    plan: async (request) => (await import("./install")).plan(await client(), request),
    status: async (project) => (await import("./status")).status(await client(), project),
    protects: {
      path: (path) => leadsToOwnFile(wiring, path) || Boolean(wiring.isSettingsFile?.(path)),
      against: async (edit) => (await import("./status")).fileUnhookedBy(await client(), edit),
    },
    probe: async (project) => (await import("./status")).probe(await client(), project),
  };
  return Object.assign(agent, { installer });
}

export function userFolderOf(wiring: OwnFileSettings): string {
  return resolve(wiring.userFolder(process.env, homeDir()));
}

export function ownFileOf(wiring: OwnFileSettings): string {
  return resolve(userFolderOf(wiring), wiring.file);
}

/** Whether `path` is our file, or one of the client's folders that hold it. */
export function leadsToOwnFile(wiring: OwnFileSettings, path: string): boolean {
  return path.startsWith(userFolderOf(wiring)) && (ownFileOf(wiring) + sep).startsWith(path + sep);
}

// What an adapter says of a client that loads a whole file of ours, and where that file then is.

import { resolve, sep } from "node:path";
import type { Project } from "../../config/project";
import { homeDir } from "../../platform/paths";
import type { Agent, Env, FileEdit, Payload } from "../../sessions/agent";
import type { Check } from "../check";
import type { InstalledGate } from "../gate-proof";
import type { ScopeStatus } from "../installer";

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
  /** A glob for the files from which it loads a project's own hooks, relative to a checkout. */
  projectHooks: string;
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
  obstacles(project: Project | undefined, userFolder: string): Promise<Check[]>;
  /** Worth knowing after an install, though nothing we could check. */
  tip?(project: Project): string;
}

export interface OwnFileClient extends Agent {
  wiring: OwnFileSettings;
  format: OwnFileFormat;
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

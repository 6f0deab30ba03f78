// What an adapter says of a client that takes its hooks from JSON settings.

import type { Folders } from "../../config/root";
import type { Agent, Env, Payload } from "../../sessions/agent";
import type { Check } from "../check";
import type { EntryPoint } from "../command-line";
import type { Scope } from "../installer";

export type Settings = Record<string, unknown>;

export type JsonPath = readonly (string | number)[];

export interface HookPoint {
  event: string;
  matcher?: string;
  runs: EntryPoint;
  /** Where the client allows this event less time than the others. */
  timeout?: number;
  /** The first release of the client that may be given this hook. */
  since?: string;
  /** Its command exits with 0 whatever happens, for a client that would take a failure for an answer. */
  hidesFailure?: boolean;
  /** The client does not wait for it, and takes no answer from it. */
  async?: boolean;
}

/** One hook in a settings file: `hooks[event][group].hooks[index]`. */
export interface HookEntry {
  event: string;
  group: number;
  index: number;
  matcher: unknown;
  fields: Settings;
}

export interface Installed {
  scope: Scope;
  file: string;
  userFolder: string;
  /** Ours only. */
  hooks: HookEntry[];
  /** Undefined outside a repository. */
  folders: Folders | undefined;
  /** What the settings of all scopes list at `extraFoldersPath`. */
  extraFolders: unknown[];
}

/** How treeward is written into one client's settings. */
export interface JsonHookSettings {
  /** The client's own folder, in a repository and in the home folder. */
  folder: string;
  /** Whether `path` is a file the client reads hooks from. The gate asks this of every write, so it reads no file. */
  isSettingsFile(path: string): boolean;

  /** The client's name on PATH. */
  program: string;
  /** Tells the client's release, where a hook depends on that. */
  npmPackage?: string;
  userFolder(env: Env, home: string): string;
  /** Files in the repository's folder and the user's. The client also reads `shared`, which we never write. */
  files: Record<Scope, string> & { shared?: string };
  /** An administrator's files, which override the others, and the key by which they allow only their own hooks. */
  managed?: { files(): string[]; onlyOwnHooks: string };
  /** First the scope that reaches subfolders and linked worktrees, then any that adds to it where it can. */
  defaultScopes: [Scope, ...Scope[]];
  /** What the client accepts beyond plain JSON. */
  tolerates: ("comments" | "bom")[];
  /** Whether one command in two files runs only once. */
  mergesIdenticalHooks: boolean;
  /** The places in `settings` that make the client drop the whole file, each with what it must be. */
  mistypedKeys?(settings: Settings): [path: JsonPath, expected: string][];

  /** The settings that switch hooks off: by a value, or by listing their commands. */
  switches: { path: string[]; off: boolean | "listed" }[];
  hooks: HookPoint[];
  /** Whether its calls must say `--agent`. */
  namesItself: boolean;
  /** Ten minutes, in the client's unit. */
  timeout: number;
  windowsShell: "sh" | "powershell";
  /** What makes the client block a call when the gate itself fails. */
  strictFields?: Settings;

  denyRules?: {
    path: string[];
    forSkill(skill: string): string;
    /** The spelling that works, for a rule that the client ignores. */
    respell(rule: string): string | undefined;
  };
  allowRules?: { path: string[]; forCommand(line: string): string };
  /** The list of folders outside the checkout that the agent may work in. */
  extraFoldersPath?: string[];

  /** The payload of a shell call, for proving the gate. */
  sampleCall(command: string, cwd: string): Payload;
  unmetRequirements?(installed: Installed): Promise<Check[]>;
  /** Worth knowing after an install, though nothing we could check. */
  tip?(folders: Folders): string;
}

export type JsonClient = Agent & { wiring: JsonHookSettings };

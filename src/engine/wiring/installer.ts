// How treeward gets into a client. json-hooks/ adds entries to its JSON settings; own-file/ gives it a whole file.

import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { type CommandLine, treeward } from "../platform/next-action";
import type { Agent, Env, FileEdit, Payload } from "../sessions/agent";
import type { FileChange } from "./change";
import type { Check } from "./check";

/** All that treeward knows of one client. */
export interface Adapter extends Agent {
  installer: Installer;
  /** For a client that asks the session hook for the worktree root as it starts, to let its agents work there. */
  rootRequest?: { isIn(payload: Payload): boolean; formatAnswer(root: string, hasPorts: boolean): string };
  /** For a client that can call `session env` before each shell command. */
  shellVariables?: {
    /** Where a session's start has to arrange that call. */
    arrange?(env: Env): Promise<void>;
    format(variables: Record<string, string>): string;
  };
}

/** `project` is undefined outside a repository, where only the user scope exists. */
export interface Installer {
  /** Those at which it can install. */
  scopes: readonly Scope[];
  /** Touches nothing. */
  plan(request: PlanRequest): Promise<Plan>;
  status(project: Project | undefined): Promise<InstallStatus>;
  /** The files by which an agent could switch treeward off. */
  protects: {
    /** From the text alone, since the gate asks this of every write: such a file, or the folder that holds it. */
    path(path: string): boolean;
    /** The file whose hooks this edit would take out, if any. */
    against(edit: FileEdit): Promise<string | undefined>;
  };
  /** The files in `checkout` that hold the project's own hooks, and that a worktree needs too. They are relative. */
  projectHooks(checkout: string): Promise<string[]>;
  /** Reads the installation as the client would, and calls the gate as the client would. */
  probe(project: Project): Promise<Check[]>;
}

export type Scope = "local" | "user";
export type Verdict = "in sync" | "drifted" | "absent";

export interface PlanRequest {
  action: "install" | "uninstall";
  project: Project | undefined;
  /** Default: those that work best for the client. */
  scope?: Scope;
  /** Have the client block a call when the gate itself fails. Default: as each scope has it now. */
  strict?: boolean;
  /** Command lines that the client should run without a prompt, whatever arguments follow. */
  allow?: readonly string[];
}

export interface Plan {
  changes: (FileChange & { scope: Scope })[];
  warnings: string[];
  /** Worth knowing afterwards, though nothing that we could check. */
  tips: string[];
  apply(): void;
}

export interface InstallStatus {
  isOnThisMachine: boolean;
  /** The client's own worktree feature reaches us here. */
  hasCreateHook: boolean;
  defaultScope: Scope;
  /** Those that exist here. */
  scopes: ScopeStatus[];
  /** What only the person can do before the client obeys, or makes full use of, what is installed. */
  obstacles: Check[];
}

export interface ScopeStatus {
  scope: Scope;
  file: string;
  /** What names it to `hooks install` and `uninstall`. */
  flags: string[];
  /** It was installed, though it may have lost every hook since. */
  wasInstalled: boolean;
  /** The client is given the worktree root, which must then exist when it starts. */
  needsRoot: boolean;
  verdict: Verdict;
  strict: boolean;
  hooks: { event: string; matcher: unknown; command: unknown }[];
  /** Each way in which it differs from a fresh install. */
  drift: string[];
  denyRules: { wanted: string[]; onDisk: string[] };
  /** Why it could not be compared with a fresh install. */
  error?: TreewardError;
}

export function statusesOf(agents: readonly Adapter[], project: Project | undefined) {
  return Promise.all(agents.map(async (agent) => ({ agent, ...(await agent.installer.status(project)) })));
}

export function pickScope<Found extends Pick<ScopeStatus, "scope" | "flags">>(
  scopes: Found[],
  wanted: Scope,
  project: Project | undefined,
): Found {
  const found = scopes.find(({ scope }) => scope === wanted);
  if (found) return found;
  const place = project ? `${project.home} has no main checkout of its own` : "This is not a git repository";
  const message = `${place}, so it has no local settings. Nothing was changed.`;
  throw new TreewardError(
    "NOT_A_REPOSITORY",
    message,
    scopes.map((other) => installCommand(other)),
  );
}

export function aboutNoAllowRules(client: string): string {
  return `${client} has no setting for --allow.`;
}

export function installCommand({ flags, strict }: { flags: string[]; strict?: boolean }): CommandLine {
  return treeward("hooks install", ...flags, ...(strict ? ["--strict"] : []));
}

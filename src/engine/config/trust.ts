// Cloning a repository must never be enough to run its code. What was accepted is kept in the git folder,
// which no clone or pull can fill.

import { join, relative, resolve, sep } from "node:path";
import * as z from "zod/mini";
import { explain } from "../platform/errors";
import { canonical, entryAt } from "../platform/files";
import { digest } from "../platform/ids";
import { statePath } from "../platform/layout";
import { expandHome, homeDir, isWithin, upwardsFrom } from "../platform/paths";
import { readRecord, writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import type { Commands, Project } from "./project";

/** A worktree is a copy of the repository's files. Put where an editor, a shell or an agent loads plugins, they would run. */
const HOLDS_PLUGINS = /^(\..*|node_modules|(site|dist)-packages|Library|AppData|etc|usr|opt|lib(32|64)?)$/i;
const MADE_FOR_TREES = /^\.(cache|.*tree.*)$/i;

export const trustSchema = z.object({ digest: z.string() });

export const UNTRUSTED_WARNING =
  "The commands in treeward.toml were skipped, because nobody has accepted them. " +
  "Have the person run `treeward trust`, then run `treeward worktree setup`.";
const UNTRUSTED_ROOT_WARNING =
  "The root in treeward.toml was not used, because other programs may load files from there. " +
  "Have the person run `treeward trust` to accept it for later worktrees.";

/** What the repository's own file would run, as the person must see it. */
export function repositoryCommands(project: Project): [where: string, command: string][] {
  const { config } = project;
  const { setup = [], teardown = [], resources = {}, containerImage, containerArgs } = config.commands.repository;
  const rows: [string, string | undefined][] = [
    ...Object.entries(resources).flatMap(([name, { create, destroy }]): [string, string][] => [
      [`create ${name}`, create],
      [`destroy ${name}`, destroy],
    ]),
    ...setup.map((command): [string, string] => ["setup", command]),
    ...teardown.map((command): [string, string] => ["teardown", command]),
    ["worktree root", riskyRoot(project)],
    ["container image", containerImage],
    ["container args", containerArgs?.length ? JSON.stringify(containerArgs) : undefined],
  ];
  return rows.filter((row): row is [string, string] => row[1] !== undefined);
}

export function isTrusted(project: Project): boolean {
  if (repositoryCommands(project).length === 0) return true;
  return acceptedDigest(project) === digestOf(project);
}

export function acceptCommands(project: Project): void {
  acceptedDigest(project);
  const record = { digest: digestOf(project), acceptedAt: timestamp(), commands: repositoryCommands(project) };
  writeRecord(statePath(project, "trust"), record);
}

/** The user's own commands need no trust. */
export function usableCommands(project: Project): Commands {
  return isTrusted(project) ? allCommands(project) : project.config.commands.user;
}

export function allCommands({ config }: Project): Commands {
  const { user, repository } = config.commands;
  const resources = { ...user.resources, ...repository.resources };
  // The user's come last and win: they hold what this machine needs, and the limits the person chose.
  const containerArgs = [...(repository.containerArgs ?? []), ...(user.containerArgs ?? [])];
  return { ...user, ...repository, resources, containerArgs };
}

export function usableRoot(project: Project): string | undefined {
  const { user, repository } = project.config.root;
  return riskyRoot(project) && !isTrusted(project) ? user : (repository ?? user);
}

/** What a setup goes without, for lack of trust. */
export function skippedSettings(project: Project): { untrusted: boolean; warnings: string[] } {
  const skipped = isTrusted(project) ? [] : repositoryCommands(project);
  const isRoot = ([where]: [string, string]) => where === "worktree root";
  return { untrusted: !skipped.every(isRoot), warnings: skipped.filter(isRoot).map(() => UNTRUSTED_ROOT_WARNING) };
}

function riskyRoot({ config, home }: Project): string | undefined {
  const root = config.root.repository && resolveRoot(home, config.root.repository);
  return root && isRiskyRoot(home, root) ? root : undefined;
}

/** A corrupt record accepts nothing, and can be replaced. One from a newer treeward throws. */
function acceptedDigest(project: Project): string | undefined {
  try {
    return readRecord(statePath(project, "trust"), trustSchema)?.digest;
  } catch (error) {
    if (explain(error).code === "STATE_CORRUPT") return undefined;
    throw error;
  }
}

function digestOf(project: Project): string {
  return digest(JSON.stringify(repositoryCommands(project)), 64);
}

export function resolveRoot(home: string, root: string): string {
  return canonical(resolve(home, expandHome(root)));
}

/** Whether a repository needs the person's consent to put its worktrees in `root`, a real path. */
function isRiskyRoot(home: string, root: string): boolean {
  if (isWithin(home, root)) return false;
  // `hooks install` opens the root to agents.
  if (isWithin(root, canonical(homeDir()))) return true;
  const shared = upwardsFrom(root).find((folder) => isWithin(folder, home)) ?? "";
  const names = (shared ? relative(shared, root) : root).split(sep);
  if (names.some((name) => HOLDS_PLUGINS.test(name) && !MADE_FOR_TREES.test(name))) return true;
  const isOtherCheckout = (folder: string) => folder !== canonical(homeDir()) && entryAt(join(folder, ".git"));
  return upwardsFrom(root).some((folder) => !isWithin(folder, home) && isOtherCheckout(folder));
}

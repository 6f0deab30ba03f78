// Cloning a repository must never be enough to run its code, or to loosen anything. What was accepted is kept in
// the git folder, which no clone or pull can fill.

import * as z from "zod/mini";
import { explain } from "../platform/errors";
import type { Repository } from "../platform/git/repository";
import { digest } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { statePath } from "../platform/layout";
import { mention, mentionTo } from "../platform/next-action";
import { readDisposable, readRecord, writeRecord } from "../platform/records";
import { printable, someOf } from "../platform/text";
import { timestamp } from "../platform/units";
import { type Commands, commandRows } from "./declared";
import type { Setting } from "./files";
import type { Config } from "./merge";
import type { CommandRow } from "./needs-trust";
import { isAmongOtherFiles, isRiskyRoot, passesTrackedLink, resolveRoot } from "./root-risks";

/** The part of a `Project` that trust needs. Importing that type would make a cycle with project.ts. */
type Configured = Repository & { config: Config };

export const trustSchema = z.object({
  /** Of the commands and a risky root, as one set. */
  digest: z.string(),
  settings: z.optional(z.array(z.tuple([z.string(), z.string()]))),
});

const IGNORED = "Ignored, because nobody has trusted this repository with it";

/** What the repository's own file would run, as the person must see it. */
export function repositoryCommands(project: Configured): CommandRow[] {
  const rows = commandRows(project.config.commands.repository);
  const root = riskyRoot(project);
  if (root === undefined) return rows;
  // Stored digests have the root just before the container's rows.
  const container = rows.findIndex(([where]) => where.startsWith("container "));
  return rows.toSpliced(container < 0 ? rows.length : container, 0, ["worktree root", root]);
}

/** The other things that need trust. Each is accepted by itself, so a new one takes nothing from the rest. */
export function repositorySettings(project: Configured): Setting[] {
  const { user, repository } = project.config.root;
  const roots = [doubtfulRoot(project, repository), redirectedRoot(project, user)];
  return [...roots.filter((root) => root !== undefined), ...project.config.loosenings];
}

export function isTrusted(project: Configured): boolean {
  return areCommandsTrusted(project) && ignoredSettings(project).length === 0;
}

export function areCommandsTrusted(project: Configured): boolean {
  return repositoryCommands(project).length === 0 || acceptedDigest(project) === digestOf(project);
}

export function acceptRepository(project: Configured): void {
  // Throws, so that the record of a newer treeward is not overwritten.
  acceptedDigest(project);
  const [commands, settings] = [repositoryCommands(project), repositorySettings(project)];
  writeRecord(statePath(project, "trust"), { digest: digestOf(project), acceptedAt: timestamp(), commands, settings });
}

/** Tells whether a setting has been accepted with that value. */
export function acceptedSettings(state: HasState): (setting: Setting) => boolean {
  const accepted = new Set(readDisposable(statePath(state, "trust"), trustSchema)?.settings?.map(String));
  return (setting) => accepted.has(String(setting));
}

/** The user's own commands need no trust. */
export function usableCommands(project: Configured): Commands {
  return areCommandsTrusted(project) ? allCommands(project) : project.config.commands.user;
}

export function prepareCommands(project: Configured): string[] {
  return usableCommands(project).prepare ?? [];
}

/** What would run after trust. It is for looking at: whatever runs a command takes it from `usableCommands`. */
export function allCommands({ config }: Configured): Commands {
  const { user } = config.commands;
  const repository = config.commands.repository as Commands;
  const resources = { ...user.resources, ...repository.resources };
  // The user's come last and win: they hold what this machine needs, and the limits the person chose.
  const containerArgs = [...(repository.containerArgs ?? []), ...(user.containerArgs ?? [])];
  return { ...user, ...repository, resources, containerArgs };
}

export function usableRoot(project: Configured): string | undefined {
  const { user, repository } = project.config.root;
  const isAllowed = (setting: Setting | undefined) => !setting || acceptedSettings(project)(setting);
  const isUsable = riskyRoot(project) ? areCommandsTrusted(project) : isAllowed(doubtfulRoot(project, repository));
  if (repository !== undefined && isUsable) return repository;
  return isAllowed(redirectedRoot(project, user)) ? user : undefined;
}

/** One warning that names every setting that lacks trust, or none. */
export function ignoredWarnings(project: Configured): string[] {
  const keys = ignoredSettings(project).map(([key]) => key);
  const warning = `${IGNORED}: ${someOf(keys, 15)}. Have the person run ${mentionTo(project, "trust")}.`;
  const isRootSkipped = riskyRoot(project) && !areCommandsTrusted(project);
  const aboutRoot =
    "The root in treeward.toml was not used, because other programs may load files from there. " +
    `Have the person run ${mentionTo(project, "trust")} to accept it for later worktrees.`;
  return [...(keys.length > 0 ? [warning] : []), ...(isRootSkipped ? [aboutRoot] : [])];
}

/** Warns of the commands and settings that a setup skips for lack of trust. */
export function trustWarnings(project: Configured): string[] {
  const aboutCommands =
    "The commands in treeward.toml were skipped, because nobody has accepted them. " +
    `Have the person run ${mentionTo(project, "trust")}, then run ${mention("setup")} in the tree.`;
  const skipped = areCommandsTrusted(project) ? [] : repositoryCommands(project);
  return [
    ...(skipped.some(([where]) => where !== "worktree root" && where !== "check") ? [aboutCommands] : []),
    ...ignoredWarnings(project),
  ];
}

function ignoredSettings(project: Configured): Setting[] {
  const settings = repositorySettings(project);
  const isAccepted = settings.length > 0 ? acceptedSettings(project) : undefined;
  return settings.filter((setting) => !isAccepted?.(setting));
}

/** The repository's root, if it needs trust and is not part of the set of commands. */
function doubtfulRoot(project: Configured, configured: string | undefined): Setting | undefined {
  if (configured === undefined || riskyRoot(project)) return undefined;
  const root = resolveRoot(project.home, configured);
  // A client takes the last line that the create hook prints for the path.
  const isDoubtful =
    printable(root) !== root || (configured !== project.config.root.user && isAmongOtherFiles(project, root));
  return isDoubtful ? ["worktree.root", JSON.stringify(root)] : redirectedRoot(project, configured);
}

function redirectedRoot(project: Configured, configured: string | undefined): Setting | undefined {
  if (configured === undefined || !passesTrackedLink(project, configured)) return undefined;
  return ["worktree.root", JSON.stringify(resolveRoot(project.home, configured))];
}

function riskyRoot({ config, home }: Configured): string | undefined {
  const root = config.root.repository && resolveRoot(home, config.root.repository);
  return root && isRiskyRoot(home, root) ? root : undefined;
}

/** A corrupt record accepts nothing, and can be replaced. One from a newer treeward throws. */
function acceptedDigest(project: Configured): string | undefined {
  try {
    return readRecord(statePath(project, "trust"), trustSchema)?.digest;
  } catch (error) {
    if (explain(error).code === "STATE_CORRUPT") return undefined;
    throw error;
  }
}

function digestOf(project: Configured): string {
  return digest(JSON.stringify(repositoryCommands(project)), 64);
}

// Git's hooks in a new tree. `git hook run` will not do for `post-checkout`: it looks for the hook in the new tree and
// sets GIT_DIR, where `git worktree add` looks in the calling checkout and unsets it.

import { delimiter, isAbsolute, join, posix, relative, resolve } from "node:path";
import type { Project } from "../config/project";
import { findShell, timeUntil } from "../platform/children";
import { entryAt, isExecutable } from "../platform/files";
import { type Repository, registrations } from "../platform/git/repository";
import { git, gitFailure, gitRecords, tryGit } from "../platform/git/run";
import { isWithin, withForwardSlashes } from "../platform/paths";
import { printable, quote, someOf } from "../platform/text";
import type { Lease } from "../state/lease";
import { leaseIdAt, spareIdAt } from "../state/marker";
import { copyIgnoredFolder } from "./setup/include";
import { announce, logFile, runLogged } from "./setup/log";

const EVENT = "post-checkout";
const RUN_FILE = '"$0" "$@"';

interface CheckoutSettings {
  /** `core.hooksPath`, as it is written. */
  folder: string | undefined;
  /** A blank `core.hooksPath` comes after that, which is how an agent's shell switches hook files off. */
  isBlanked: boolean;
  /** The hooks in git's config, by name. */
  commands: Map<string, string>;
  /** A setting other than a hook may make a fresh checkout differ from its commit. One call of git finds both. */
  shapesFiles: boolean;
  /** Git may overlook the line ends or the mode of any file. */
  hidesChanges: boolean;
}

const settingsRead = new WeakMap<Repository, Promise<CheckoutSettings>>();

export function checkoutSettings(repository: Repository): Promise<CheckoutSettings> {
  return settingsRead.getOrInsertComputed(repository, async () => {
    const keys = "^(core\\.(hookspath|attributesfile|autocrlf|filemode|ignorecase)|hook\\..*\\.command)$";
    const { stdout } = await tryGit(callingFolder(repository), ["config", "-z", "--get-regexp", keys]);
    const settings: CheckoutSettings = {
      folder: undefined,
      isBlanked: false,
      commands: new Map(),
      shapesFiles: false,
      hidesChanges: false,
    };
    for (const [, key = "", value = ""] of stdout.matchAll(/([^\n\0]+)\n?([^\0]*)\0/g)) {
      if (key.startsWith("hook.")) settings.commands.set(key.slice("hook.".length, -".command".length), value);
      else if (key === "core.hookspath")
        Object.assign(settings, { folder: value || settings.folder, isBlanked: value === "" });
      else if (key !== "core.filemode") settings.shapesFiles = true;
      if (key === "core.filemode" ? value !== "true" : key === "core.autocrlf" && value !== "false")
        settings.hidesChanges = true;
    }
    return settings;
  });
}

/** Where the caller would have run git. Making room for a lease may have removed that tree. */
export function callingFolder({ callerDir, mainDir }: Repository): string {
  return entryAt(callerDir) ? callerDir : mainDir;
}

export async function mayHaveHooks(repository: Repository): Promise<boolean> {
  const { folder, commands } = await checkoutSettings(repository);
  return Boolean(folder || commands.size > 0 || entryAt(join(repository.commonDir, "hooks", EVENT)));
}

/** Whether a new tree would have a hook run in it. */
export async function hasCheckoutHook(repository: Repository): Promise<boolean> {
  const { folder, isBlanked, commands } = await checkoutSettings(repository);
  const caller = callingFolder(repository);
  if (commands.size > 0 && (await tryGit(caller, ["hook", "list", EVENT])).ok) return true;
  if (isBlanked) return false;
  const hooks = folder
    ? (await git(caller, ["rev-parse", "--git-path", "hooks"])).replace(/\n$/, "")
    : join(repository.commonDir, "hooks");
  return isExecutable(resolve(caller, hooks, EVENT));
}

/** Returns warnings for the lease. */
export async function runCheckoutHook(
  project: Project,
  { path: tree, leaseId }: Lease,
  commit: string,
  deadline: number,
): Promise<string[]> {
  if (!(await mayHaveHooks(project))) return [];
  const caller = callingFolder(project);
  const { folder, isBlanked, commands } = await checkoutSettings(project);
  const answer = async (...args: string[]) => (await git(caller, args)).replace(/\n$/, "");
  const unblanked = isBlanked ? ["-c", `core.hooksPath=${folder ?? join(project.commonDir, "hooks")}`] : [];
  const [hooks, programs, listed] = await Promise.all([
    answer(...unblanked, "rev-parse", "--git-path", "hooks"),
    answer("--exec-path"),
    // This fails when there is none, and in a git that takes no hooks from its config.
    commands.size > 0 ? gitRecords(caller, ["hook", "list", "-z", EVENT]).catch(() => []) : [],
    bringHooksFolder(project, tree),
  ]);

  const warnings: string[] = [];
  const scripts = listed.flatMap((name) => commands.get(name) ?? []).map((command) => [`${command} "$@"`, command]);
  const file = resolve(caller, hooks, EVENT);
  if (isExecutable(file)) {
    if (!isBlanked) scripts.push([RUN_FILE, file]);
    else
      warnings.push(`${printable(file)} was not run, because core.hooksPath is blank here, which switches hooks off.`);
  }
  const subfolder = isWithin(caller, process.cwd()) && caller !== project.commonDir && relative(caller, process.cwd());
  const variables = {
    ...(caller === project.commonDir && { GIT_IMPLICIT_WORK_TREE: "0" }),
    GIT_EXEC_PATH: programs,
    GIT_PREFIX: subfolder ? `${withForwardSlashes(subfolder)}/` : "",
    PATH: programs + delimiter + process.env.PATH,
  };
  let failure: string | undefined;
  for (const script of scripts) {
    announce(project, leaseId, `run git's ${EVENT} hook`);
    const command = [findShell(), "-c", ...script, "0".repeat(commit.length), commit, "1"];
    const problem = await runLogged(project, leaseId, { command, cwd: tree, variables, ...timeUntil(deadline) });
    failure ??= problem;
  }
  if (!failure) return warnings;
  const stderr = `${EVENT} ${failure}. The log is ${logFile(project, leaseId)}`;
  throw gitFailure(tree, ["hook"], { ok: false, exitCode: 1, stdout: "", stderr });
}

/** Git looks for a relative hooks folder in each tree, and commits without a word where there is none. */
export async function relativeHooksFolder(repository: Repository): Promise<string | undefined> {
  const { folder } = await checkoutSettings(repository);
  if (!folder || isAbsolute(folder) || /^(~|%\(prefix\))/.test(folder)) return undefined;
  return posix.join(withForwardSlashes(folder), ".");
}

/** From the caller's checkout or one of the person's own, since what another lease holds may be anyone's code. */
async function bringHooksFolder(repository: Repository, tree: string): Promise<void> {
  const folder = await relativeHooksFolder(repository);
  if (!folder) return;
  const { callerDir, commonDir, mainCheckout } = repository;
  const others =
    mainCheckout ??
    registrations(repository).flatMap(({ path, gitDir }) => (leaseIdAt(gitDir) || spareIdAt(gitDir) ? [] : path));
  const from = [callerDir, others].flat().find((dir) => dir !== commonDir && entryAt(join(dir, folder)));
  if (from && isWithin(from, join(from, folder))) await copyIgnoredFolder(repository, { from, to: tree }, folder);
}

/** Ask after setup, which may make the folder. */
export async function warningsOfSkippedHooks(repository: Repository, tree: string): Promise<string[]> {
  const folder = await relativeHooksFolder(repository);
  if (!folder) return [];
  // Husky's folder holds only stubs, which run the tracked scripts of the same names one level up.
  const home = posix.basename(folder) === "_" ? posix.dirname(folder) : folder;
  // Git refuses a path outside the tree.
  const tracked = await gitRecords(tree, ["ls-files", "-z", "-t", "--", `:(literal)${home}`]).catch(() => []);
  const outsideSparse = tracked.flatMap((entry) => (entry.startsWith("S ") ? entry.slice(2) : []));
  const missing = outsideSparse.filter((path) => !entryAt(join(tree, path)));
  if (missing.length > 0) {
    const advice = `To get them, run this in the tree: git sparse-checkout add ${quote(home)}`;
    return [printable(`Git's hooks will not all run in this sparse tree, which lacks ${someOf(missing)}. ${advice}`)];
  }
  if (entryAt(join(tree, folder))) return [];
  const checkouts = [repository.callerDir, repository.mainDir, ...registrations(repository).map(({ path }) => path)];
  // A global setting may name a folder that this project has never had.
  if (tracked.length === 0 && !checkouts.some((dir) => entryAt(join(dir, folder)))) return [];
  return [
    `Git's hooks will not run in this tree, which has no ${printable(folder)} (core.hooksPath). ` +
      "Make that folder in a setup command, or set core.hooksPath to an absolute path.",
  ];
}

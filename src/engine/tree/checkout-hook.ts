// Git's hooks in a new tree. `git hook run` will not do for `post-checkout`: it looks for the hook in the new tree and
// sets GIT_DIR, where `git worktree add` looks in the calling checkout and unsets it.

import { delimiter, isAbsolute, join, relative, resolve } from "node:path";
import { findShell, timeUntil } from "../platform/children";
import { entryAt, isExecutable } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { envWithoutRepository, git, gitFailure, gitRecords, runWithin, tryGit } from "../platform/git/run";
import { isWithin, withForwardSlashes } from "../platform/paths";
import { printable } from "../platform/text";
import type { Lease } from "../state/lease";
import { copyIgnoredFolder } from "./setup/include";

const EVENT = "post-checkout";
const RUN_FILE = '"$0" "$@"';

interface HookSettings {
  /** `core.hooksPath`, as it is written. */
  folder: string | undefined;
  /** A blank `core.hooksPath` comes after that, which is how an agent's shell switches hook files off. */
  isBlanked: boolean;
  /** The hooks in git's config, by name. */
  commands: Map<string, string>;
}

const settingsRead = new WeakMap<Repository, Promise<HookSettings>>();

function hookSettings(repository: Repository): Promise<HookSettings> {
  return settingsRead.getOrInsertComputed(repository, async () => {
    const keys = "^(core\\.hookspath|hook\\..*\\.command)$";
    const { stdout } = await tryGit(callingFolder(repository), ["config", "-z", "--get-regexp", keys]);
    const settings: HookSettings = { folder: undefined, isBlanked: false, commands: new Map() };
    for (const [, name, value = ""] of stdout.matchAll(/(?:core\.hookspath|hook\.(.*)\.command)\n([^\0]*)\0/g)) {
      if (name !== undefined) settings.commands.set(name, value);
      else Object.assign(settings, { folder: value || settings.folder, isBlanked: value === "" });
    }
    return settings;
  });
}

/** Where the caller would have run git. Making room for a lease may have removed that tree. */
export function callingFolder({ callerDir, mainDir }: Repository): string {
  return entryAt(callerDir) ? callerDir : mainDir;
}

export async function mayHaveHooks(repository: Repository): Promise<boolean> {
  const { folder, commands } = await hookSettings(repository);
  return Boolean(folder || commands.size > 0 || entryAt(join(repository.commonDir, "hooks", EVENT)));
}

/** Returns warnings for the lease. */
export async function runCheckoutHook(
  repository: Repository,
  { path: tree }: Lease,
  commit: string,
  deadline: number,
): Promise<string[]> {
  if (!(await mayHaveHooks(repository))) return [];
  const caller = callingFolder(repository);
  const { folder, isBlanked, commands } = await hookSettings(repository);
  const answer = async (...args: string[]) => (await git(caller, args)).replace(/\n$/, "");
  const unblanked = isBlanked ? ["-c", `core.hooksPath=${folder ?? join(repository.commonDir, "hooks")}`] : [];
  const [hooks, programs, listed, warnings] = await Promise.all([
    answer(...unblanked, "rev-parse", "--git-path", "hooks"),
    answer("--exec-path"),
    // This fails when there is none, and in a git that takes no hooks from its config.
    commands.size > 0 ? gitRecords(caller, ["hook", "list", "-z", EVENT]).catch(() => []) : [],
    folder ? bringHooksFolder(repository, folder, tree) : ([] as string[]),
  ]);

  const scripts = listed.flatMap((name) => commands.get(name) ?? []).map((command) => [`${command} "$@"`, command]);
  const file = resolve(caller, hooks, EVENT);
  if (isExecutable(file)) {
    if (!isBlanked) scripts.push([RUN_FILE, file]);
    else
      warnings.push(`${printable(file)} was not run, because core.hooksPath is blank here, which switches hooks off.`);
  }
  const subfolder =
    isWithin(caller, process.cwd()) && caller !== repository.commonDir && relative(caller, process.cwd());
  const env = {
    ...envWithoutRepository(),
    ...(caller === repository.commonDir && { GIT_IMPLICIT_WORK_TREE: "0" }),
    GIT_EXEC_PATH: programs,
    GIT_PREFIX: subfolder ? `${withForwardSlashes(subfolder)}/` : "",
    PATH: programs + delimiter + process.env.PATH,
  };
  const failures = [];
  for (const script of scripts) {
    const command = [findShell(), "-c", ...script, "0".repeat(commit.length), commit, "1"];
    const result = await runWithin(command, { cwd: tree, env, ...timeUntil(deadline) });
    if (!result.ok) failures.push(gitFailure(tree, ["hook"], { ...result, stderr: result.stdout + result.stderr }));
  }
  if (failures[0]) throw failures[0];
  return warnings;
}

/** Git looks for a relative hooks folder in each tree, and commits without a word where there is none. */
async function bringHooksFolder(repository: Repository, folder: string, tree: string): Promise<string[]> {
  if (isAbsolute(folder) || /^(~|%\(prefix\))/.test(folder)) return [];
  const checkouts = [repository.callerDir, repository.mainCheckout ?? []].flat();
  const from = checkouts.find((checkout) => entryAt(join(checkout, folder)));
  if (!from) return [];
  const isInCheckout = from !== repository.commonDir && isWithin(from, join(from, folder));
  if (isInCheckout) await copyIgnoredFolder(repository, { from, to: tree }, folder);
  if (entryAt(join(tree, folder))) return [];
  return [
    `Git's hooks will not run in this tree, which has no ${printable(folder)} (core.hooksPath). ` +
      "Make that folder in a setup command, or set core.hooksPath to an absolute path.",
  ];
}

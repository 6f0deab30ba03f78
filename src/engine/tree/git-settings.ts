// What git keeps for each worktree apart from the others: its own settings, and git-crypt's keys.

import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { TreewardError } from "../platform/errors";
import { canonical, entryAt, listFolder, readText } from "../platform/files";
import { gitDirsOf, type Repository } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";
import type { Locked } from "../platform/lock";
import { program } from "../platform/next-action";

const OWN_SETTINGS = "includeif.gitdir:./worktrees/";
const KEYS = join("git-crypt", "keys");

/** Whether `extensions.worktreeConfig` is on, and the setting in the shared config that is for the main worktree only. */
async function readSharedConfig({ commonDir }: Repository) {
  const ask = (...args: string[]) => askGit(commonDir, ["config", "--local", ...args]);
  const [extension, bare, worktree] = await Promise.all([
    ask("--type=bool", "extensions.worktreeConfig"),
    ask("--type=bool", "core.bare"),
    ask("core.worktree"),
  ]);
  const mainOnly = bare === "true" ? { key: "core.bare", value: bare } : undefined;
  return {
    hasExtension: extension === "true",
    mainOnly: worktree ? { key: "core.worktree", value: worktree } : mainOnly,
  };
}

/** With the extension on, git applies that setting to every worktree, and would check out into some other folder. */
export async function checkSharedConfig(repository: Repository): Promise<void> {
  const file = join(repository.commonDir, "config");
  if (!/worktreeconfig/i.test(readText(file) ?? "")) return;
  const { hasExtension, mainOnly } = await readSharedConfig(repository);
  if (!hasExtension || !mainOnly) return;
  const { key, value } = mainOnly;
  throw new TreewardError(
    "GIT_FAILED",
    `Git cannot work in a linked worktree while ${file} has both extensions.worktreeConfig and ${key}. ` +
      "No tree was made. Move that setting as follows, and try again.",
    [
      program("git", "config", "--file", `${file}.worktree`, key, value),
      program("git", "config", "--file", file, "--unset", key),
    ],
  );
}

/** It writes to the config that all trees share. */
export async function makeSparse(
  repository: Locked<"leases", Repository>,
  tree: string,
  gitDir: string,
  folders: string[],
) {
  const { hasExtension, mainOnly } = await readSharedConfig(repository);
  // Git would switch the extension on and move that setting. Then an older git takes a bare repository for a checkout
  // of its trunk, which no sibling may switch to, and the next `git submodule update` breaks a submodule's trees.
  const avoidsExtension = mainOnly && !hasExtension;
  if (avoidsExtension) {
    await includeOwnSettings(repository, basename(gitDir));
    for (const key of ["core.sparseCheckout", "core.sparseCheckoutCone"])
      await git(tree, ["config", "--file", join(gitDir, "config.worktree"), key, "true"]);
  }
  const mode = avoidsExtension ? [] : ["--cone"];
  await git(tree, ["sparse-checkout", "set", ...mode, "--stdin"], { input: folders.join("\n") });
}

/** Has git read one tree's `config.worktree`, and drops the like entries of trees that have gone. */
async function includeOwnSettings({ commonDir }: Repository, name: string): Promise<void> {
  const configure = (...args: string[]) => git(commonDir, ["config", "--local", ...args]);
  const fileOf = (tree: string) => `worktrees/${tree}/config.worktree`;
  for (const line of (await configure("--list")).split("\n")) {
    const other = line.startsWith(OWN_SETTINGS) && /\/worktrees\/([^/]+)\.path=/.exec(line)?.[1];
    if (other && line.endsWith(`=${fileOf(other)}`) && !entryAt(join(commonDir, fileOf(other))))
      await configure("--unset", `${OWN_SETTINGS}${other}.path`);
  }
  await configure(`${OWN_SETTINGS}${name}.path`, fileOf(name));
}

/**
 * git-crypt looks for its keys in the tree's own git folder. Each gets a link there: a copy would end up in a rescue,
 * and through a link to their folder `git-crypt lock` would delete the originals.
 */
export function linkKeys(repository: Repository, gitDir: string): void {
  if (!readText(join(repository.commonDir, "config"))?.includes("git-crypt")) return;
  // A bare layout was unlocked in one of its worktrees.
  for (const source of [repository.commonDir, ...gitDirsOf(repository)]) {
    for (const name of listFolder(join(source, KEYS))) {
      const [key, link] = [canonical(join(source, KEYS, name)), join(gitDir, KEYS, name)];
      if (entryAt(link) || !entryAt(key)?.isFile()) continue;
      mkdirSync(join(gitDir, KEYS), { recursive: true });
      symlinkSync(relative(join(gitDir, KEYS), key), link);
    }
  }
}

/** A new tree takes its sparse patterns from the checkout that adds it. Without them, git checks out everything. */
export async function makeWhole({ path, gitDir }: { path: string; gitDir: string }): Promise<void> {
  if (!entryAt(join(gitDir, "info", "sparse-checkout"))) return;
  rmSync(join(gitDir, "info", "sparse-checkout"));
  if (entryAt(join(gitDir, "config.worktree")))
    await git(path, ["config", "--file", join(gitDir, "config.worktree"), "core.sparseCheckout", "false"]);
}

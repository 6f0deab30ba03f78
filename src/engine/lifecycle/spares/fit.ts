// What a spare's files depend on, and so whether it can stand in for a checkout and a `prepare` that were run now.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { prepareCommands } from "../../config/trust";
import { readText } from "../../platform/files";
import { askGit, git } from "../../platform/git/run";
import { digest } from "../../platform/ids";
import { foldersAbove } from "../../platform/paths";
import type { Reads, Spare } from "../../state/spares";
import { INHERITED, moveFiles } from "../../tree/checkout";
import type { Tree } from "../../tree/inspect";
import { includedFiles } from "../../tree/setup/include";
import type { Differences } from "../../tree/setup/inputs";
import { differencesBetween, inputsAmong, parentOf, touchesInputs } from "../../tree/setup/inputs";
import { chosenVersions, programFiles, shimVersions } from "./programs";

const SHAPING_SETTINGS =
  "^(core\\.(autocrlf|eol|symlinks|attributesfile|sparsecheckout.*)|filter\\..*|lfs\\.fetch(in|ex)clude|index\\..*)$";

/** All that decides a tree's files, apart from its commit. It is asked of a tree that git has registered. */
export async function recipeOf(project: Project, { path, gitDir }: Tree): Promise<string> {
  const commands = prepareCommands(project);
  const [settings, shims] = await Promise.all([
    askGit(path, ["config", "--get-regexp", SHAPING_SETTINGS]),
    shimVersions(commands),
  ]);
  const files = [join(project.commonDir, "info", "attributes"), ...INHERITED.map((name) => join(gitDir, name))];
  const surroundings = [process.umask(), process.env.GIT_LFS_SKIP_SMUDGE];
  const ours = [commands, project.config.prepareInputs, programFiles(commands), chosenVersions(commands), ...shims];
  return digest(JSON.stringify([ours, settings, files.map(readText), surroundings]));
}

/** The same of the main checkout, from which a new tree has its sparse patterns and per-worktree settings. */
export function recipeOfMain(project: Project): Promise<string> {
  return recipeOf(project, { path: project.mainDir, gitDir: project.commonDir });
}

/**
 * Whether `prepare` would leave what it left in the spare, if these had changed before it ran. It is never run over its
 * own output: pip would keep a package that is no longer required, and a plain `mkdir` would fail.
 */
export function isStillPrepared(project: Project, spare: Spare, differences: Differences, included: string[]): boolean {
  const { reads, seal } = spare;
  const touched = { files: [...(seal?.watched ?? []), ...(reads?.files ?? [])], folders: reads?.folders ?? [] };
  return (
    !touchesInputs(project, touched, differences) &&
    digestOfInputs(project, project.home, included, reads) === spare.includedInputs
  );
}

/** Of the included files in `top`: the content of those that `prepare` reads, and the names of those that it sees. */
export function digestOfInputs(project: Project, top: string, included: string[], reads: Reads | undefined): string {
  const read = new Set([...inputsAmong(project, included), ...(reads?.files ?? included)]);
  const contentOf = (file: string) => existsSync(file) && statSync(file).isFile() && digest(readFileSync(file));
  // Many tools load a `.env` if there is one, and a look for a missing one leaves no trace.
  const isSeen = (path: string) => reads?.folders.includes(parentOf(path)) || /(^|\/)\.env[^/]*$/.test(path);
  const seen = included.filter((path) => read.has(path) || isSeen(path)).sort();
  return digest(JSON.stringify(seen.map((path) => [path, read.has(path) && contentOf(join(top, path))])));
}

/** Undefined if moving to `commit`, and then changing `edited`, would not give what a checkout and `prepare` give. */
export async function differencesTo(
  project: Project,
  spare: Spare,
  commit: string,
  edited: string[] = [],
): Promise<Differences | undefined> {
  if (spare.commit === commit && edited.length === 0) return { paths: [], folders: [] };
  if (!spare.reads && prepareCommands(project).length > 0) return undefined;
  const { paths, folders, changesCheckout } = await differencesBetween(spare.path, spare.commit, commit);
  if (changesCheckout) return undefined;
  // An edit may add or delete its file, along with the folders above it.
  return {
    paths: [...paths, ...edited],
    folders: [...folders, ...edited.flatMap((path) => ["", ...foldersAbove(path)])],
  };
}

/** The included files, if there is a `prepare` that might read them. */
export async function filesToLend(project: Project): Promise<string[]> {
  return prepareCommands(project).length > 0 ? includedFiles(project) : [];
}

/** By plumbing, so that `post-checkout` runs only for the lease. It overwrites no edit that `prepare` made. */
export async function moveTo(spare: Spare, commit: string, deadline: number): Promise<Spare> {
  if (spare.commit === commit) return spare;
  await moveFiles(spare.path, spare.commit, commit, deadline);
  await git(spare.path, withoutReflog(["update-ref", "--no-deref", "HEAD", commit]));
  return { ...spare, commit };
}

/** Our own moves stay out of a spare's reflog, so that any entry there shows someone's work. */
export function withoutReflog(args: string[]): string[] {
  return ["-c", "core.logAllRefUpdates=false", ...args];
}

// What a spare's files depend on, and so whether it can stand in for a checkout and a `prepare` that were run now.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { prepareCommands } from "../../config/trust";
import { timeUntil } from "../../platform/children";
import { readText } from "../../platform/files";
import { GITLINK } from "../../platform/git/index-file";
import { askGit, git } from "../../platform/git/run";
import { digest } from "../../platform/ids";
import type { Spare } from "../../state/spares";
import { INHERITED, withWorkers } from "../../tree/checkout";
import type { Tree } from "../../tree/inspect";
import { includedFiles } from "../../tree/setup/include";

/** The lock files, manifests and settings of the usual package managers, at any depth. */
// biome-ignore format: a plain list
const INPUTS = [
  "package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.*",
  "yarn.lock", ".yarnrc*", ".yarn", "bun.lock*", "bunfig.toml", "deno.json*", "deno.lock", ".npmrc", "patches",
  "pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "pdm.lock", "pylock*.toml", "Pipfile*",
  "*requirements*.{txt,in}", "requirements", "constraints*.txt", "environment.y*ml", "pixi.{toml,lock}",
  "Cargo.{toml,lock}", "rust-toolchain*", "go.{mod,sum,work}", "Gemfile*", "*.gemspec", "composer.{json,lock}",
  "mix.{exs,lock}", "pom.xml", "*.gradle*", "gradle.*", "libs.versions.toml", "*.{cs,fs}proj", "packages.lock.json",
  "Package.{swift,resolved}", "Podfile*", "pubspec.{yaml,lock}", "flake.lock",
  ".nvmrc", ".{node,python,ruby}-version", ".tool-versions", "{.,}mise.toml",
];

const SHAPING_SETTINGS =
  "^(core\\.(autocrlf|eol|symlinks|attributesfile|sparsecheckout.*)|filter\\..*|lfs\\.fetch(in|ex)clude|index\\..*)$";
/** A change to one of these changes files that git would not write again. */
const SHAPING_FILES = /(^|\/)\.gitattributes$|^\.gitmodules$|^\.lfsconfig$/;

/** All that decides a tree's files, apart from its commit. It is asked of a tree that git has registered. */
export async function recipeOf(project: Project, { path, gitDir }: Tree): Promise<string> {
  const settings = await askGit(path, ["config", "--get-regexp", SHAPING_SETTINGS]);
  const files = [join(project.commonDir, "info", "attributes"), ...INHERITED.map((name) => join(gitDir, name))];
  const surroundings = [process.umask(), process.env.GIT_LFS_SKIP_SMUDGE];
  const ours = [prepareCommands(project), project.config.prepareInputs];
  return digest(JSON.stringify([ours, settings, files.map(readText), surroundings]));
}

/** The same of the main checkout, from which a new tree has its sparse patterns and per-worktree settings. */
export function recipeOfMain(project: Project): Promise<string> {
  return recipeOf(project, { path: project.mainDir, gitDir: project.commonDir });
}

/**
 * Whether `prepare` would leave what it left in the spare, if `changed` had changed before it ran. It is never run
 * over its own output: pip would keep a package that is no longer required, and a plain `mkdir` would fail.
 */
export function isStillPrepared(project: Project, spare: Spare, changed: string[], included: string[]): boolean {
  const written = new Set(spare.seal?.watched);
  return (
    !changed.some((path) => written.has(path)) &&
    inputsAmong(project, changed).length === 0 &&
    digestOfInputs(project, included) === spare.includedInputs
  );
}

function inputsAmong(project: Project, paths: string[]): string[] {
  if (paths.length === 0 || prepareCommands(project).length === 0) return [];
  const own = project.config.prepareInputs.map((input) => input.replace(/^\.\/|\/+$/g, ""));
  const globs = [`{${INPUTS.join(",")}}`, ...own].map((input) => new Bun.Glob(`**/${input}{,/**}`));
  return paths.filter((path) => globs.some((glob) => glob.match(path)));
}

/** The included files, if there is a `prepare` that might read them. */
export async function filesToLend(project: Project): Promise<string[]> {
  return prepareCommands(project).length > 0 ? includedFiles(project) : [];
}

/** Of the included files that `prepare` reads, such as an `.npmrc` with a token, as the main checkout has them now. */
export function digestOfInputs(project: Project, included: string[]): string {
  const contentOf = (file: string) => existsSync(file) && digest(readFileSync(file));
  const inputs = inputsAmong(project, included).sort();
  return digest(JSON.stringify(inputs.map((path) => [path, contentOf(join(project.home, path))])));
}

/** The paths that differ in `commit`, or undefined if moving there would not give what a checkout gives. */
export async function changesUpTo(spare: Spare, commit: string): Promise<string[] | undefined> {
  if (spare.commit === commit) return [];
  const diff = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", spare.commit, commit];
  const changes = [...(await git(spare.path, diff)).matchAll(/:(\d+ \d+) [^\0]+\0([^\0]+)\0/g)];
  const paths = changes.map(([, , path = ""]) => path);
  const movesSubmodule = changes.some(([, modes]) => modes?.includes(GITLINK.toString(8)));
  return movesSubmodule || paths.some((path) => SHAPING_FILES.test(path)) ? undefined : paths;
}

/** By plumbing, so that `post-checkout` runs only for the lease. It overwrites no edit that `prepare` made. */
export async function moveTo(spare: Spare, commit: string, deadline: number): Promise<Spare> {
  if (spare.commit === commit) return spare;
  const update = ["read-tree", "-m", "-u", "--no-recurse-submodules", spare.commit, commit];
  await git(spare.path, withWorkers(update), timeUntil(deadline));
  await git(spare.path, withoutReflog(["update-ref", "--no-deref", "HEAD", commit]));
  return { ...spare, commit };
}

/** So that whatever a spare's reflog holds is someone's work. */
export function withoutReflog(args: string[]): string[] {
  return ["-c", "core.logAllRefUpdates=false", ...args];
}

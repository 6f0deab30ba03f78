// Brings over from the main checkout what git does not: the ignored files that `.worktreeinclude` names.

import { constants, lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join, posix, relative, resolve } from "node:path";
import type { Project } from "../../config/project";
import { readPlainFile } from "../../config/read";
import { worktreeRoot } from "../../config/root";
import { errnoOf, isMissing } from "../../platform/errors";
import { onDisk } from "../../platform/file-names";
import { entryAt } from "../../platform/files";
import { excludeFromGit } from "../../platform/git/exclude";
import { gitRecords, tryGit } from "../../platform/git/run";
import { addFoldersOf } from "../../platform/git/status";
import { mapLimited } from "../../platform/parallel";
import { foldersAbove, isWithin, withForwardSlashes } from "../../platform/paths";

const PARALLEL_COPIES = 64;

/** As in `.gitignore`, except that indentation and a leading `./`, which git would match with nothing, are forgiven. */
export function includePatterns(mainCheckout: string): string[] {
  return (readPlainFile(join(mainCheckout, ".worktreeinclude")) ?? "")
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^\s+|(?<!\\)\s+$/g, "").replace(/^(!?)\.\//, "$1/"))
    .filter((line) => line !== "" && !line.startsWith("#"));
}

export async function copyIncluded(project: Project, route: Route, patterns: string[]): Promise<void> {
  const [named, notIgnored] = await Promise.all([
    otherFiles(route.from, "--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)),
    otherFiles(route.from, "--exclude-standard").then((paths) => new Set(paths)),
  ]);
  const root = `${withForwardSlashes(relative(route.from, worktreeRoot(project)))}/`;
  // A trailing slash marks a repository of its own, such as another worktree.
  const isForeign = (path: string) => path.endsWith("/") || path.startsWith(root) || path.startsWith(".treeward/");
  const paths = named.filter((path) => !notIgnored.has(path) && !isForeign(path));
  if (paths.length === 0) return;
  await copyFiles(route, paths);
  await keepIgnored(project, route, paths);
}

/** A `.env` that only the main checkout's rules ignore must not end up in a commit. */
async function keepIgnored(project: Project, { from, to }: Route, copied: string[]): Promise<void> {
  const visible = new Set(await otherFiles(to, "--exclude-standard"));
  const exposed = visible.size > 0 ? copied.filter((path) => visible.has(path)) : [];
  if (exposed.length === 0) return;
  const folders = new Set<string>();
  for (const path of exposed) addFoldersOf(path, folders);
  const { stdout } = await tryGit(from, ["check-ignore", "-z", "--stdin"], { input: [...folders].join("\0") });
  const ignoredFolders = new Set(stdout.split("\0"));
  const topmost = (path: string) => foldersAbove(path).find((folder) => ignoredFolders.has(folder));
  excludeFromGit(project, [...new Set(exposed.map((path) => topmost(path) ?? path))]);
}

function otherFiles(checkout: string, ...options: string[]): Promise<string[]> {
  return gitRecords(checkout, ["ls-files", "-z", "--others", ...options]);
}

export interface Route {
  from: string;
  to: string;
}

/** `paths` are relative, as git lists them. Overwrites nothing, and never writes through a link. */
async function copyFiles(route: Route, paths: string[]): Promise<void> {
  const real = makeFolders(route, paths);
  const failures: unknown[] = [];
  const copyOne = async (path: string) => {
    const [source, target] = [onDisk(`${route.from}/${path}`), onDisk(`${route.to}/${path}`)];
    try {
      if (failures.length > 0 || !real.has(posix.dirname(path))) return;
      if (lstatSync(source).isSymbolicLink()) symlinkSync(linkText(route.from, path), target);
      else await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      if (errnoOf(error) !== "EEXIST" && !isMissing(error)) failures.push(error);
    }
  };
  // Even after a failure all must end, or they would race with the rollback.
  await mapLimited(paths, copyOne, PARALLEL_COPIES);
  if (failures.length > 0) throw failures[0];
}

/** Returns those that are real folders in the target. */
function makeFolders({ from, to }: Route, paths: string[]): Set<string> {
  const wanted = new Set<string>();
  for (const path of paths) addFoldersOf(path, wanted);
  const real = new Set(["."]);
  for (const folder of [...wanted].sort()) {
    if (!real.has(posix.dirname(folder))) continue;
    const existing = entryAt(join(to, folder));
    if (!existing) mkdirSync(onDisk(join(to, folder)), (entryAt(join(from, folder))?.mode ?? 0o777) | 0o700);
    if (!existing || existing.isDirectory()) real.add(folder);
  }
  return real;
}

/** A relative link out of the checkout would lead somewhere else from the target. */
function linkText(checkout: string, path: string): string {
  const text = readlinkSync(onDisk(`${checkout}/${path}`));
  const destination = resolve(checkout, dirname(path), text);
  return isWithin(checkout, destination) ? text : destination;
}

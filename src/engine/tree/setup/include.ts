// Brings over from the main checkout what git does not: the ignored files that `.worktreeinclude` names.

import { join, relative } from "node:path";
import type { Project } from "../../config/project";
import { readPlainFile } from "../../config/read";
import { worktreeRoot } from "../../config/root";
import { excludeFromGit } from "../../platform/git/exclude";
import { gitRecords, tryGit } from "../../platform/git/run";
import { addFoldersOf } from "../../platform/git/tracked";
import { foldersAbove, withForwardSlashes } from "../../platform/paths";
import type { Route } from "./copy";
import { copyFiles } from "./copy";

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

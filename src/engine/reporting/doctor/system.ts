// What treeward needs of the machine: git, a shell, and a folder for the trees.

import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Project } from "../../config/project";
import { ensureRoot, worktreeRoot } from "../../config/root";
import { isWritable, nearestExisting } from "../../platform/access";
import { findShell } from "../../platform/children";
import { canonical, entryAt } from "../../platform/files";
import { IndexFile } from "../../platform/git/index-file";
import type { Repository } from "../../platform/git/repository";
import { fileThatMarksBare } from "../../platform/git/repository";
import { askGit } from "../../platform/git/run";
import { quote } from "../../platform/text";
import { type Check, fail, ok, warn } from "../../wiring/check";

const OLDEST_GIT = "2.39.0";
const INSTALL_GIT = "Install git 2.39 or newer (https://git-scm.com/downloads) and put it on PATH";

export interface FoundGit {
  path: string;
  /** Undefined if it does not run. */
  version: string | undefined;
}

export async function findGit(): Promise<FoundGit | undefined> {
  const path = Bun.which("git");
  if (!path) return undefined;
  const answer = await askGit(canonical("/"), ["--version"]).catch(() => undefined);
  return { path: canonical(path), version: /\d+\.\d+\.\d+/.exec(answer ?? "")?.[0] };
}

export function checkGit(git: FoundGit | undefined): Check {
  if (!git) return fail("git", "git was not found on PATH.", INSTALL_GIT);
  const { path, version } = git;
  if (!version) return fail("git", `${path} does not answer to --version.`, INSTALL_GIT);
  const isOld = Bun.semver.order(version, OLDEST_GIT) < 0;
  return isOld ? fail("git", `${version} at ${path} is too old.`, INSTALL_GIT) : ok("git", `${version} at ${path}`);
}

export function checkShell(): Check {
  const path = Bun.which(process.platform === "win32" ? findShell() : "sh");
  if (path) return ok("sh", path);
  return warn("sh", "sh was not found on PATH; setup commands need it.", "Put the folder that holds sh on PATH");
}

/** `mustExist`: a client was told of the root, and needs it to be there when it starts. */
export function checkRoot(project: Project, mustExist: boolean): Check {
  const root = worktreeRoot(project);
  const nearest = nearestExisting(root);
  if (!statSync(nearest).isDirectory()) {
    const fix = `Move ${nearest} away, or set another [worktree] root in treeward.toml`;
    return fail("root", `Worktrees cannot go in ${root}: ${nearest} is not a folder.`, fix);
  }
  if (!isWritable(nearest)) {
    return fail("root", `Worktrees cannot go in ${root}: ${nearest} is not writable.`, `chmod u+rwx ${quote(nearest)}`);
  }
  if (nearest === root) return ok("root", root);
  if (!mustExist) return ok("root", `${root} (made by the first lease)`);
  return fail("root", `${root} is missing.`, `mkdir -p ${quote(root)}`, () => ensureRoot(project));
}

/** A bare repository has no index. A `.git` that has one is a checkout, on which a stray `git init` or `git config` has run. */
export function checkRepository({ mainCheckout, commonDir }: Repository): Check {
  const top = dirname(commonDir);
  const hasFiles = () => IndexFile.read(commonDir)?.entries.some(({ path }) => entryAt(join(top, path))) ?? true;
  const file = basename(commonDir) === ".git" && entryAt(join(commonDir, "index")) && fileThatMarksBare(commonDir);
  if (!file || !hasFiles()) return ok("repository", mainCheckout ?? `${commonDir} (bare)`);
  const problem = `${top} is a checkout, but core.bare marks it as bare, so git refuses to work there`;
  return fail("repository", problem, `git config --file ${quote(file)} core.bare false`);
}

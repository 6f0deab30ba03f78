// The git folders that the workbench makes by hand. Git's list of worktrees never hears of them.

import { copyFileSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Project } from "../config/project";
import { encodeLossless, onDisk } from "../platform/file-names";
import { entryAt, listFolder, readText } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import { git, gitLines, gitRecords } from "../platform/git/run";
import { linkKeys } from "../tree/git-settings";
import type { GitHabits } from "./git-habits";
import { isSymbolic, type RefTable } from "./hook-refs";
import type { GitSetup } from "./workbench-hooks";

const STEERING_FILES = ".gitattributes\n/.gitmodules\n";
const TOP_FILES = "/*\n!/*/\n";
const MOST_TOP_FILES = 200;
/**
 * The folders of the repository that a stand-in does not share. With `modules`, a hook that updates a submodule would take
 * its repository away from the main checkout.
 */
const NOT_SHARED = ["refs", "reftable", "logs", "modules", "rebase-merge", "rebase-apply", "sequencer", "treeward"];

/** Whether the few files at the top of this commit are all that a merge needs. */
export async function isSteeredFromTop({ mainDir }: Project, commit: string): Promise<boolean> {
  const paths = await gitRecords(mainDir, ["ls-tree", "-r", "-z", "--name-only", "--full-tree", commit]);
  const atTop = paths.filter((path) => !path.includes("/"));
  return atTop.length <= MOST_TOP_FILES && !paths.some((path) => path.endsWith("/.gitattributes"));
}

/**
 * A tree with only the files that steer a merge. Git takes any folder with a HEAD and a `commondir` for a worktree's. With
 * `isTopOnly`, its index has one entry for each folder at the top, and not one for every file.
 */
export async function layOutLightTree(
  project: Project,
  habits: GitHabits,
  commit: string,
  { scratch, isTopOnly }: { scratch: string; isTopOnly: boolean },
): Promise<GitSetup & { folder: string }> {
  const [gitDir, folder] = [join(scratch, "git"), join(scratch, "tree")];
  for (const made of [join(gitDir, "info"), folder]) mkdirSync(made, { recursive: true });
  writeFileSync(join(gitDir, "HEAD"), `${commit}\n`);
  writeFileSync(join(gitDir, "commondir"), `${project.commonDir}\n`);
  writeFileSync(join(gitDir, "info", "sparse-checkout"), isTopOnly ? TOP_FILES : STEERING_FILES);
  writeFileSync(join(folder, ".git"), `gitdir: ${gitDir}\n`);
  linkKeys(project, gitDir);

  // The checkout's own settings count, and git needs a submodule's commits to merge two versions of it.
  const theirs = habits.checkout?.gitDir ?? project.commonDir;
  const own = readText(join(theirs, "config.worktree"));
  if (own) writeFileSync(join(gitDir, "config.worktree"), own.replace(/^\s*(worktree|bare)\s*=.*/gim, ""));
  if (entryAt(join(theirs, "modules"))) symlinkSync(join(theirs, "modules"), join(gitDir, "modules"), "junction");

  if (entryAt(join(project.commonDir, "reftable"))) {
    for (const name of ["reftable", "refs"]) mkdirSync(join(gitDir, name));
    writeFileSync(join(gitDir, "HEAD"), `ref: ${HEADS}.invalid\n`);
    await git(folder, ["-c", "core.hooksPath=/dev/null", "update-ref", "--no-deref", "HEAD", commit]);
  }
  const settings = [
    `core.sparseCheckout=${!habits.hasMergePrograms}`,
    `core.sparseCheckoutCone=${isTopOnly}`,
    `index.sparse=${isTopOnly}`,
    "index.skipHash=true",
  ];
  return { folder, settings, env: { GIT_LFS_SKIP_SMUDGE: "1" } };
}

/**
 * Hooks ask which branch they are on, and may make tags or notes. So git gets a repository that shares all with the real
 * one but its refs, which are `refs`. `head` is a ref or a commit. Returns the variables that lead git to it.
 */
export async function layOutStandIn(
  { commonDir }: Project,
  habits: GitHabits,
  { tree, gitDir, head, refs }: { tree: string; gitDir: string; head: string; refs: RefTable },
): Promise<Record<string, string>> {
  const [index = ""] = await gitLines(tree, ["rev-parse", "--path-format=absolute", "--git-path", "index"]);
  const packed = Array.from(refs, ([name, value]) => (isSymbolic(value) ? "" : `${value} ${name}\n`));
  mkdirSync(join(gitDir, "refs"));
  for (const [name, value] of refs) {
    if (!isSymbolic(value)) continue;
    mkdirSync(onDisk(dirname(join(gitDir, name))), { recursive: true });
    writeFileSync(onDisk(join(gitDir, name)), encodeLossless(`${value}\n`));
  }
  writeFileSync(join(gitDir, "packed-refs"), encodeLossless(packed.join("")));
  writeFileSync(join(gitDir, "HEAD"), encodeLossless(head.startsWith(HEADS) ? `ref: ${head}\n` : `${head}\n`));

  for (const name of listFolder(commonDir).filter((name) => !NOT_SHARED.includes(name))) {
    const real = join(commonDir, name);
    if (name === "shallow") copyFileSync(real, join(gitDir, name));
    else if (entryAt(`${real}/`)?.isDirectory()) symlinkSync(real, join(gitDir, name), "junction");
  }

  // Git follows no include for the repository's format, and the last word on any other setting counts.
  const config = [
    `[include]\npath = ${JSON.stringify(join(commonDir, "config"))}`,
    "[core]\nrepositoryFormatVersion = 1\nbare = false\nsparseCheckout = false",
    `[extensions]\nobjectFormat = ${habits.setting("extensions.objectformat") ?? "sha1"}`,
    // A clean-up from here would not see the real reflogs, and would delete what only they hold, such as stashes.
    "preciousObjects = true\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
  ];
  writeFileSync(join(gitDir, "config"), config.join("\n"));
  return { GIT_DIR: gitDir, GIT_WORK_TREE: tree, GIT_INDEX_FILE: index };
}

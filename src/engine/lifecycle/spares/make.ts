// Makes a spare, and keeps it at the base. It takes a lease's steps up to and including `prepare`, apart from git's hook.

import { readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { prepareCommands } from "../../config/trust";
import { TreewardError } from "../../platform/errors";
import { onDisk } from "../../platform/file-names";
import { canonical, entryAt, listFolder } from "../../platform/files";
import { gitDirOf } from "../../platform/git/locate";
import type { Repository } from "../../platform/git/repository";
import { git } from "../../platform/git/run";
import { addFoldersOf } from "../../platform/git/status";
import { digest, randomId } from "../../platform/ids";
import { withLock } from "../../platform/lock";
import { isWithin } from "../../platform/paths";
import { thisProcess } from "../../platform/process";
import { someOf } from "../../platform/text";
import { timestamp } from "../../platform/units";
import { folderId } from "../../state/draft";
import { spareIdAt, spareLockReason } from "../../state/marker";
import { letGo, type Spare, saveSpare } from "../../state/spares";
import { takeBaseline } from "../../tree/baseline";
import { writeFiles } from "../../tree/checkout";
import { checkSharedConfig, linkKeys } from "../../tree/git-settings";
import type { Tree } from "../../tree/inspect";
import { copyIncluded } from "../../tree/setup/include";
import { ReadWatch } from "../../tree/setup/reads";
import { prepareAhead } from "../../tree/setup/setup";
import { digestOfInputs, filesToLend, moveTo, recipeOf, recipeOfMain, withoutReflog } from "./fit";
import { programVersions } from "./programs";
import { seal } from "./seal";

/** It lies beside the leased trees, so that a relative path out of it stays right when it becomes one. */
export const FOLDER_PREFIX = ".treeward-spare-";

/** A spare that this process is at work on. If it fails or is killed, retire.ts clears up. */
export interface SpareInHand {
  spare: Spare;
  tree: Tree;
}

/** The quick half, which needs the "leases" lock: a locked tree that is still empty. */
export async function registerSpare(project: Project, root: string, commit: string): Promise<SpareInHand> {
  await checkSharedConfig(project);
  const id = randomId();
  const place = { path: join(root, FOLDER_PREFIX + id), rootId: folderId(root), uid: process.getuid?.(), commit };
  const origin = { createdAt: timestamp(), recipeOfMain: await recipeOfMain(project) };
  const spare = saveSpare(project, { id, status: "making", operator: thisProcess(), ...place, ...origin });
  const add = ["worktree", "add", "--quiet", "--no-checkout", "--detach", "--lock", "--reason", spareLockReason(id)];
  await withLock(project, "leases", () => git(project.mainDir, withoutReflog([...add, "--", spare.path, commit])));
  const tree = await treeOf(project, spare);
  if (!tree) throw new TreewardError("GIT_FAILED", `git made no worktree at ${spare.path}.`);
  linkKeys(project, tree.gitDir);
  return { spare, tree };
}

export async function fillSpare(project: Project, { spare, tree }: SpareInHand): Promise<void> {
  const deadline = Date.now() + project.config.setupTimeoutMs;
  const recipe = await recipeOf(project, tree);
  await writeFiles(tree.path, deadline);
  const included = await filesToLend(project);
  const takeBack = await lend(project, tree.path, included);
  const found: Pick<Spare, "reads" | "includedInputs" | "versions"> = {
    versions: await programVersions(prepareCommands(project)),
  };
  try {
    const watch = await prepareAhead(project, spare.id, tree.path, deadline, () =>
      ReadWatch.begin(tree, included, "all"),
    );
    found.reads = await watch?.end(spare.commit);
    found.includedInputs = digestOfInputs(project, tree.path, included, found.reads);
    takeBack();
  } finally {
    await takeBaseline(project, { ...tree, leaseId: spare.id });
  }
  letGo(project, { ...spare, recipe, ...found, seal: await seal(project, tree) }, "ready");
}

/** For a spare whose `prepare` need not run again. */
export async function advanceSpare(project: Project, { spare, tree }: SpareInHand, commit: string): Promise<void> {
  const moved = await moveTo(spare, commit, Date.now() + project.config.setupTimeoutMs);
  await takeBaseline(project, { ...tree, leaseId: spare.id });
  letGo(project, { ...moved, seal: await seal(project, tree) }, "ready");
}

/** Undefined unless its folder is a checkout of this repository, and is locked as this spare. */
export async function treeOf({ commonDir }: Repository, { id, path }: Spare): Promise<Tree | undefined> {
  const link = entryAt(path)?.isDirectory() && (await gitDirOf(path));
  const gitDir = link && canonical(link);
  return gitDir && isWithin(commonDir, gitDir) && spareIdAt(gitDir) === id ? { path, gitDir } : undefined;
}

/** `prepare` may need included files, but a lease must get them as they are then. Returns what takes them out again. */
async function lend(project: Project, tree: string, included: string[]): Promise<() => void> {
  const isNew = (path: string) => !entryAt(join(tree, path));
  const [files, folders] = [included.filter(isNew), new Set<string>()];
  for (const path of files) addFoldersOf(path, folders);
  const deepestFirst = [...folders].filter(isNew).sort().reverse();
  await copyIncluded(project, tree, files);
  // By content, since setting the access time moves the others.
  const stateOf = (path: string) => {
    const entry = entryAt(join(tree, path));
    return entry?.isFile() ? `${entry.mode} ${digest(readFileSync(onDisk(join(tree, path))))}` : entry?.ino;
  };
  const asLent = new Map(files.map((path) => [path, stateOf(path)]));
  return () => {
    const changed = files.filter((path) => stateOf(path) !== asLent.get(path));
    if (changed.length > 0) {
      const problem = `The prepare commands changed ${someOf(changed)}, which .worktreeinclude names`;
      throw new TreewardError("SETUP_FAILED", `${problem}, so they cannot run ahead of time. Move that step to setup.`);
    }
    for (const path of files) if (!isNew(path)) rmSync(join(tree, path));
    for (const folder of deepestFirst.map((path) => join(tree, path)))
      if (entryAt(folder)?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
  };
}

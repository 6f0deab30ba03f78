// The one function that decides what a tree holds that exists nowhere else. Every removal goes through it,
// and when it cannot tell, the answer is "work".

import { readFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import type { Project } from "../config/project";
import { onDisk } from "../platform/file-names";
import { canonical, entryAt, everythingIn, listFolder } from "../platform/files";
import { gitDirOf } from "../platform/git/locate";
import { headIn } from "../platform/git/refs";
import { type Registration, registrations } from "../platform/git/repository";
import { gitLines } from "../platform/git/run";
import { addFoldersOf, type Contents, readContents, type Status } from "../platform/git/status";
import { REPORTS_FOLDER } from "../platform/layout";
import { spellerFor } from "../platform/letter-case";
import { mapLimited } from "../platform/parallel";
import { foldersAbove, isWithin } from "../platform/paths";
import { plural } from "../platform/text";
import type { Lease } from "../state/lease";
import type { ChangeDetector } from "./baseline";
import { changeDetector } from "./baseline";
import { found, type Holdings, noHoldings, unknownHoldings, type Work } from "./holdings";
import { cacheMatcher, findLoose } from "./loose";
import { pausedOperations } from "./paused";
import { moduleDirsIn, ownCommits, recordedCommit, worktreesOfModules } from "./submodules";
import { type TreeState, treeStateOf } from "./tree-state";

/** What a file manager leaves in any folder that it shows. It is saved, but does not stop a release. */
export const DESKTOP_LITTER = /(^|\/)(\.DS_Store|Thumbs\.db)$/;

const SHA1_LENGTH = 40;
/** A larger file is not read, and is assumed to differ from git's. */
const MOST_COMPARED_BYTES = 16 * 1024 * 1024;

export interface Tree {
  path: string;
  gitDir: string;
  /** These two are unknown for an unmanaged tree. */
  leaseId?: string;
  baseCommit?: string;
}

/** `known` saves a caller with many trees from reading git's list once for each. */
export async function inspect(project: Project, tree: Tree, known?: Registration[]): Promise<Holdings> {
  try {
    const holdings = await inspectCheckout(project, tree, changeDetector(project, tree.leaseId, tree.path));
    const seenNested = holdings.work.some(({ kind }) => kind === "worktree");
    if (!seenNested) holdings.work.push(...nestedWorktrees(tree.path, known ?? registrations(project)));
    holdings.work.push(...(await strandedCommits(tree, holdings)));
    return holdings;
  } catch (error) {
    return unknownHoldings(error);
  }
}

function nestedWorktrees(folder: string, known: Registration[]): Work[] {
  const nested = known.filter(({ path }) => path !== folder && path.startsWith(folder) && isWithin(folder, path));
  return found(
    "worktree",
    "nested worktree",
    nested.flatMap(({ path }) => (entryAt(path) ? relative(folder, path) : [])),
  );
}

async function inspectCheckout(project: Project, tree: Tree, isChanged: ChangeDetector): Promise<Holdings> {
  const status = await readContents(tree.path, tree.gitDir);
  const edited = await reallyEdited(tree.path, status);
  // Git passes over a repository made in a tracked folder, and over files in a submodule that has no repository.
  const overlooked = [
    ...[...status.folders].filter((folder) => entryAt(join(tree.path, folder, ".git"))),
    ...(await strayAmong(tree.path, status.submodules)),
  ];
  const untracked = findLoose(tree.path, [...status.untracked, ...overlooked]);
  const sourceFolders = new Set(status.folders);
  for (const path of status.untracked) addFoldersOf(path, sourceFolders);
  const ignored = findLoose(tree.path, status.ignored, cacheMatcher(tree.path, project.config.caches, sourceFolders));
  const repositories = [...untracked.repositories, ...ignored.repositories].filter(([, all]) =>
    all.some((path) => isChanged(path)),
  );

  const written = ignored.files.filter((path) => isChanged(path));
  const aboveWritten = new Set(written.flatMap((path) => [path, ...foldersAbove(path)]));
  const isResult = (path: string) =>
    aboveWritten.has(path) && !DESKTOP_LITTER.test(path) && !path.startsWith(dirname(REPORTS_FOLDER));

  const holdings: Holdings = {
    ...noHoldings(),
    tip: status.tip,
    branch: status.branch,
    work: [
      ...found(
        "edited",
        "edited file",
        edited.filter((path) => isChanged(path)),
      ),
      ...found(
        "staged",
        "staged change",
        status.staged.filter((path) => isChanged(path, status.stagedAs.get(path) ?? "")),
      ),
      ...found(
        "untracked",
        "untracked file",
        untracked.files.filter((path) => isChanged(path) && !DESKTOP_LITTER.test(path)),
      ),
      ...found("repository", "nested repo", [...new Map(repositories).keys()]),
      ...found("worktree", "nested worktree", [...untracked.worktrees, ...ignored.worktrees]),
      ...found("worktree", "submodule worktree", worktreesOfModules(tree.gitDir)),
      ...(await pausedOperations(tree.gitDir)),
    ],
    unique: [
      ...[...edited, ...status.staged, ...untracked.files, ...written],
      ...repositories.flatMap(([, all]) => all),
      ...renamedInCase(tree.path, status),
    ],
    settled: [...status.ignored, ...status.submodules],
    ignoredResults: status.ignored.filter(isResult),
    caches: [...ignored.caches],
    hasStaged: status.staged.length > 0,
  };
  await addSubmodules(project, tree, status.submodules, isChanged, holdings);
  return holdings;
}

/** A file that was committed before the attributes that now apply to it shows as edited, although it has git's very bytes. */
async function reallyEdited(tree: string, { edited, editedFrom }: Contents): Promise<string[]> {
  const same = await mapLimited(edited, (path) =>
    hasBytesOfBlob(join(tree, path), editedFrom.get(path)?.split(" ")[1]),
  );
  return edited.filter((_, at) => !same[at]);
}

/** False also for a file that is too large to compare, or cannot be read. */
export async function hasBytesOfBlob(file: string, id: string | undefined): Promise<boolean> {
  try {
    const entry = entryAt(file);
    if (!id || !entry?.isFile() || entry.size > MOST_COMPARED_BYTES) return false;
    const hasher = new Bun.CryptoHasher(id.length === SHA1_LENGTH ? "sha1" : "sha256");
    hasher.update(`blob ${entry.size}\0`).update(await readFile(onDisk(file)));
    return hasher.digest("hex") === id;
  } catch {
    return false;
  }
}

/** Git does not see a rename that changes only letter case. Such files are saved, but do not stop a release. */
function renamedInCase(tree: string, { tracked, folders }: Contents): string[] {
  const onDiskName = spellerFor(tree);
  return onDiskName ? [...folders, ...tracked].filter((path) => basename(onDiskName(path)) !== basename(path)) : [];
}

/** A submodule with anything of its own is saved whole, because no remote could give its checkout back. */
async function addSubmodules(
  project: Project,
  tree: Tree,
  paths: string[],
  isChanged: ChangeDetector,
  holdings: Holdings,
): Promise<void> {
  const unvisited = new Set(moduleDirsIn(tree.gitDir));
  for (const path of paths) {
    const folder = join(tree.path, path);
    const link = await gitDirOf(folder);
    if (!link) continue;
    const gitDir = canonical(link);
    unvisited.delete(gitDir);
    const baseCommit = await recordedCommit(tree.path, tree.baseCommit, path);
    const below = (inner: string) => `${path}/${inner}`;
    const [inner, commits] = await Promise.all([
      inspectCheckout(project, { path: folder, gitDir, baseCommit }, (file, stagedAs) =>
        isChanged(below(file), stagedAs),
      ),
      ownCommits(gitDir, baseCommit),
    ]);
    holdings.work.push(...inner.work.map((work) => ({ ...work, paths: work.paths.map(below) })));
    if (commits === "live") holdings.work.push({ kind: "submodule", summary: "submodule commits", paths: [path] });

    // Setup can make again only a submodule whose repository git keeps for it.
    const isPlain = isWithin(tree.gitDir, gitDir) && !inner.uniqueModules && !holdings.unique.includes(path);
    if (isPlain && commits === "none" && inner.work.length === 0) {
      holdings.unique.push(...inner.unique.map(below));
      holdings.caches.push(...inner.caches.map(below));
      continue;
    }
    holdings.uniqueModules = true;
    holdings.unique = holdings.unique.concat(everythingIn(tree.path, path));
    holdings.submodules.push({ path, gitDir }, ...(await nestedSubmodules(tree.path, path)));
  }
  for (const gitDir of unvisited) {
    holdings.uniqueModules = true;
    const name = relative(join(tree.gitDir, "modules"), gitDir);
    if ((await ownCommits(gitDir, await recordedCommit(tree.path, tree.baseCommit, name))) !== "live") continue;
    holdings.work.push({ kind: "submodule", summary: "commits in a removed submodule", paths: [name] });
  }
}

async function nestedSubmodules(tree: string, path: string): Promise<Holdings["submodules"]> {
  const links = everythingIn(tree, path).filter((file) => file.endsWith("/.git") && file !== `${path}/.git`);
  const submodules = links.map(async (link) => {
    const folder = link.slice(0, -"/.git".length);
    const gitDir = await gitDirOf(join(tree, folder));
    return gitDir ? [{ path: folder, gitDir: canonical(gitDir) }] : [];
  });
  return (await Promise.all(submodules)).flat();
}

async function strandedCommits(tree: Tree, { tip, branch }: Pick<Status, "tip" | "branch">): Promise<Work[]> {
  if (branch !== null || tip === null) return [];
  const commits = await gitLines(tree.path, ["rev-list", tip, "--not", "--branches", "--tags", "--remotes", "--"]);
  if (commits.length === 0) return [];
  return [{ kind: "commits", summary: `${plural(commits.length, "commit")} on a detached HEAD`, paths: [] }];
}

/** The submodules that have files, but were never set up or have lost the way to their repository. */
async function strayAmong(tree: string, submodules: string[]): Promise<string[]> {
  const filled = submodules.filter((path) => listFolder(join(tree, path)).length > 0);
  const gitDirs = await Promise.all(filled.map((path) => gitDirOf(join(tree, path))));
  return filled.filter((_, at) => !gitDirs[at]);
}

export interface Survey {
  folder: TreeState;
  holdings: Holdings;
}

/** What a lease's tree holds, whatever has become of its folder. */
export async function survey(project: Project, lease: Lease, known?: Registration[]): Promise<Survey> {
  const folder = await treeStateOf(project, lease);
  const { leaseId, baseCommit } = lease;
  if (folder.state === "tree")
    return { folder, holdings: await inspect(project, { ...folder, leaseId, baseCommit }, known) };
  const holdings = folder.gitDir ? await leftIn(folder.gitDir).catch(unknownHoldings) : noHoldings();
  if (folder.state === "husk") holdings.work.push(...nestedWorktrees(folder.path, known ?? registrations(project)));
  if (folder.state === "unlinked")
    holdings.work.push({ kind: "unknown", summary: "its repository has moved", paths: [] });
  return { folder, holdings };
}

/** Git's folder outlives a deleted tree, and still knows its HEAD and its submodules' commits. */
async function leftIn(gitDir: string): Promise<Holdings> {
  const { tip, branch } = await headIn(gitDir);
  return { ...noHoldings(), tip, branch: tip && branch, uniqueModules: moduleDirsIn(gitDir).length > 0 };
}

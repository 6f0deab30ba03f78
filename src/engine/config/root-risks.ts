// Which roots a repository may not choose without the person's consent.

import { basename, dirname, join, relative, resolve, sep } from "node:path";
import * as z from "zod/mini";
import { canonical, entryAt, linksOnTheWay, listFolder, visibleEntryAt } from "../platform/files";
import { IndexFile } from "../platform/git/index-file";
import type { Repository } from "../platform/git/repository";
import { statePath } from "../platform/layout";
import { expandHome, homeDir, isWithin, upwardsFrom, withForwardSlashes } from "../platform/paths";
import { readDisposable, writeRecord } from "../platform/records";

/** A worktree is a copy of the repository's files. Put where an editor, a shell or an agent loads plugins, they would run. */
const HOLDS_PLUGINS = /^(\..*|node_modules|(site|dist)-packages|Library|AppData|etc|usr|opt|lib(32|64)?)$/i;
const MADE_FOR_TREES = /^\.(cache|.*tree.*)$/i;

const usedRootSchema = z.object({ root: z.string() });

export function resolveRoot(home: string, root: string): string {
  return canonical(resolve(home, expandHome(root)));
}

/** Whether other programs may load files from `root`, a real path. */
export function isRiskyRoot(home: string, root: string): boolean {
  if (isWithin(home, root)) return false;
  // `hooks install` opens the root to agents.
  if (isWithin(root, canonical(homeDir()))) return true;
  const shared = upwardsFrom(root).find((folder) => isWithin(folder, home)) ?? "";
  const names = (shared ? relative(shared, root) : root).split(sep);
  if (names.some((name) => HOLDS_PLUGINS.test(name) && !MADE_FOR_TREES.test(name))) return true;
  const isOtherCheckout = (folder: string) => folder !== canonical(homeDir()) && entryAt(join(folder, ".git"));
  return upwardsFrom(root).some((folder) => !isWithin(folder, home) && isOtherCheckout(folder));
}

/** These can never be the root, even with trust. */
export function isCheckoutOrGitFolder({ mainCheckout, commonDir }: Repository, root: string): boolean {
  return mainCheckout !== undefined && (root === mainCheckout || isWithin(commonDir, root));
}

/** The root is hidden from git and opened to agents, so it must not be where other files are kept. */
export function isAmongOtherFiles(repository: Repository, root: string): boolean {
  const { mainCheckout } = repository;
  if (isCheckoutOrGitFolder(repository, root)) return false;
  if (readDisposable(usedRootFile(repository), usedRootSchema)?.root === root) return false;
  if (!mainCheckout || !isWithin(mainCheckout, root)) return holdsOtherFiles(root);
  const [top = "", ...below] = relative(mainCheckout, root).split(sep);
  // A package manager empties such a folder without asking.
  if ([top, ...below].some((name) => !name.startsWith(".") && HOLDS_PLUGINS.test(name))) return true;
  // A client's own folder, with settings beside a folder for trees, is the one exception.
  const isSetApart = top.startsWith(".") && below.length === 1 && /tree/i.test(basename(root));
  const folders = [...upwardsFrom(root)].slice(0, isSetApart ? 1 : below.length + 1);
  const isTaken = (folder: string, index: number) =>
    entryAt(folder)?.isFile() || holdsOtherFiles(folder, folders[index - 1]);
  return folders.some(isTaken) || tracks(repository, folders.at(-1) ?? root) === true;
}

/** A tracked link lets the repository send even the user's own root anywhere. */
export function passesTrackedLink(repository: Repository, configured: string): boolean {
  const { mainCheckout } = repository;
  const links = mainCheckout ? linksOnTheWay(mainCheckout, resolve(mainCheckout, expandHome(configured))) : [];
  const isInSubmodule = (link: string) =>
    upwardsFrom(dirname(link)).find((folder) => entryAt(join(folder, ".git"))) !== mainCheckout;
  return links.some((link) => isInSubmodule(link) || tracks(repository, link) !== false);
}

/** Whether the repository has a say in what is at `folder`, in its main checkout: by a link, or by files of its own. */
export function isShapedByRepository(repository: Repository, folder: string): boolean {
  const path = join(repository.home, folder);
  const isFileOnTheWay = upwardsFrom(path).some((above) => visibleEntryAt(above)?.isFile());
  return isFileOnTheWay || passesTrackedLink(repository, folder) || tracks(repository, path) === true;
}

/** Remembers the root, so that files which appear there later do not make it need trust. */
export function noteRootInUse(repository: Repository, root: string): void {
  const file = usedRootFile(repository);
  if (readDisposable(file, usedRootSchema)?.root !== root) writeRecord(file, { root });
}

function usedRootFile(repository: Repository): string {
  return statePath(repository, "installs", "root.json");
}

function holdsOtherFiles(folder: string, except?: string): boolean {
  const isOther = (path: string) => path !== except && !entryAt(join(path, ".git"))?.isFile();
  return listFolder(folder).some((name) => !name.startsWith(".") && isOther(join(folder, name)));
}

/** Whether the main checkout tracks `path` or something below it; undefined if its index is of a kind we cannot read. */
function tracks({ commonDir, home }: Repository, path: string): boolean | undefined {
  const start = `${withForwardSlashes(relative(home, path))}/`.normalize().toLowerCase();
  return IndexFile.read(commonDir)?.entries.some((entry) =>
    `${entry.path}/`.normalize().toLowerCase().startsWith(start),
  );
}

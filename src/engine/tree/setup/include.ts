// Brings over from the main checkout what git does not: the ignored files that `.worktreeinclude` names.

import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join, posix, relative, resolve } from "node:path";
import type { Project } from "../../config/project";
import { readPlainFile } from "../../config/read";
import { allRoots } from "../../config/root";
import { errnoOf, isMissing } from "../../platform/errors";
import { onDisk } from "../../platform/file-names";
import { entryAt } from "../../platform/files";
import { excludeFromGit } from "../../platform/git/exclude";
import type { Repository } from "../../platform/git/repository";
import { gitRecords, tryGit } from "../../platform/git/run";
import { addFoldersOf, readTracked } from "../../platform/git/status";
import { mapLimited } from "../../platform/parallel";
import { foldersAbove, isWithin, withForwardSlashes } from "../../platform/paths";
import { printable, someOf } from "../../platform/text";
import { cacheMatcher } from "../loose";

const PARALLEL_COPIES = 64;
const MOST_COMPARED_BYTES = 1024 * 1024;

/** As in `.gitignore`, except that indentation and a leading `./`, which git would match with nothing, are forgiven. */
export function includePatterns(mainCheckout: string): string[] {
  return (readPlainFile(join(mainCheckout, ".worktreeinclude")) ?? "")
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^\s+|(?<!\\)\s+$/g, "").replace(/^(!?)\.\//, "$1/"))
    .filter((line) => line !== "" && !line.startsWith("#"));
}

/** The paths that would be copied now. */
export async function includedFiles(project: Project): Promise<string[]> {
  const from = project.mainCheckout;
  const patterns = from ? includePatterns(from) : [];
  if (!from || patterns.length === 0) return [];
  const [named, notIgnored] = await Promise.all([
    filesMatching(from, patterns),
    otherFiles(from, "--exclude-standard").then((paths) => new Set(paths)),
  ]);
  const ours = [...allRoots(project).map((root) => withForwardSlashes(relative(from, root))), ".treeward"];
  // A trailing slash marks a repository of its own, such as another worktree.
  const isForeign = (path: string) => path.endsWith("/") || ours.some((folder) => path.startsWith(`${folder}/`));
  const paths = named.filter((path) => !notIgnored.has(path) && !isForeign(path));
  return withoutUnnamedCaches(project, from, paths, patterns);
}

/** Returns warnings for the lease. */
export async function copyIncluded(project: Project, tree: string, wanted: string[]): Promise<string[]> {
  const route = { from: project.home, to: tree };
  const { links, taken } = await copyIgnored(project, route, wanted);

  const leadsSomewhere = (checkout: string, path: string) => existsSync(onDisk(`${checkout}/${path}`));
  // A file takes the place of the link that is `env_file`.
  const envFile = posix.normalize(project.config.envFile ?? "");
  const broken = links.filter(
    (path) => path !== envFile && !leadsSomewhere(route.to, path) && leadsSomewhere(route.from, path),
  );
  const beaten = taken.filter((path) => !readsTheSame(route, path));
  const warning = (about: string[], problem: string) =>
    about.length > 0 ? [printable(`.worktreeinclude names ${someOf(about.sort())}, but ${problem}.`)] : [];
  return [
    ...warning(beaten, "the tree keeps a different one, which its commit or git's post-checkout hook put there first"),
    ...warning(broken, "not what that links to, so the link leads nowhere in this tree"),
  ];
}

/** Large files of one size are taken to be the same. */
function readsTheSame({ from, to }: CopyRoute, path: string): boolean {
  const [source, target] = [onDisk(`${from}/${path}`), onDisk(`${to}/${path}`)];
  if (!existsSync(source) || !existsSync(target)) return !existsSync(source);
  const [ours, theirs] = [statSync(source), statSync(target)];
  if (!ours.isFile() || !theirs.isFile()) return ours.isFile() === theirs.isFile();
  if (ours.size !== theirs.size) return false;
  return ours.size > MOST_COMPARED_BYTES || readFileSync(source).equals(readFileSync(target));
}

export async function copyIgnoredFolder(repository: Repository, route: CopyRoute, folder: string): Promise<void> {
  const paths = await otherFiles(route.from, "--ignored", "--exclude-standard", "--", `:(literal)${folder}`).catch(
    // Git lists nothing behind a link, or in a bare layout's top folder.
    () => [],
  );
  await copyIgnored(
    repository,
    route,
    paths.filter((path) => !path.endsWith("/")),
  );
}

async function copyIgnored(repository: Repository, route: CopyRoute, paths: string[]): Promise<Copied> {
  const copied = await copyFiles(route, paths);
  if (paths.length > 0) await keepIgnored(repository, route, paths);
  return copied;
}

/** `.env` is not meant for the one in some package, and a few stray files would make a cache look installed. */
async function withoutUnnamedCaches({ config }: Project, from: string, paths: string[], patterns: string[]) {
  const folders = new Set<string>();
  for (const path of paths) addFoldersOf(path, folders);
  const isCache = cacheMatcher(from, config.caches, new Set());
  const candidates = new Set([...folders].filter((folder) => isCache(folder)));
  if (candidates.size === 0) return paths;
  const caches = candidates.difference((await readTracked(from)).folders);
  const byCache = Map.groupBy(paths, (path) => posix.basename(foldersAbove(path).find((one) => caches.has(one)) ?? ""));
  const kept = [...byCache].map(async ([cache, inside]) => {
    if (cache === "") return inside;
    const naming = patterns.filter((pattern) => pattern.startsWith("!") || namesFolder(pattern, cache));
    if (naming.every((pattern) => pattern.startsWith("!"))) return [];
    if (naming.length === patterns.length) return inside;
    const named = new Set(await filesMatching(from, naming));
    return inside.filter((path) => named.has(path));
  });
  return (await Promise.all(kept)).flat();
}

/** Wildcards alone name nothing. */
function namesFolder(pattern: string, name: string): boolean {
  return pattern.split("/").some((part) => /[^*?.]/.test(part) && new Bun.Glob(part).match(name));
}

function filesMatching(checkout: string, patterns: string[]): Promise<string[]> {
  return otherFiles(checkout, "--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`));
}

/** A `.env` that only the main checkout's rules ignore must not end up in a commit. */
async function keepIgnored(repository: Repository, { from, to }: CopyRoute, copied: string[]): Promise<void> {
  const visible = new Set(await otherFiles(to, "--exclude-standard"));
  const exposed = visible.size > 0 ? copied.filter((path) => visible.has(path)) : [];
  if (exposed.length === 0) return;
  const folders = new Set<string>();
  for (const path of exposed) addFoldersOf(path, folders);
  const { stdout } = await tryGit(from, ["check-ignore", "-z", "--stdin"], { input: [...folders].join("\0") });
  const ignoredFolders = new Set(stdout.split("\0"));
  const topmost = (path: string) => foldersAbove(path).find((folder) => ignoredFolders.has(folder));
  excludeFromGit(repository, [...new Set(exposed.map((path) => topmost(path) ?? path))]);
}

function otherFiles(checkout: string, ...options: string[]): Promise<string[]> {
  return gitRecords(checkout, ["ls-files", "-z", "--others", ...options]);
}

interface CopyRoute {
  from: string;
  to: string;
}

interface Copied {
  links: string[];
  /** Not copied, since the target had something of that name. */
  taken: string[];
}

/** `paths` are relative, as git lists them. Overwrites nothing, and never writes through a link. */
async function copyFiles(route: CopyRoute, paths: string[]): Promise<Copied> {
  const real = makeFolders(route, paths);
  const copied: Copied = { links: [], taken: [] };
  const failures: unknown[] = [];
  const copyOne = async (path: string) => {
    const [source, target] = [onDisk(`${route.from}/${path}`), onDisk(`${route.to}/${path}`)];
    try {
      if (failures.length > 0 || !real.has(posix.dirname(path))) return;
      if (lstatSync(source).isSymbolicLink()) {
        symlinkSync(linkText(route.from, path), target);
        copied.links.push(path);
      } else await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      if (errnoOf(error) === "EEXIST") copied.taken.push(path);
      else if (!isMissing(error)) failures.push(error);
    }
  };
  // Even after a failure all must end, or they would race with the rollback.
  await mapLimited(paths, copyOne, PARALLEL_COPIES);
  if (failures.length > 0) throw failures[0];
  return copied;
}

/** Returns those that are real folders in the target. */
function makeFolders({ from, to }: CopyRoute, paths: string[]): Set<string> {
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

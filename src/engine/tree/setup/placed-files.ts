// The links and files that treeward itself puts in a tree. Each is hidden from git, so none makes the tree dirty.

import {
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { decodeLossless, encodeLossless, isPlain } from "../../platform/file-names";
import { canonical, entryAt, isDirectFolder, listFolder } from "../../platform/files";
import { excludeFromGit } from "../../platform/git/exclude";
import { isTracked } from "../../platform/git/tracked";
import { isWithin } from "../../platform/paths";
import { decodeText, printable, quoteForSh, someOf } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { isCacheName } from "../loose";
import { slugOf, variablesOf } from "./variables";

/** With a value in quotes, which may span lines, or else up to a comment or the end of the line. */
const ASSIGNMENT =
  /^([ \t]*(?:export[ \t]+)?)(\w+)[ \t]*=(?:[ \t]*(?:"(?:\\.|[^"\\])*"|'[^']*'))?(?:[ \t]*[^\s#]\S*|#\S*)*/gms;

const LOCAL_HOSTS = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];

/** Returns a warning for each that it refuses. */
export async function linkFolders(project: Project, { path: tree, symlinks }: Lease): Promise<string[]> {
  const warnings: string[] = [];
  for (const name of symlinks) {
    const [source, link] = [resolve(project.home, name), resolve(tree, name)];
    if (!entryAt(source) || entryAt(link)) continue;
    if (!isWithin(project.home, source) || !isDirectFolder(tree, link) || (await isTrackedInMain(project, name))) {
      warnings.push(`${printable(name)} was not linked: it must be an untracked folder inside the checkout.`);
      continue;
    }
    excludeFromGit(project, relative(tree, link));
    makeLink(source, link);
  }
  return warnings;
}

function makeLink(target: string, link: string): void {
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(target, link, "junction");
}

/**
 * An installer empties the folder that it installs into, and would follow a link into the main checkout to do so. With
 * `only`, links of any other name stay.
 */
export async function withoutLinks(
  { path: tree, symlinks }: Lease,
  warn: (warning: string) => void,
  task: () => Promise<void>,
  only?: string[],
): Promise<void> {
  if (only?.length === 0) return task();
  // A hook may have made links too, at the top or in a project one folder down.
  const top = listFolder(tree);
  const below = top
    .filter((name) => !isCacheName(name) && entryAt(join(tree, name))?.isDirectory())
    .flatMap((folder) => listFolder(join(tree, folder)).map((name) => `${folder}/${name}`));
  const names = new Set([...symlinks, ...[...top, ...below].filter(isCacheName)]);
  const links = [...names].flatMap((name) => {
    const link = resolve(tree, name);
    const leadsOut =
      isDirectFolder(tree, dirname(link)) && entryAt(link)?.isSymbolicLink() && !isWithin(tree, canonical(link));
    return leadsOut && (only?.includes(basename(link)) ?? true) ? { name, link, target: readlinkSync(link) } : [];
  });
  for (const { link } of links) unlinkSync(link);
  try {
    await task();
  } catch (error) {
    if (links.length === 0) throw error;
    const hint = `To keep an install out of the main checkout, it ran without the link ${someOf(links.map(({ name }) => name))}`;
    throw new Error(`${explain(error).message}. ${hint}`, { cause: error });
  } finally {
    for (const { name, link, target } of links) {
      if (entryAt(link)) warn(`${printable(name)} is not linked, because setup has made one for this tree.`);
      else makeLink(target, link);
    }
  }
}

/**
 * Other lines in the file stay, since it may be a copy of the main checkout's `.env`. `former` is the life of the lease
 * that the file was written for, if that is an earlier one. Returns a warning, if any.
 */
export async function writeEnvFile(
  project: Project,
  lease: Lease,
  name: string,
  former?: Lease,
): Promise<string | undefined> {
  const file = resolve(lease.path, name);
  const isFolder = [file, join(project.home, name)].some((path) => entryAt(path)?.isDirectory());
  // Only the last step may be a link, which is replaced and not followed.
  const isReachable = isDirectFolder(lease.path, dirname(file));
  if (isFolder || !isReachable || (await isTracked(file)) || (await isTrackedInMain(project, name))) {
    return `worktree.env_file (${printable(name)}) was not written: it must be an untracked file inside the worktree.`;
  }
  // A copied link may lead to a file that stayed behind in the main checkout.
  const earlier =
    readEnvFile(file) ?? (entryAt(file)?.isSymbolicLink() ? readEnvFile(resolve(project.home, name)) : "");
  const variables = variablesOf(project, lease);
  if (former && Bun.deepEquals(variables, variablesOf(project, former))) return undefined;
  const text = withVariables(former ? withValuesOf(lease, former, earlier ?? "") : (earlier ?? ""), variables);
  excludeFromGit(project, relative(lease.path, file));
  mkdirSync(dirname(file), { recursive: true });
  const mode = entryAt(file)?.isFile() ? entryAt(file)?.mode : 0o600;
  // Not by way of a draft beside it, whose name the repository could have given to a link.
  rmSync(file, { force: true });
  writeFileSync(file, encodeLossless(text), { mode, flag: "wx" });
  return undefined;
}

/** Setup may have built other lines from the old values, such as a URL from a port, or a database's name from the slug. */
function withValuesOf(lease: Lease, former: Lease, text: string): string {
  const present = new Map([
    [former.path, lease.path],
    [slugOf(former), slugOf(lease)],
  ]);
  for (const [name, port] of Object.entries(former.ports)) {
    for (const host of LOCAL_HOSTS) present.set(`${host}:${port}`, `${host}:${lease.ports[name] ?? port}`);
  }
  // `slug_test` is built from the slug, but `path_api` and `path.old` are other folders.
  const patternOf = (value: string) => RegExp.escape(value) + (value === former.path ? "(?![_.])" : "");
  const anyOld = [...present.keys()].map(patternOf).join("|");
  return text.replace(new RegExp(`(?:${anyOld})(?![\\p{L}\\p{N}-])`, "gu"), (value) => present.get(value) ?? value);
}

/** A variable is changed where it stands, since later lines may use it. A new one goes last, or first if it is used. */
function withVariables(earlier: string, variables: Record<string, string>): string {
  const assignments = new Map(Object.entries(variables).map(([key, value]) => [key, `${key}=${quoteValue(value)}`]));
  const missing = new Map(assignments);
  const text = earlier.replaceAll("\r\n", "\n").replace(ASSIGNMENT, (whole, start: string, key: string) => {
    missing.delete(key);
    return assignments.has(key) ? start + assignments.get(key) : whole;
  });
  const used = new Set(text.matchAll(/\$\{?(\w+)/g).map(([, key]) => key));
  const added = (isUsed: boolean) => [...missing].flatMap(([key, line]) => (used.has(key) === isUsed ? line : []));
  return `${[...added(true), text.trimEnd(), ...added(false)].filter(Boolean).join("\n")}\n`;
}

/** Bytes that are not UTF-8 may be part of a password, and must come out as they went in. */
function readEnvFile(file: string): string | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const bytes = readFileSync(file);
  const text = decodeText(bytes);
  return isPlain(text) ? text : decodeLossless(bytes);
}

/** In a form that both a shell and a dotenv reader take literally. */
function quoteValue(value: string): string {
  return value.includes("'") && !/["$`\\]/.test(value) ? `"${value}"` : quoteForSh(value);
}

/** All checkouts share git's exclude file, so a path that the main checkout tracks must not be added to it. */
async function isTrackedInMain({ mainCheckout }: Project, name: string): Promise<boolean> {
  if (!mainCheckout) return false;
  const path = resolve(mainCheckout, name);
  return isDirectFolder(mainCheckout, dirname(path)) && isTracked(path);
}

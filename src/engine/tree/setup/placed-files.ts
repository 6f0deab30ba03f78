// The links and files that treeward itself puts in a tree. Each is hidden from git, so none makes the tree dirty.

import { mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Project } from "../../config/project";
import { decodeLossless, encodeLossless, isPlain } from "../../platform/file-names";
import { canonical, entryAt } from "../../platform/files";
import { excludeFromGit } from "../../platform/git/exclude";
import { git } from "../../platform/git/run";
import { isWithin } from "../../platform/paths";
import { decodeText, quote } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { variablesOf } from "./variables";

export function linkFolders(project: Project, { path: tree, symlinks }: Lease): void {
  for (const name of symlinks) {
    const [source, link] = [resolve(project.home, name), resolve(tree, name)];
    if (!entryAt(source) || entryAt(link) || !staysInside(tree, link)) continue;
    excludeFromGit(project, relative(tree, link));
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(source, link, "junction");
  }
}

/** Other lines in the file stay, since it may be a copy of the main checkout's `.env`. Returns a warning, if any. */
export async function writeEnvFile(project: Project, lease: Lease, name: string): Promise<string | undefined> {
  const file = join(canonical(dirname(join(lease.path, name))), basename(name));
  const isTracked = () => git(lease.path, ["ls-files", "--", `:(literal,icase)${relative(lease.path, file)}`]);
  if (!staysInside(lease.path, file) || entryAt(file)?.isDirectory() || (await isTracked())) {
    return `worktree.env_file (${name}) was not written: it must be an untracked file inside the worktree.`;
  }
  const variables = variablesOf(project, lease);
  const isOurs = (line: string) => Object.hasOwn(variables, /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] ?? "");
  const earlier = readEnvFile(file)?.trimEnd().split(/\r?\n/) ?? [];
  const ours = Object.entries(variables).map(([key, value]) => `${key}=${quoteValue(value)}`);
  excludeFromGit(project, relative(lease.path, file));
  mkdirSync(dirname(file), { recursive: true });
  const lines = [...earlier.filter((line) => !isOurs(line)), ...ours];
  const mode = entryAt(file)?.isFile() ? entryAt(file)?.mode : 0o600;
  // Not by way of a draft beside it, whose name the repository could have given to a link.
  rmSync(file, { force: true });
  writeFileSync(file, encodeLossless(`${lines.join("\n")}\n`), { mode, flag: "wx" });
  return undefined;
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
  return value.includes("'") && !/["$`\\]/.test(value) ? `"${value}"` : quote(value);
}

/** A tracked symlink could lead anywhere. */
function staysInside(tree: string, path: string): boolean {
  return isWithin(tree, canonical(dirname(path)));
}

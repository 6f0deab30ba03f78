// The links and files that treeward itself puts in a tree. Each is hidden from git, so none makes the tree dirty.

import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../base/paths";
import { quote } from "../base/text";
import { excludeFromGit } from "../git/exclude";
import { git } from "../git/run";
import type { Lease } from "../leases/lease";
import type { Project } from "../project";
import { canonical, entryAt, readText, writeAtomically } from "../store/files";
import { variablesOf } from "./variables";

export function linkFolders(project: Project, { path: tree, symlinks }: Lease): void {
  for (const name of symlinks) {
    const [source, link] = [resolve(project.home, name), resolve(tree, name)];
    if (!entryAt(source) || entryAt(link) || !entryAt(dirname(link)) || !staysInside(tree, link)) continue;
    excludeFromGit(project, relative(tree, link));
    symlinkSync(source, link, "junction");
  }
}

/** Other lines in the file stay, since it may be a copy of the main checkout's `.env`. Returns a warning, if any. */
export async function writeEnvFile(project: Project, lease: Lease, name: string): Promise<string | undefined> {
  const file = join(lease.path, name);
  if (!staysInside(lease.path, file) || (await git(lease.path, ["--literal-pathspecs", "ls-files", "--", name]))) {
    return `worktree.env_file (${name}) was not written: it must be an untracked file inside the worktree.`;
  }
  const variables = variablesOf(project, lease);
  const isOurs = (line: string) => Object.hasOwn(variables, /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] ?? "");
  const earlier = readText(file)?.trimEnd().split(/\r?\n/) ?? [];
  const ours = Object.entries(variables).map(([key, value]) => `${key}=${quoteValue(value)}`);
  excludeFromGit(project, relative(lease.path, file));
  mkdirSync(dirname(file), { recursive: true });
  const lines = [...earlier.filter((line) => !isOurs(line)), ...ours];
  writeAtomically(file, `${lines.join("\n")}\n`, entryAt(file)?.isFile() ? entryAt(file)?.mode : 0o600);
  return undefined;
}

/** In a form that both a shell and a dotenv reader take literally. */
function quoteValue(value: string): string {
  return value.includes("'") && !/["$`\\]/.test(value) ? `"${value}"` : quote(value);
}

/** A tracked symlink could lead anywhere. */
function staysInside(tree: string, path: string): boolean {
  return isWithin(tree, canonical(dirname(path)));
}

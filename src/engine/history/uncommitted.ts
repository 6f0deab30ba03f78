// A tree's uncommitted work as a tree object: its tip, with that work laid over it. Only the paths that hold work are
// read, so ignored files and whatever setup left stay out, and the tree and its index are not touched.

import { basename, join } from "node:path";
import { entryAt, readLines } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { git } from "../platform/git/run";
import { PLAINLY, withScratchIndex } from "../platform/git/scratch-index";
import { pathIn, SUBMODULE_MODE } from "../platform/git/status";
import type { ScratchObjects } from "../platform/git/trial-merge";
import { foldersAbove } from "../platform/paths";
import { withScratchFolder } from "../platform/scratch-folder";
import type { EndedLease } from "../state/lease";
import { applyEntries, clockOfFiles, describeEntries } from "../tree/entries";
import type { Holdings, Work } from "../tree/holdings";
import { DESKTOP_LITTER, type Tree } from "../tree/inspect";
import { changesSavedFor, stagedIn } from "./changes";
import { readManifest } from "./rescue/manifest";

/** These objects are thrown away, so git skips hooks, checks of line ends, compression and checksums. */
const THROWAWAY = [
  "core.hooksPath=/dev/null",
  "core.safecrlf=false",
  "core.looseCompression=0",
  "index.skipHash=true",
].flatMap((setting) => ["-c", setting]);

export interface Uncommitted {
  /** Differs whenever the work does. Undefined where only reading the files can tell. */
  fingerprint: string | undefined;
  /** Those that `writeTree` would read. */
  files: { path: string; size: number }[];
  /** The other side of a paused merge. */
  merging: string[];
  /** Submodules and nested repositories with work of their own, which no tree object can hold. */
  nestedRepositories: string[];
  writeTree(tip: string, objects: ScratchObjects): Promise<string>;
}

/** The uncommitted work of a live tree, if it has any. This starts no process. */
export function uncommittedIn({ path: folder, gitDir }: Tree, { work, settled }: Holdings): Uncommitted | undefined {
  if (work.length === 0) return undefined;
  const pathsOf = (...kinds: Work["kind"][]) => work.flatMap(({ kind, paths }) => (kinds.includes(kind) ? paths : []));
  const opaque = new Set(settled);
  const submoduleAround = (path: string) => foldersAbove(path).find((above) => opaque.has(above));
  const changed = pathsOf("edited", "untracked").filter((path) => !submoduleAround(path));
  const staged = new Set(pathsOf("staged"));
  const inSubmodules = pathsOf("edited", "untracked", "staged").flatMap((path) => submoduleAround(path) ?? []);

  const lookedAt = clockOfFiles();
  const sources = [...changed.map((path) => join(folder, path)), ...(staged.size > 0 ? [join(gitDir, "index")] : [])];
  const entries = sources.map((source) => entryAt(source));
  // A submodule's folder says nothing of its commit, and a file written this instant may change again unnoticed.
  const isTelling = entries.every((entry) => !entry || (!entry.isDirectory() && entry.ctimeMs < lookedAt));
  const stamps = entries.map((entry, at) => [sources[at], entry?.ino, entry?.size, entry?.ctimeMs]);
  return {
    fingerprint: isTelling ? JSON.stringify(stamps) : undefined,
    files: changed.map((path, at) => ({ path, size: entries[at]?.size ?? 0 })),
    merging: readLines(join(gitDir, "MERGE_HEAD")),
    nestedRepositories: [...new Set([...inSubmodules, ...pathsOf("repository", "worktree")])],
    writeTree: (tip, objects) =>
      withScratchTree(folder, tip, objects, async (scratch) => {
        const lines = staged.size > 0 ? await stagedIn(folder, tip, {}) : [];
        await scratch.stage(lines.filter((line) => staged.has(pathIn(line))));
        await scratch.take(changed);
      }),
  };
}

/** The uncommitted work in a rescue. Its files are laid out in a scratch folder, where git can apply its own rules. */
export async function uncommittedSavedFor(repository: Repository, lease: EndedLease): Promise<Uncommitted> {
  const { store, entries, staged, skipped } = await changesSavedFor(repository, lease);
  const { untouched, git: gitFiles } = readManifest(repository, lease.leaseId);
  const mergeHead = gitFiles.find(({ path }) => path === "MERGE_HEAD");
  const [givenFiles, givenStaged] = [new Set(untouched?.files), new Map(untouched?.staged)];
  const isGiven = (line: string) => line === `${givenStaged.get(pathIn(line))}\t${pathIn(line)}`;
  const changed = entries.filter(({ path }) => !givenFiles.has(path));
  const saved = new Map(changed.map(({ path, type }) => [path, type]));
  // A rescue names a folder that has gone, and not the files that went with it.
  const wasChanged = (path: string) =>
    saved.has(path) || foldersAbove(path).some((above) => (saved.get(above) ?? "folder") !== "folder");

  const fill = async (folder: string, scratch: ScratchTree) => {
    await scratch.stage(staged.filter((line) => !isGiven(line)));
    const tracked = (await scratch.list("--stage")).filter((line) => !line.startsWith(SUBMODULE_MODE)).map(pathIn);
    await scratch.checkOut(tracked.filter((path) => basename(path) === ".gitignore"));
    applyEntries(store, entries, folder);
    const untracked = (await scratch.list("--others", "--exclude-standard")).filter(
      (path) => !DESKTOP_LITTER.test(path),
    );
    await scratch.take([...tracked, ...untracked].filter(wasChanged));
  };
  return {
    fingerprint: `${lease.leaseId} ${lease.ending.at}`,
    files: changed.filter((entry) => entry.type === "file"),
    merging: mergeHead?.type === "file" ? readLines(store(mergeHead)) : [],
    nestedRepositories: skipped,
    writeTree: (tip, objects) =>
      withScratchFolder("files", (folder) => {
        const env = { ...objects, GIT_DIR: repository.commonDir, GIT_WORK_TREE: folder };
        return withScratchTree(folder, tip, env, (scratch) => fill(folder, scratch));
      }),
  };
}

/**
 * Returns the tree that `fill` makes of `tip`. The index starts from the commit and not as a copy of the real one, whose
 * file times would save nothing when the paths are named, and whose flags and conflicts would be in the way.
 */
export function withScratchTree(
  folder: string,
  tip: string,
  env: Record<string, string>,
  fill: (scratch: ScratchTree) => Promise<void>,
) {
  return withScratchIndex(async (index) => {
    const scratch = new ScratchTree(folder, tip, { ...env, ...index });
    await scratch.git(["read-tree", tip]);
    await fill(scratch);
    // A partial clone lacks the files that were never checked out.
    return (await scratch.git(["write-tree", "--missing-ok"])).trim();
  });
}

/** A scratch index over the files in a folder. */
class ScratchTree {
  constructor(
    private readonly folder: string,
    private readonly tip: string,
    private readonly env: Record<string, string>,
  ) {}

  /** Takes lines for `git update-index --index-info`. */
  stage(lines: string[]): Promise<void> {
    return this.feed(["update-index", "-z", "--index-info"], lines);
  }

  /** Takes these paths as they are on disk. One that has become a plain folder, or lies behind a link, was deleted. */
  async take(paths: string[]): Promise<void> {
    const standing = describeEntries(this.folder, paths).filter(({ type, path }) =>
      type === "folder" ? entryAt(join(this.folder, path, ".git")) : type !== "absent",
    );
    const [wanted, present] = [new Set(paths), new Set(standing.map(({ path }) => path))];
    const nothing = "0".repeat(this.tip.length);
    await this.stage([...wanted.difference(present)].map((path) => `0 ${nothing}\t${path}`));
    const update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    await this.feed(update, [...wanted.intersection(present)]);
  }

  checkOut(paths: string[]): Promise<void> {
    return this.feed(["checkout-index", "-z", "--stdin"], paths);
  }

  async list(...which: string[]): Promise<string[]> {
    return (await this.git(["ls-files", "-z", ...which])).split("\0").filter(Boolean);
  }

  git(args: string[], input?: string): Promise<string> {
    return git(this.folder, [...PLAINLY, ...THROWAWAY, ...args], { env: this.env, input });
  }

  private async feed(args: string[], records: string[]): Promise<void> {
    if (records.length > 0) await this.git(args, `${records.join("\0")}\0`);
  }
}

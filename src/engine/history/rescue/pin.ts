// One ref keeps alive every git object that a rescue needs, or that only the tree still knew of.

import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt, readText, walk } from "../../platform/files";
import { ownRefsInReftable } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { git, gitLines, gitRecords, tryGit } from "../../platform/git/run";
import { PLAINLY, withScratchIndex } from "../../platform/git/scratch-index";

export const PINS = "refs/treeward/rescues/";
const OUR_ADDRESS = "treeward@localhost";
/** By default, git leaves it to the system when a new object or ref reaches the disk. */
export const DURABLY = ["-c", "core.fsync=loose-object,reference"];
const OBJECT_ID = /\b(?!0{40})(?:[0-9a-f]{64}|[0-9a-f]{40})\b/g;
const HOLDS_NO_IDS = /^(index|sharedindex\..*|modules|reftable|lfs|FETCH_HEAD)$/;

const TREES_OF_INDEX = [
  ...["--objects", "--no-object-names", "--filter=object:type=tree", "--filter-provided-objects"],
  ...["--single-worktree", "--indexed-objects"],
];

interface PinRequest {
  leaseId: string;
  baseCommit: string;
  isBaseLoose: boolean;
  tips: string[];
  /** Git's folder for the tree, if it still has one. */
  gitDir: string | undefined;
  withIndex: boolean;
  /** Saved files can be restored only over their commit. */
  withFiles: boolean;
}

/** Returns whether there was anything to pin. */
export async function pin({ mainDir }: Repository, request: PinRequest): Promise<boolean> {
  const { leaseId, baseCommit, tips, gitDir, withIndex, withFiles } = request;
  const ids = new Set([...tips, ...(gitDir ? await idsNamedIn(gitDir) : [])]);
  // Most trees never leave their base, and a ref for each would slow git down.
  if (!withIndex && !withFiles && !request.isBaseLoose && ids.isSubsetOf(new Set([baseCommit]))) return false;

  const ref = PINS + leaseId;
  // An earlier pin, from before a restore, is carried on.
  const input = `${[...ids, ref, `^${baseCommit}`].join("\n")}\n`;
  const graph = await gitLines(mainDir, ["rev-list", "--ignore-missing", "--parents", "--stdin"], { input });
  const rows = graph.map((line) => line.split(" "));
  const reached = new Set(rows.flatMap(([, ...parents]) => parents));
  const heads = [...new Set([...rows.map(([id = ""]) => id), ...tips])].filter((id) => !reached.has(id));

  await pinUnder(mainDir, ref, heads, withIndex ? gitDir : undefined);
  return true;
}

/** Keeps `commits` alive, and all that is staged in the index of `gitDir`. */
async function pinUnder(cwd: string, ref: string, commits: string[], gitDir: string | undefined): Promise<void> {
  const [only, ...others] = commits;
  const tree = gitDir && (await treeOfIndex(gitDir));
  const target = only && others.length === 0 && !tree ? only : await joinCommits(cwd, commits, tree, ref);
  await git(cwd, [...DURABLY, "update-ref", ref, target]);
}

/** Whatever looks like an object's id. */
export function idsIn(texts: string[]): string[] {
  return texts.join("\n").match(OBJECT_ID) ?? [];
}

/** What the pin alone keeps alive, the newest first. */
export async function pinnedCommits(
  { mainDir }: Repository,
  leaseId: string,
): Promise<{ id: string; subject: string }[]> {
  const elsewhere = ["--not", "--branches", "--tags", "--remotes", "--"];
  const listing = ["rev-list", "--ignore-missing", "--no-commit-header", "--format=%H %ae %s", PINS + leaseId];
  return (await gitLines(mainDir, [...listing, ...elsewhere])).flatMap((line) => {
    const [id = "", author, ...subject] = line.split(" ");
    return author === OUR_ADDRESS ? [] : { id, subject: subject.join(" ") };
  });
}

/** The reflog, and whatever a paused rebase, merge or bisect has written down. */
async function idsNamedIn(gitDir: string): Promise<string[]> {
  const texts: string[] = [];
  walk(gitDir, "", (path, isFolder) => {
    if (HOLDS_NO_IDS.test(path)) return false;
    if (!isFolder && entryAt(join(gitDir, path))?.isFile()) texts.push(readText(join(gitDir, path)) ?? "");
    return true;
  });
  if (entryAt(join(gitDir, "reftable"))) {
    texts.push((await tryGit(gitDir, ["--git-dir=.", "rev-list", "--walk-reflogs", "HEAD", "--"])).stdout);
    texts.push(...(await ownRefsInReftable(gitDir)).map(({ id }) => id));
  }
  return idsIn(texts);
}

/** An index in conflict has no tree, so its blobs, and the folders it has cached, are listed flat. */
async function treeOfIndex(gitDir: string): Promise<string> {
  // On a copy, since `write-tree` rewrites the index. Its new time would hide an edit made in the second of an `add`.
  const written = await withScratchIndex((env) => {
    if (entryAt(join(gitDir, "index"))) copyFileSync(join(gitDir, "index"), env.GIT_INDEX_FILE);
    return tryGit(gitDir, [...PLAINLY, ...DURABLY, "--git-dir=.", "write-tree"], { env });
  });
  if (written.ok) return written.stdout.trim();
  const entries = await gitRecords(gitDir, ["--git-dir=.", "ls-files", "-z", "--stage"]);
  const blobs = new Set(entries.filter((entry) => !entry.startsWith("160000")).map((entry) => entry.split(" ")[1]));
  const trees = await gitLines(gitDir, ["--git-dir=.", "rev-list", ...TREES_OF_INDEX]);
  const rows = [
    ...[...blobs].map((id) => `100644 blob ${id}\t${id}\n`),
    ...trees.map((id) => `40000 tree ${id}\t${id}\n`),
  ];
  const input = rows.join("");
  return (await git(gitDir, [...DURABLY, "--git-dir=.", "mktree", "--missing"], { input })).trim();
}

/** Written by hand, so that it needs no identity and asks for no signature. */
async function joinCommits(cwd: string, parents: string[], tree: string | undefined, ref: string) {
  const signature = `treeward <${OUR_ADDRESS}> ${Math.floor(Date.now() / 1000)} +0000`;
  const lines = [
    `tree ${tree ?? (await git(cwd, ["mktree"], { input: "" })).trim()}`,
    ...parents.map((parent) => `parent ${parent}`),
    ...[`author ${signature}`, `committer ${signature}`, "", `Kept for ${ref}`, ""],
  ];
  return (
    await git(cwd, [...DURABLY, "hash-object", "-t", "commit", "-w", "--stdin"], { input: lines.join("\n") })
  ).trim();
}

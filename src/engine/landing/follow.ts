// Brings a checkout's files, and a copy of its index, from one commit to another.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project";
import { encodeLossless, onDisk } from "../platform/file-names";
import { entryAt } from "../platform/files";
import type { IndexCopy } from "../platform/git/index-lock";
import { git, tryGit } from "../platform/git/run";
import { PLAINLY, withScratchIndex } from "../platform/git/scratch-index";
import type { Tree } from "../tree/inspect";
import { treesOf } from "./carry";
import type { Change, Leap } from "./target-checkout";
import { changesBetween, differingFrom, isFile } from "./target-checkout";

const BLOCK_BYTES = 512;

type Ends = Pick<Leap, "from" | "to">;

export function follow(project: Project, checkout: Tree, leap: Leap, env: IndexCopy): Promise<void> {
  return carrying(checkout, leap, env, (ends) => readTree(project, checkout, ends, env));
}

/** Finishes a move that stopped partway. A file that matches neither commit is someone's edit, and stays. */
export function catchUp(project: Project, checkout: Tree, leap: Leap, env: IndexCopy): Promise<void> {
  return carrying(checkout, leap, env, (ends) => readTreeFromHalfway(project, checkout, ends, env));
}

/**
 * Stages the edits for the length of the move, since git refuses to change an edited file. Then it restores what was
 * staged.
 */
async function carrying({ path: cwd }: Tree, leap: Leap, env: IndexCopy, move: (ends: Ends) => Promise<void>) {
  const { from, to, carried } = leap;
  if (!carried) return move(leap);
  const [before, after] = await Promise.all([treesOf(cwd, from, carried.before), treesOf(cwd, to, carried.after)]);
  const restage = async (was: string, wanted: string) =>
    stage(
      cwd,
      env,
      (await changesBetween(cwd, was, wanted)).map((change) => change.to),
    );
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  await restage(before.staged, before.files);
  await move({ from: before.files, to: after.files });
  await restage(after.files, after.staged);
}

function stage(cwd: string, env: IndexCopy, lines: string[]): Promise<string> {
  const input = lines.map((line) => `${line}\0`).join("");
  return git(cwd, [...PLAINLY, "update-index", "-z", "--index-info"], { env, input });
}

/** Git's two-way merge, as in a fast-forward: it touches only what differs, and refuses to overwrite an edit. */
async function readTree({ config }: Project, { path }: Tree, { from, to }: Ends, env: IndexCopy): Promise<void> {
  const args = ["read-tree", "-m", "-u", "--no-recurse-submodules", from, to];
  const options = { env, timeoutMs: config.setupTimeoutMs };
  if ((await tryGit(path, args, options)).ok) return;
  // It also refuses a file that was merely touched. A refresh looks at every file, so it waits until it is needed.
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  await tryGit(path, ["update-index", "-q", "--refresh"], options);
  await git(path, args, options);
}

async function readTreeFromHalfway(project: Project, checkout: Tree, leap: Ends, env: IndexCopy): Promise<void> {
  const { path: cwd } = checkout;
  const changes = await changesBetween(cwd, leap.from, leap.to);
  const differing = await differingFrom(checkout, changes);
  const isWritten = (change: Change) =>
    entryAt(join(cwd, change.path))?.isDirectory() === false && (differing.has(change.path) || !isFile(change.from));
  for (const change of changes.filter(isWritten)) {
    if (await isHalfWritten(cwd, change)) rmSync(onDisk(join(cwd, change.path)));
  }

  // To git, the files that are done or edited then look as if the move had never concerned them.
  const { written = [], pending = [] } = Object.groupBy(changes, (change) =>
    isWritten(change) ? "written" : "pending",
  );
  const halfway = await withScratchIndex(async (scratch) => {
    await git(cwd, [...PLAINLY, "read-tree", leap.from], { env: scratch });
    await stage(
      cwd,
      scratch,
      written.map(({ to }) => to),
    );
    return (await git(cwd, [...PLAINLY, "write-tree", "--missing-ok"], { env: scratch })).trim();
  });
  rmSync(`${env.GIT_INDEX_FILE}.lock`, { force: true });
  await stage(cwd, env, [...pending.map(({ from }) => from), ...written.map(({ to }) => to)]);
  await readTree(project, checkout, { from: halfway, to: leap.to }, env);
}

/**
 * A git that was killed, or ran out of room, leaves the first part of a committed file. Deleting that loses nothing.
 */
async function isHalfWritten(cwd: string, { path, from, to }: Change): Promise<boolean> {
  const entry = entryAt(join(cwd, path));
  if (!entry?.isFile()) return false;
  if (entry.size === 0) return true;
  // Git writes whole blocks until it stops, and a person's edit hardly ever ends on one.
  if (entry.size % BLOCK_BYTES !== 0) return false;
  const present = readFileSync(onDisk(join(cwd, path)));
  for (const side of [to, from].filter(isFile)) {
    const { stdout } = await tryGit(cwd, ["cat-file", "--filters", `--path=${path}`, side.split(/[ \t]/)[1] ?? ""]);
    const whole = Buffer.from(encodeLossless(stdout));
    if (whole.length > present.length && whole.subarray(0, present.length).equals(present)) return true;
  }
  return false;
}

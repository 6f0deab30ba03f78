// Carries a plan out on disk. Each file takes its place by a rename, and only if nobody has written it since the snapshot
// that the plan was made from. So a kill leaves every path either as it was or as planned, and a second run finishes.

import { chmodSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { deleteTree } from "../platform/delete";
import { TreewardError } from "../platform/errors";
import { onDisk } from "../platform/file-names";
import { entryAt, everythingIn, isDirectFolder, rename } from "../platform/files";
import type { IndexCopy } from "../platform/git/index-lock";
import { git, gitRecords, tryGit } from "../platform/git/run";
import type { IndexState } from "../platform/git/status";
import { pathIn } from "../platform/git/status";
import { foldersAbove } from "../platform/paths";
import { someOf } from "../platform/text";
import type { Entry } from "../tree/entries";
import { applyEntries, changedAmong, FILE_CLOCK_TICK_MS, isSince, mismatches } from "../tree/entries";
import type { Checkout } from "./checkout";
import { commandFor } from "./checkout";
import type { Gallery, Picture, Version } from "./picture";
import type { ReturnPlan } from "./plan";
import { hasBytes } from "./snapshot";

const BESIDE = ".treeward-rewind";

/** Fetches and checks every file before anything changes, since that is slow and can fail. Returns them. */
export async function stageFiles(gallery: Gallery, checkout: Checkout, plan: ReturnPlan): Promise<Version[]> {
  const files = await gallery.layOut(plan.files);
  const damaged = await mismatches(gallery.store, [
    ...files.filter((file) => file.type === "file"),
    ...(plan.refs.paused?.files ?? []),
  ]);
  if (damaged.length > 0) {
    const problem = `The saved copy of ${someOf(damaged)} is damaged. Nothing was changed. Use --path for the other files.`;
    throw new TreewardError("STATE_CORRUPT", problem, [commandFor(checkout, "checkpoints")]);
  }
  return files;
}

/** Returns the paths that it had to leave. */
export async function applyFiles(
  gallery: Gallery,
  { path: top }: Checkout,
  from: Picture,
  files: Version[],
  folders: Entry[],
): Promise<string[]> {
  const left: string[] = [];
  const mayReplace = async (wanted: Version): Promise<boolean> => {
    if (await isAsSeen(top, from, wanted.path)) return true;
    // An earlier run may have put it there.
    if (!(await isOnDisk(top, wanted))) left.push(wanted.path);
    return false;
  };

  const removals = files.filter(({ type, path }) => type === "absent" && isDirectFolder(top, dirname(join(top, path))));
  for (const file of removals)
    if ((await mayReplace(file)) && !entryAt(join(top, file.path))?.isDirectory()) deleteTree(join(top, file.path));
  const staying = new Set(folders.map(({ path }) => path));
  for (const folder of [...new Set(removals.flatMap(({ path }) => foldersAbove(path)))].sort().reverse()) {
    // Whoever runs this may stand in it.
    if (!staying.has(folder) && join(top, folder) !== process.cwd()) removeIfEmpty(join(top, folder));
  }

  const missing = folders.filter(({ path }) => isDirectFolder(top, join(top, path)) && !entryAt(join(top, path)));
  for (const { path } of missing) mkdirSync(onDisk(join(top, path)), { recursive: true });
  for (const file of files.filter(hasBytes)) {
    const target = join(top, file.path);
    if (!isDirectFolder(top, dirname(target)) || !removeIfEmpty(target)) left.push(file.path);
    else {
      mkdirSync(onDisk(dirname(target)), { recursive: true });
      applyEntries(gallery.store, [{ ...file, path: BESIDE }], dirname(target));
      const draft = join(dirname(target), BESIDE);
      if (await mayReplace(file)) rename(onDisk(draft), onDisk(target));
      else deleteTree(draft);
    }
  }
  // Last and deepest first, since a folder may be read-only.
  for (const folder of missing.toReversed())
    if (folder.type === "folder") chmodSync(onDisk(join(top, folder.path)), folder.mode);
  return left;
}

async function isAsSeen(top: string, from: Picture, path: string): Promise<boolean> {
  const seen = from.file(path);
  if (seen.type !== "git") return isOnDisk(top, seen);
  const entry = entryAt(join(top, path));
  // Outside a sparse checkout's cone, a tracked file is not there.
  return !entry || !isSince(entry.ctimeMs, Date.parse(from.checkpoint.usedAt) - FILE_CLOCK_TICK_MS);
}

async function isOnDisk(top: string, version: Version): Promise<boolean> {
  const entry = entryAt(join(top, version.path));
  if (version.type === "absent") return !entry?.isFile() && !entry?.isSymbolicLink();
  if (!hasBytes(version)) return false;
  // A link is compared field by field, so the fields that a snapshot adds must go.
  const bare: Entry = version.type === "link" ? { path: version.path, type: "link", target: version.target } : version;
  return (await changedAmong(top, [bare])).length === 0;
}

/** Returns false if a folder stays there. */
function removeIfEmpty(path: string): boolean {
  if (!entryAt(path)?.isDirectory()) return true;
  if (everythingIn(path).some((below) => !entryAt(join(path, below))?.isDirectory())) return false;
  deleteTree(path);
  return true;
}

/** After the files, since an intent to add needs its file. An entry that someone has staged anew meanwhile stays. */
export async function applyIndex({ path: top }: Checkout, changes: ReturnPlan["index"], env: IndexCopy): Promise<void> {
  if (changes.length === 0) return;
  const current = Map.groupBy(await gitRecords(top, ["ls-files", "-z", "--stage"], { env }), pathIn);
  const stagesAt = (path: string) => (current.get(path) ?? []).map((record) => record.slice(0, record.indexOf("\t")));
  const due = changes.filter(
    ({ path, from }) => from.flag === "intent-to-add" || Bun.deepEquals(stagesAt(path), from.stages),
  );
  const feed = async (args: string[], records: string[]) => {
    if (records.length > 0) await git(top, args, { env, input: `${records.join("\0")}\0` });
  };

  const removals = due.flatMap(({ path }) =>
    stagesAt(path)
      .slice(0, 1)
      .map((stage) => `0 ${stage.split(" ")[1]}\t${path}`),
  );
  const entries = due.flatMap(({ path, to }) => to.stages.map((stage) => `${stage}\t${path}`));
  await feed(["update-index", "-z", "--index-info"], [...removals, ...entries]);
  const flagged = (flag: IndexState["flag"]) => due.flatMap(({ path, to }) => (to.flag === flag ? path : []));
  const intended = flagged("intent-to-add").filter((path) => entryAt(join(top, path)));
  await feed(
    ["--literal-pathspecs", "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"],
    intended,
  );
  // Otherwise git would read each of these files again at every look.
  await tryGit(top, ["update-index", "-q", "--unmerged", "--refresh"], { env });
  for (const flag of ["assume-unchanged", "skip-worktree"] as const)
    await feed(["update-index", `--${flag}`, "-z", "--stdin"], flagged(flag));
}

import { dirname, join, relative } from "node:path";
import type { Project } from "../../config/project";
import { explain, TreewardError } from "../../platform/errors";
import { bestEffort } from "../../platform/failures";
import { walk } from "../../platform/files";
import { spellerFor } from "../../platform/letter-case";
import { treeward } from "../../platform/next-action";
import { mapLimited } from "../../platform/parallel";
import { isWithin, withForwardSlashes } from "../../platform/paths";
import { formatSize } from "../../platform/units";
import type { Lease } from "../../state/lease";
import { untouchedAmong } from "../../tree/baseline";
import { byPath, describeEntries, type Entry, sizeOf, syncToDisk } from "../../tree/entries";
import { isTouchedSinceCheckout } from "../../tree/hidden-changes";
import type { Holdings } from "../../tree/holdings";
import { clearAwayUnused } from "../expiry";
import { keepLfsObjects } from "../lfs";
import { saveEntries, usingStore } from "../store";
import type { Manifest } from "./manifest";
import { discardRescue, hasIndex, manifestFile, writeManifest } from "./manifest";
import { PINS, pin } from "./pin";

/** What ties git's folder to one place, and what a dead process left in it. */
const NEVER_SAVED = /^(gitdir|commondir|locked|treeward-lease)$|\.lock$/;
const SPARSE_SETTINGS = /^(config\.worktree|info)(\/|$)/;

interface RescueRequest {
  lease: Lease;
  holdings: Holdings;
  branchTip: string | null;
  /** Its base is on no other branch, or may not be for long. */
  isBaseLoose: boolean;
  /** Each is undefined if it is gone. */
  tree: string | undefined;
  gitDir: string | undefined;
  /** Also save the index, every folder and every file touched since the checkout, since git overlooks some changes. */
  exact: boolean;
  /** The rescue from before teardown, to add to. What it holds stays, even if it has been deleted or reverted since. */
  earlier?: Manifest;
  /** For a folder that is gone: its files as a checkpoint has them. */
  lastSeen?: { entries: Entry[] };
}

/** Returns only when every copy has been checked against its source. On failure, the tree must stay. */
export async function saveRescue(project: Project, request: RescueRequest): Promise<Manifest> {
  const { lease, holdings, branchTip, gitDir, exact } = request;
  const save = async () => {
    const tips = [holdings.tip, branchTip].filter((tip) => tip !== null);
    const pinned = await pin(project, {
      ...lease,
      tips,
      isBaseLoose: request.isBaseLoose,
      gitDir,
      withIndex: exact,
      withFiles: holdings.unique.length > 0 || request.lastSeen !== undefined,
    });
    if (!request.earlier) discardRescue(project, lease.leaseId);
    if (pinned) await keepLfsObjects(project, [PINS + lease.leaseId], [lease.baseCommit]);
    return saveFiles(project, request);
  };
  try {
    return await usingStore(project, save);
  } catch (error) {
    if (!request.earlier)
      await bestEffort(project, "deleting half a rescue", () => discardRescue(project, lease.leaseId));
    const { code, message } = explain(error);
    if (code === "DISK_FULL") await bestEffort(project, "making room", () => clearAwayUnused(project));
    if (code === "RESCUE_TOO_LARGE") throw error;
    const reason = `The rescue of ${lease.path} failed, so the tree was left as it is: ${message}`;
    throw new TreewardError(code === "DISK_FULL" ? code : "RESCUE_FAILED", reason, [treeward("status", lease)]);
  }
}

async function saveFiles(project: Project, request: RescueRequest): Promise<Manifest> {
  const { lease, holdings, tree, gitDir, exact, earlier, lastSeen } = request;
  const saved = new Set(earlier?.files.map(({ path }) => path));
  const touched = (tree && exact ? touchedSinceCheckout(tree, lease, holdings) : []).filter((path) => !saved.has(path));
  const files = tree ? describeAsSpelled(tree, holdings.unique.concat(touched)) : (lastSeen?.entries ?? []);
  // An index belongs with the commit it was made on.
  const withIndex = earlier && hasIndex(earlier) ? holdings.tip !== lease.ending?.tip : exact;
  const git = gitDir ? describeEntries(gitDir, gitFilesToSave(gitDir, withIndex, holdings.uniqueModules)) : [];
  checkSize(project, lease, [...files, ...git]);
  if (files.length + git.length === 0) return earlier ?? { files, git, submodules: [] };

  const submodules = holdings.submodules.flatMap(({ path, gitDir: own }) =>
    gitDir && isWithin(gitDir, own) ? { path, gitDir: withForwardSlashes(relative(gitDir, own)) } : [],
  );
  const manifest: Manifest = {
    files: addTo(earlier?.files, tree ? await saveEntries(project, files, byPath(tree)) : files),
    git: addTo(earlier?.git, await saveEntries(project, git, byPath(gitDir ?? ""))),
    submodules: [...(earlier?.submodules ?? []), ...submodules],
  };
  const names = manifest.files.map(({ path }) => path);
  if (tree) manifest.untouched = untouchedAmong(project, lease.leaseId, tree, names);
  writeManifest(project, lease.leaseId, manifest);
  // A copy is of use only with the manifest, which survives a power cut only with the folders that name it.
  const file = manifestFile(project, lease.leaseId);
  await mapLimited([file, dirname(file), dirname(dirname(file))], syncToDisk);
  return manifest;
}

/** After a case-only rename, git names one file by its old name or by both. */
function describeAsSpelled(tree: string, paths: string[]): Entry[] {
  const onDiskName = spellerFor(tree);
  return describeEntries(tree, onDiskName ? paths.map(onDiskName) : paths);
}

function touchedSinceCheckout(tree: string, lease: Lease, { settled }: Holdings): string[] {
  const skipped = new Set([".git", ...settled]);
  const touched: string[] = [];
  walk(tree, "", (path, isFolder) => {
    if (skipped.has(path)) return false;
    if (isFolder || isTouchedSinceCheckout(join(tree, path), lease)) touched.push(path);
    return true;
  });
  return touched;
}

function gitFilesToSave(gitDir: string, exact: boolean, withModules: boolean): string[] {
  const paths: string[] = [];
  walk(gitDir, "", (path) => {
    const wanted = /^modules(\/|$)/.test(path) ? withModules : exact || SPARSE_SETTINGS.test(path);
    return wanted && !NEVER_SAVED.test(path) && paths.push(path) > 0;
  });
  return paths;
}

function checkSize({ config }: Project, lease: Lease, entries: Entry[]): void {
  const size = sizeOf(entries);
  if (size <= config.rescueMaxBytes) return;
  const [largest] = entries.toSorted((a, b) => sizeOf([b]) - sizeOf([a]));
  throw new TreewardError(
    "RESCUE_TOO_LARGE",
    `Saving ${lease.path} would take ${formatSize(size)}, over the limit of ${formatSize(config.rescueMaxBytes)}, ` +
      `so the tree was left as it is. The largest file is ${largest?.path}. Delete what you do not need, ` +
      "or change worktree.caches or worktree.rescue_max_size in treeward.toml.",
    [treeward("status", lease)],
  );
}

function addTo(earlier: Entry[] = [], later: Entry[]): Entry[] {
  const entries = new Map(earlier.map((entry) => [entry.path, entry]));
  for (const entry of later) if (entry.type !== "absent" || !entries.has(entry.path)) entries.set(entry.path, entry);
  return [...entries.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

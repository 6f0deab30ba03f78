// What git sees in a checkout: its status, and what the index knows that the status does not say.

import { join } from "node:path";
import { entryAt } from "../files";
import { isMasked, isPlaceholder } from "../mounts";
import { FIELD, GITLINK, IndexFile, withExactTimes } from "./index-file";
import { git, gitFailure, gitRecords, tryGit } from "./run";
import { PLAINLY, withScratchIndex } from "./scratch-index";

export interface IndexState {
  /** Each is a mode, an object and a stage. A deletion has none, and a conflict several. */
  stages: string[];
  flag?: "intent-to-add" | "assume-unchanged" | "skip-worktree";
}

interface StatusOptions {
  /** A folder that cannot be read is no error. */
  mayOverlook?: boolean;
  /** Follow the user's settings that make status faster by letting it miss things. */
  mayHurry?: boolean;
}

export interface Status {
  /** Null before the first commit. */
  tip: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  staged: string[];
  /** The mode and the object of each staged path. */
  stagedAs: Map<string, string>;
  /** Each path whose entries in the index are not simply those of `tip`. */
  inIndex: Map<string, IndexState>;
  edited: string[];
  /** The mode and the object that each edited file has in the index, unless its mode has changed too. */
  editedFrom: Map<string, string>;
  /** A folder here is a repository of its own. */
  untracked: string[];
  /** A folder here is ignored whole. */
  ignored: string[];
}

/** Settings that make status faster by letting it miss things. */
const NO_SHORTCUTS = ["fsmonitor=false", "untrackedCache=false", "trustctime=true", "checkStat=default"];
/** Git passes over what it may not read, with a warning and a clean exit. */
const BLIND_SPOT = /^warning: could not open directory|^(?!warning).*Permission denied$/m;
/** For fewer files, git's threads cost more than they save. */
const WORTH_THREADS = 5000;
export const SUBMODULE_MODE = "160000";
const NO_MODE = "000000";
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10 };

/**
 * What git sees in a checkout, whatever its configuration hides. Submodules count only by their commit,
 * and what a sandbox has mounted does not count.
 */
export async function readStatus(
  tree: string,
  index?: IndexFile,
  { mayOverlook, mayHurry }: StatusOptions = {},
): Promise<Status> {
  const args = [
    // Without it, status takes the index lock from under whoever works there.
    "--no-optional-locks",
    ...(mayHurry ? [] : NO_SHORTCUTS).flatMap((setting) => ["-c", `core.${setting}`]),
    ...(index && index.starts.length < WORTH_THREADS ? ["-c", "core.preloadIndex=false"] : []),
    ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
    ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"],
  ];
  const result = await withExactTimes(tree, index, (env) => tryGit(tree, args, { env: { ...env, LC_ALL: "C" } }));
  if (!result.ok || (!mayOverlook && BLIND_SPOT.test(result.stderr))) throw gitFailure(tree, args, result);
  const status: Status = {
    tip: null,
    branch: null,
    staged: [],
    stagedAs: new Map(),
    inIndex: new Map(),
    edited: [],
    editedFrom: new Map(),
    untracked: [],
    ignored: [],
  };
  for (const record of result.stdout.split("\0").filter(Boolean)) {
    const fields = record.split(" ");
    const [type = "", second = "", third = ""] = fields;
    const path = fields.slice(FIELDS_BEFORE_PATH[type] ?? 1).join(" ");
    if (/[?!]/.test(type) && isPlaceholder(tree, path)) continue;
    if (type === "?") status.untracked.push(path.replace(/\/$/, ""));
    else if (type === "!") status.ignored.push(path.replace(/\/$/, ""));
    else if (type !== "#") {
      if (second[0] !== ".") status.staged.push(path);
      if (second[0] !== "." && type === "1") status.stagedAs.set(path, `${fields[4]} ${fields[7]}`);
      if (second[0] !== "." || second[1] === "A" || fields[4] === NO_MODE)
        status.inIndex.set(path, indexStateIn(fields));
      if (second[1] !== "." && !isMasked(tree, path)) status.edited.push(path);
      if (second[1] === "M" && type === "1" && fields[4] === fields[5])
        status.editedFrom.set(path, `${fields[4]} ${fields[7]}`);
    } else if (second === "branch.oid" && third !== "(initial)") status.tip = third;
    else if (second === "branch.head" && third !== "(detached)") status.branch = third;
  }
  return status;
}

/** A line of status has the modes of its versions, then that of the file, and then their objects. */
function indexStateIn([type, letters, , ...rest]: string[]): IndexState {
  if (type === "u") {
    const stages = [1, 2, 3].map((stage) => `${rest[stage - 1]} ${rest[stage + 3]} ${stage}`);
    return { stages: stages.filter((stage) => !stage.startsWith(NO_MODE)) };
  }
  // An intent to add whose file has gone is shown as a staged empty file, which its first letter denies.
  if (letters?.[1] === "A" || letters === "DD") return { stages: [], flag: "intent-to-add" };
  return { stages: rest[1] === NO_MODE ? [] : [`${rest[1]} ${rest[4]} 0`] };
}

/** A checkout's status, with what only its index knows. Edits that `assume-unchanged` or `skip-worktree` hides count too. */
export interface Contents extends Status {
  readonly tracked: string[];
  /** The folders that hold tracked files. */
  folders: Set<string>;
  submodules: string[];
  index: IndexFile | undefined;
}

export async function readContents(tree: string, gitDir: string, options?: StatusOptions): Promise<Contents> {
  const index = IndexFile.read(gitDir);
  const [status, tracked] = await Promise.all([
    readStatus(tree, index, options),
    readTracked(tree, entryAt(join(gitDir, "info", "sparse-checkout")) !== undefined, index),
  ]);
  for (const [path, state] of tracked.flagged) status.inIndex.set(path, state);
  // A spread would run the `tracked` getter, which decodes every path.
  return Object.assign(tracked, status, { edited: [...status.edited, ...tracked.hiddenEdits], index });
}

/** In a sparse checkout, a `skip-worktree` file that is absent has not been deleted. */
export async function readTracked(tree: string, isSparse = true, index?: IndexFile) {
  const { paths, folders, submodules, assumed, skipped } = index ? listFrom(index) : await listByGit(tree);
  const present = skipped.filter((record) => !isSparse || entryAt(join(tree, pathIn(record))));
  const flaggedAs =
    (flag: IndexState["flag"]) =>
    (record: string): [string, IndexState] => [
      pathIn(record),
      { stages: [record.slice(0, record.indexOf("\t"))], flag },
    ];
  // In a sparse checkout that flag follows from the cone, and most files may have it.
  const flagged = [
    ...assumed.map(flaggedAs("assume-unchanged")),
    ...(isSparse ? [] : skipped).map(flaggedAs("skip-worktree")),
  ];
  return {
    get tracked() {
      return paths();
    },
    folders,
    submodules,
    flagged,
    hiddenEdits: await editedAmong(tree, [...assumed, ...present]),
  };
}

interface Listing {
  /** A function, because decoding every path is slow and most snapshots do not need them. */
  paths(): string[];
  folders: Set<string>;
  submodules: string[];
  /** These two hold lines of `git ls-files --stage`. */
  assumed: string[];
  skipped: string[];
}

function listFrom(index: IndexFile): Listing {
  const paths = () => index.entries.map(({ path }) => path);
  const listing: Listing = { paths, folders: new Set(), submodules: [], assumed: [], skipped: [] };
  for (const entry of index.landmarks()) {
    addFoldersOf(entry.path, listing.folders);
    if (index.number(entry, FIELD.mode) === GITLINK) listing.submodules.push(entry.path);
    else if (index.skipsWorktree(entry)) listing.skipped.push(index.describe(entry));
    else if (index.assumesUnchanged(entry)) listing.assumed.push(index.describe(entry));
  }
  return listing;
}

async function listByGit(tree: string): Promise<Listing> {
  const paths: string[] = [];
  const listing: Listing = { paths: () => paths, folders: new Set(), submodules: [], assumed: [], skipped: [] };
  for (const line of await gitRecords(tree, ["ls-files", "-z", "--stage", "-v"])) {
    const [tag, record] = [line.charAt(0), line.slice(2)];
    paths.push(pathIn(record));
    addFoldersOf(pathIn(record), listing.folders);
    if (record.startsWith("160000")) listing.submodules.push(pathIn(record));
    else if (/s/i.test(tag)) listing.skipped.push(record);
    else if (tag === "h") listing.assumed.push(record);
  }
  return listing;
}

export function pathIn(record: string): string {
  return record.slice(record.indexOf("\t") + 1);
}

export function addFoldersOf(path: string, folders: Set<string>): void {
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
    const folder = path.slice(0, end);
    if (folders.has(folder)) return;
    folders.add(folder);
  }
}

/** Asks again through a scratch index that holds the same entries without their flags. */
export async function editedAmong(tree: string, entries: string[]): Promise<string[]> {
  if (entries.length === 0) return [];
  return withScratchIndex(async (env) => {
    await git(tree, [...PLAINLY, "update-index", "-z", "--index-info"], { env, input: `${entries.join("\0")}\0` });
    return gitRecords(tree, [...PLAINLY, "ls-files", "-z", "--modified"], { env });
  });
}

/** A quicker look, for advice. An untracked folder stands for its files, with a slash. */
export async function changedPaths(
  tree: string,
  { withUntracked = true, pathspecs = [] as string[] } = {},
): Promise<string[]> {
  const how = ["--no-renames", "--ignore-submodules=dirty", `--untracked-files=${withUntracked ? "normal" : "no"}`];
  const records = await gitRecords(
    tree,
    ["--no-optional-locks", "status", "--porcelain", "-z", ...how, "--", ...pathspecs],
    { yields: true },
  );
  return records.map((record) => record.slice("XY ".length));
}

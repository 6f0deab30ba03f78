// Each checkout had a folder of numbered manifests, with a store of its own and a whole copy of the index in each.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { stagedIn, withSavedIndex } from "../../history/changes";
import { checkoutFiledAs } from "../../history/checkout";
import { changeLog } from "../../history/database";
import { fileSnapshot } from "../../history/filing";
import { filesOfCommit } from "../../history/picture";
import type { Role, SavedPath, Snapshot } from "../../history/snapshot";
import { openStepIn, refsChangedBy } from "../../history/steps";
import { syncStore } from "../../history/store";
import { pathsBetween, pinSnapshot } from "../../history/take";
import type { HeldTimeline } from "../../history/timeline";
import { Timeline } from "../../history/timeline";
import { TreewardError } from "../../platform/errors";
import { listFolder } from "../../platform/files";
import type { IndexCopy } from "../../platform/git/index-lock";
import { git, gitRecords } from "../../platform/git/run";
import type { IndexState } from "../../platform/git/status";
import { pathIn } from "../../platform/git/status";
import { foldersAbove, isUnder } from "../../platform/paths";
import { readDisposable } from "../../platform/records";
import type { Store } from "../../tree/entries";
import { entrySchema, mismatches } from "../../tree/entries";
import { moveIntoStore, moveLfsIntoStore, removeIfEmpty, replaceOld } from "./old-files";

const OLD_PINS = "refs/treeward/checkpoints/";

const objectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const oldSchema = z.object({
  number: z.number(),
  at: z.string(),
  cause: z.enum(["command", "stop", "manual", "rewind"]),
  reason: z.string(),
  id: z.string().check(z.regex(/^\w+$/)),
  tip: z.nullable(objectId),
  branch: z.nullable(z.string()),
  files: z.array(entrySchema),
  /** Edited and untracked files that did not fit. */
  leftOut: z.array(z.string()),
  /** Ignored paths, caches and other repositories. */
  passedOver: z.array(z.string()),
  /** The index, and a paused merge or rebase. */
  git: z.array(entrySchema),
  ownRefs: z.array(z.object({ name: z.string(), id: objectId })),
  branches: z.array(z.object({ name: z.string(), tip: objectId, upstream: z.string() })),
  stash: z.array(z.object({ commit: objectId, message: z.string(), isDropped: z.boolean() })),
});
type Old = z.infer<typeof oldSchema>;

export async function migrateCheckpoints(project: Project): Promise<void> {
  const all = join(project.stateDir, "checkpoints");
  for (const key of listFolder(all)) {
    const folder = join(all, key);
    // The earlier version takes the same lock.
    await new Timeline(project, key).hold((timeline) =>
      replaceOld(project, folder, () => migrateFolder(project, timeline, folder)),
    );
  }
  removeIfEmpty(all);
}

/** One that is damaged does not cost the others their place. */
async function migrateFolder(project: Project, timeline: HeldTimeline, folder: string): Promise<void> {
  const numbers = listFolder(folder).flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []));
  const done = new Set(timeline.checkpoints().map(({ at }) => at));
  const [pins, damaged]: [string[], string[]] = [[], []];
  moveLfsIntoStore(project, join(folder, "lfs"));
  for (const file of numbers.sort((a, b) => a - b).map((number) => join(folder, `${number}.json`))) {
    const old = readDisposable(file, oldSchema);
    const snapshot = old && (await snapshotOf(project, folder, old));
    if (!old || !snapshot) damaged.push(file);
    else {
      if (!done.has(old.at)) await refile(project, timeline, old, snapshot);
      pins.push(OLD_PINS + old.id);
    }
  }
  const input = pins.map((ref) => `delete ${ref}\n`).join("");
  if (input) await git(project.mainDir, ["update-ref", "--stdin"], { input, outlivesUs: true });
  if (damaged[0]) throw new TreewardError("STATE_CORRUPT", `${damaged[0]} is corrupt.`);
}

/** A command came after it, but so did all the work until the next one. None of that may be taken for the command's. */
async function refile(project: Project, timeline: HeldTimeline, old: Old, snapshot: Snapshot): Promise<void> {
  const { at, cause, reason, branches, stash } = old;
  const [last, open] = [timeline.readLatest(), openStepIn(timeline)];
  const atRisk = { refs: branches.map(({ name, tip, upstream }) => ({ name, from: tip, to: tip, upstream })), stash };
  await syncStore(project);
  const findings = {
    at,
    last,
    open,
    edits: [],
    snapshot,
    settled: new Set<string>(),
    commits: await pinSnapshot(project, snapshot, last, atRisk),
    committed: last ? await pathsBetween(project.mainDir, last.snapshot.tip, snapshot.tip) : [],
    moved: await refsChangedBy(project, open),
    atRisk,
  };
  const call = cause === "command" ? { actor: "agent", summary: reason, onlyRemoves: true } : undefined;
  const number = Math.max(old.number, timeline.lastNumber + 1);
  const checkout = checkoutFiledAs(project, timeline.key) ?? { path: "" };
  changeLog(project, () => fileSnapshot(timeline, checkout, findings, { cause, reason, call, number }));
}

/** Undefined if its index is damaged. */
async function snapshotOf(project: Project, folder: string, old: Old): Promise<Snapshot | undefined> {
  const oldStore: Store = ({ hash }) => join(folder, "files", hash);
  const { ofIndex = [], ofPaused = [] } = Object.groupBy(old.git, ({ path }) =>
    /^(index$|sharedindex\.)/.test(path) ? "ofIndex" : "ofPaused",
  );
  if ((await mismatches(oldStore, ofIndex)).length > 0) return undefined;
  const { index, tracked } = await withSavedIndex(oldStore, ofIndex, (env) => readIndex(project.mainDir, old.tip, env));

  const isIgnored = isUnder(old.passedOver);
  const parents = new Set(old.files.flatMap(({ path }) => foldersAbove(path)));
  const roleOf = (path: string): Role => (tracked.has(path) ? "edited" : isIgnored(path) ? "ignored" : "untracked");
  const files = new Map<string, SavedPath>();
  for (const entry of moveIntoStore(project, old.files, oldStore)) {
    files.set(entry.path, { ...entry, role: parents.has(entry.path) ? "parent" : roleOf(entry.path) });
  }
  for (const path of old.passedOver) {
    if ((files.get(path)?.type ?? "folder") === "folder") files.set(path, { path, type: "unsaved", role: "ignored" });
  }
  for (const path of old.leftOut) files.set(path, { path, type: "unsaved", role: roleOf(path), why: "it did not fit" });
  const paused = { files: moveIntoStore(project, ofPaused, oldStore), refs: old.ownRefs };
  return { tip: old.tip, branch: old.branch, files, index, paused };
}

/** What an index has that differs from `tip`. */
async function readIndex(cwd: string, tip: string | null, env: IndexCopy) {
  const [lines, committed, staged] = await Promise.all([
    gitRecords(cwd, ["ls-files", "-z", "--stage", "-v"], { env }),
    filesOfCommit(cwd, tip),
    stagedIn(cwd, tip, env),
  ]);
  const isStaged = new Set(staged.map(pathIn));
  const tracked = Map.groupBy(lines, pathIn);
  const index = new Map<string, IndexState>();
  for (const path of new Set([...committed.keys(), ...tracked.keys()])) {
    const own = tracked.get(path) ?? [];
    const stages = own.map((line) => line.slice("H ".length, line.indexOf("\t")));
    const isAsCommitted = stages.join() === `${committed.get(path)} 0`;
    if (own[0]?.startsWith("h")) index.set(path, { stages, flag: "assume-unchanged" });
    else if (tip && stages[0]?.endsWith(" 0") && !isAsCommitted && !isStaged.has(path))
      index.set(path, { stages: [], flag: "intent-to-add" });
    else if (!isAsCommitted) index.set(path, { stages });
  }
  return { index, tracked };
}

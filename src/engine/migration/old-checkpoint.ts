// Reads one checkpoint of version 0.2.0 as a snapshot.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../config/project";
import { stagedIn, withSavedIndex } from "../history/changes";
import { filesOfCommit } from "../history/picture";
import type { Role, SavedPath, Snapshot } from "../history/snapshot";
import type { IndexCopy } from "../platform/git/index-lock";
import { resolveCommit } from "../platform/git/refs";
import { gitRecords } from "../platform/git/run";
import type { IndexState } from "../platform/git/status";
import { pathIn } from "../platform/git/status";
import { foldersAbove, isUnder } from "../platform/paths";
import type { Entry, FileEntry, Store } from "../tree/entries";
import { entrySchema, mismatches } from "../tree/entries";
import { moveIntoStore } from "./old-files";

const objectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
export const oldSchema = z.object({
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
export type OldCheckpoint = z.infer<typeof oldSchema>;

/** The files of one checkout's checkpoints. The store trusts a file's name, so each is checked before it goes there. */
export class OldCopies {
  private readonly intact = new Set<string>();
  hasDamage = false;

  constructor(private readonly folder: string) {}

  readonly store: Store = ({ hash }) => join(this.folder, "files", hash);

  async damagedAmong(entries: Entry[]): Promise<Set<string>> {
    const unchecked = entries.filter(
      (entry): entry is FileEntry => entry.type === "file" && !this.intact.has(entry.hash),
    );
    const damaged = new Set(await mismatches(this.store, unchecked));
    for (const { path, hash } of unchecked) if (!damaged.has(path)) this.intact.add(hash);
    this.hasDamage ||= damaged.size > 0;
    return damaged;
  }
}

/** Undefined if its commit, its index or its paused operation is damaged. A damaged file costs only itself. */
export async function snapshotOf(
  project: Project,
  copies: OldCopies,
  old: OldCheckpoint,
  isSparse: boolean,
): Promise<Snapshot | undefined> {
  const oldStore = copies.store;
  const { ofIndex = [], ofPaused = [] } = Object.groupBy(old.git, ({ path }) =>
    /^(index$|sharedindex\.)/.test(path) ? "ofIndex" : "ofPaused",
  );
  if ((await copies.damagedAmong(old.git)).size > 0) return undefined;
  if (old.tip && !(await resolveCommit(project.mainDir, old.tip))) return undefined;
  // In a sparse checkout, git itself sets that flag on every file that it leaves out.
  const saved = new Set(old.files.map(({ path }) => path));
  const isHiddenByHand = (path: string) => !isSparse || saved.has(path);
  const { index, tracked } = await withSavedIndex(oldStore, ofIndex, (env) =>
    readIndex(project.mainDir, old.tip, env, isHiddenByHand),
  );

  const isIgnored = isUnder(old.passedOver);
  const parents = new Set(old.files.flatMap(({ path }) => foldersAbove(path)));
  const roleOf = (path: string): Role => (tracked.has(path) ? "edited" : isIgnored(path) ? "ignored" : "untracked");
  const files = new Map<string, SavedPath>();
  const damaged = await copies.damagedAmong(old.files);
  const intact = old.files.filter(({ path }) => !damaged.has(path));
  for (const entry of moveIntoStore(project, intact, oldStore)) {
    files.set(entry.path, { ...entry, role: parents.has(entry.path) ? "parent" : roleOf(entry.path) });
  }
  for (const path of old.passedOver) {
    if ((files.get(path)?.type ?? "folder") === "folder") files.set(path, { path, type: "unsaved", role: "ignored" });
  }
  for (const path of old.leftOut) files.set(path, { path, type: "unsaved", role: roleOf(path), why: "it did not fit" });
  for (const path of damaged)
    files.set(path, { path, type: "unsaved", role: roleOf(path), why: "its copy was damaged" });
  const paused = { files: moveIntoStore(project, ofPaused, oldStore), refs: old.ownRefs };
  return { tip: old.tip, branch: old.branch, files, index, paused };
}

/** What an index has that differs from `tip`. */
async function readIndex(cwd: string, tip: string | null, env: IndexCopy, isHiddenByHand: (path: string) => boolean) {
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
    else if (own[0]?.startsWith("S") && isHiddenByHand(path)) index.set(path, { stages, flag: "skip-worktree" });
    else if (tip && stages[0]?.endsWith(" 0") && !isAsCommitted && !isStaged.has(path))
      index.set(path, { stages: [], flag: "intent-to-add" });
    else if (!isAsCommitted) index.set(path, { stages });
  }
  return { index, tracked };
}

// One checkout's checkpoints on disk. Each is a manifest like a rescue's. They share a folder of files that are named
// by their content, so a file that stays the same is stored once.

import { mkdirSync, rmSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { deleteTree } from "../../platform/delete";
import { entryAt, listFolder, rename } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { digest, fileNameFor, randomId } from "../../platform/ids";
import { statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { readDisposable, readRecord, writeRecord } from "../../platform/records";
import { sharedBits } from "../../platform/sharing";
import { leaseIdAt } from "../../state/marker";
import type { FileEntry, Store } from "../entries";
import { entrySchema, syncToDisk } from "../entries";
import type { Tree } from "../inspect";
import { whenAdded } from "../tree-state";

export const CHECKPOINT_PINS = "refs/treeward/checkpoints/";

const objectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const checkpointSchema = z.object({
  number: z.number(),
  at: z.string(),
  cause: z.enum(["command", "stop", "manual", "rewind"]),
  /** The command line, or a note. */
  reason: z.string(),
  /** Names its ref, and its folder of LFS objects.  */
  id: z.string().check(z.regex(/^\w+$/)),
  /** Null before the first commit. */
  tip: z.nullable(objectId),
  /** Null on a detached HEAD. */
  branch: z.nullable(z.string()),
  /** Digests of the index's entries and of git's status, by which the next checkpoint sees what has changed. */
  digests: z.object({ index: z.string(), status: z.string() }),
  /** What it holds, in a few words each. */
  holds: z.array(z.string()),
  /** What git could not give back from the index. */
  files: z.array(entrySchema),
  /** Edited and untracked files that did not fit. A rewind leaves them alone. */
  leftOut: z.array(z.string()),
  /** It leaves these alone too, but for what `files` holds of them: ignored paths, caches and other repositories. */
  passedOver: z.array(z.string()),
  /** From git's folder for the checkout: the index, and a paused merge or rebase. */
  git: z.array(entrySchema),
  /** Those of a paused operation, where git keeps them in a reftable. */
  ownRefs: z.array(z.object({ name: z.string(), id: objectId })),
  branches: z.array(z.object({ name: z.string(), tip: objectId, upstream: z.string() })),
  /** The whole stash, the top first, if any of it was about to go. */
  stash: z.array(z.object({ commit: objectId, message: z.string(), isDropped: z.boolean() })),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** A rewind that has begun, and the checkpoint that it took first. */
const rewindingSchema = z.object({ to: z.number(), undo: z.number() });

/** A checkout, with the name that its checkpoints are filed under. */
export interface Checkout extends Tree {
  key: string;
}

/** A lease's key outlasts its tree. An unmanaged tree's follows a move, and is not handed on to a new tree of its name. */
export function checkoutAt({ commonDir }: Repository, path: string, gitDir: string): Checkout {
  if (gitDir === commonDir) return { path, gitDir, key: "main" };
  const leaseId = leaseIdAt(gitDir);
  return {
    path,
    gitDir,
    leaseId,
    key: leaseId ? fileNameFor(leaseId) : `tree-${digest(`${basename(gitDir)} ${whenAdded(gitDir)}`)}`,
  };
}

export function allHistories(repository: Repository): History[] {
  return listFolder(statePath(repository, "checkpoints")).map((key) => new History(repository, key));
}

export class History {
  readonly folder: string;
  /** The group's permission bits, in a repository that several users share. */
  readonly shared: number;

  constructor(
    private readonly repository: Repository,
    readonly key: string,
  ) {
    this.folder = statePath(repository, "checkpoints", key);
    this.shared = sharedBits(repository) & 0o070;
  }

  readonly store: Store = ({ hash }) => join(this.folder, "files", hash || `${randomId()}.draft`);

  /** Whatever writes or deletes here holds this. Checkouts share 256 locks, since a lock's file can never be deleted. */
  alone<Result>(task: () => Promise<Result>): Promise<Result> {
    return withLock(this.repository, `checkpoints-${digest(this.key, 2)}`, task);
  }

  /** The oldest first. */
  numbers(): number[] {
    return listFolder(this.folder)
      .flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []))
      .sort((a, b) => a - b);
  }

  get(number: number): Checkpoint | undefined {
    return readRecord(this.fileOf(number), checkpointSchema);
  }

  tryGet(number: number): Checkpoint | undefined {
    return readDisposable(this.fileOf(number), checkpointSchema);
  }

  /** Those that can be read, the newest first. Each is read only when it is reached. */
  *backwards(): Generator<Checkpoint> {
    for (const number of this.numbers().reverse()) {
      const checkpoint = this.tryGet(number);
      if (checkpoint) yield checkpoint;
    }
  }

  latest(): Checkpoint | undefined {
    const [latest] = this.backwards();
    return latest;
  }

  /** Makes the folder, for its owner alone. */
  open(): void {
    mkdirSync(dirname(this.folder), { recursive: true });
    mkdirSync(join(this.folder, "files"), { recursive: true, mode: 0o700 | this.shared });
  }

  /** It exists from the moment that its manifest is renamed into place, so all that it names is on the disk before. */
  async publish(draft: Omit<Checkpoint, "number">, pinning: Promise<void>): Promise<Checkpoint> {
    const checkpoint = { number: (this.numbers().at(-1) ?? 0) + 1, ...draft };
    await Promise.all([pinning, syncToDisk(join(this.folder, "files"))]);
    writeRecord(this.fileOf(checkpoint.number), checkpoint, 0o600 | (this.shared & 0o060));
    await Promise.all([this.fileOf(checkpoint.number), this.folder, dirname(this.folder)].map(syncToDisk));
    return checkpoint;
  }

  /** When it was taken, or last stood in for a new one. Its age counts from then. */
  usedAt(number: number): number {
    return entryAt(this.fileOf(number))?.mtimeMs ?? 0;
  }

  useAgain(number: number): void {
    // Only a file's owner may set its time, so in a shared repository it keeps its age.
    if (entryAt(this.fileOf(number))?.uid === (process.getuid?.() ?? 0))
      utimesSync(this.fileOf(number), new Date(), new Date());
  }

  lfsOf({ id }: Pick<Checkpoint, "id">): string {
    return join(this.folder, "lfs", id);
  }

  get rewinding(): z.infer<typeof rewindingSchema> | undefined {
    return readDisposable(join(this.folder, "rewinding.json"), rewindingSchema);
  }

  set rewinding(intent: z.infer<typeof rewindingSchema> | undefined) {
    if (intent) writeRecord(join(this.folder, "rewinding.json"), intent);
    else rmSync(join(this.folder, "rewinding.json"), { force: true });
  }

  /** Deletes these checkpoints, and then whatever none of the others needs, such as what a killed one had copied. */
  forget(numbers: number[]): void {
    for (const number of numbers) rmSync(this.fileOf(number), { force: true });
    const [left, readable] = [this.numbers(), [...this.backwards()]];
    if (left.length === 0) deleteTree(this.folder);
    // One that cannot be read may need any of it.
    else if (readable.length === left.length) {
      const needed = new Set(
        readable.flatMap((checkpoint) => [checkpoint.id, ...storedFiles(checkpoint).map(({ hash }) => hash)]),
      );
      for (const folder of ["files", "lfs"].map((name) => join(this.folder, name))) {
        for (const name of listFolder(folder)) if (!needed.has(name)) deleteTree(join(folder, name));
      }
    }
  }

  /** For a tree that gets a lease. */
  handOverTo(leaseId: string): void {
    if (entryAt(this.folder)) rename(this.folder, statePath(this.repository, "checkpoints", leaseId));
  }

  fileOf(number: number): string {
    return join(this.folder, `${number}.json`);
  }
}

export function storedFiles({ files, git }: Checkpoint): FileEntry[] {
  return [...files, ...git].filter((entry) => entry.type === "file");
}

// In version 0.2.0, each checkout had a folder of numbered manifests, with a store of its own and a whole copy of the index in each.

import { join } from "node:path";
import type { Project } from "../config/project";
import { checkoutFiledAs } from "../history/checkout";
import { changeLog } from "../history/database";
import { fileSnapshot } from "../history/filing";
import type { Snapshot } from "../history/snapshot";
import { openStepIn, refsChangedBy } from "../history/steps";
import { syncStore } from "../history/store";
import { pathsBetween, pinSnapshot } from "../history/take";
import type { HeldTimeline } from "../history/timeline";
import { Timeline } from "../history/timeline";
import { TreewardError } from "../platform/errors";
import { entryAt, listFolder } from "../platform/files";
import { askGit, git, gitLines } from "../platform/git/run";
import { statePath } from "../platform/layout";
import { readDisposable } from "../platform/records";
import { timestamp } from "../platform/units";
import type { OldCheckpoint } from "./old-checkpoint";
import { OldCopies, oldSchema, snapshotOf } from "./old-checkpoint";
import { moveLfsIntoStore, removeIfEmpty, replaceOld, UNREADABLE } from "./old-files";

const OLD_PINS = "refs/treeward/checkpoints/";

export async function migrateCheckpoints(project: Project): Promise<void> {
  const all = join(project.stateDir, "checkpoints");
  for (const key of listFolder(all)) {
    const folder = join(all, key);
    // The earlier version takes the same lock.
    await new Timeline(project, key).hold((timeline) =>
      replaceOld(project, folder, () => migrateFolder(project, timeline, folder)),
    );
  }
  if (entryAt(all)) await dropStrayPins(project, all);
  removeIfEmpty(all);
}

/** A checkpoint that was killed has left its pin. A damaged one that has been set aside still needs its own. */
async function dropStrayPins(project: Project, all: string): Promise<void> {
  // They are listed first, since the earlier version makes a checkpoint's folder before its pin.
  const pins = await gitLines(project.mainDir, ["for-each-ref", "--format=%(refname)", OLD_PINS]);
  const others = [all, statePath(project, "history", UNREADABLE)].flatMap((folder) => listFolder(folder));
  if (others.length === 0) await unpin(project, pins);
}

async function unpin({ mainDir }: Project, pins: string[]): Promise<void> {
  const input = pins.map((ref) => `delete ${ref}\n`).join("");
  if (input) await git(mainDir, ["update-ref", "--stdin"], { input, outlivesUs: true });
}

/** A damaged checkpoint is reported only after the others have been migrated. */
async function migrateFolder(project: Project, timeline: HeldTimeline, folder: string): Promise<void> {
  const numbers = listFolder(folder).flatMap((name) => (/^\d+\.json$/.test(name) ? Number.parseInt(name, 10) : []));
  const done = new Set(timeline.checkpoints().map(({ at }) => at));
  const copies = new OldCopies(folder);
  const isSparse = await mayBeSparse(project, timeline.key);
  const [pins, damaged]: [string[], string[]] = [[], []];
  moveLfsIntoStore(project, join(folder, "lfs"));
  for (const file of numbers.sort((a, b) => a - b).map((number) => join(folder, `${number}.json`))) {
    const old = readDisposable(file, oldSchema);
    // A kill may have come when half of the folder was deleted, so one that is done is not looked at again.
    if (old && done.has(old.at)) {
      pins.push(OLD_PINS + old.id);
      continue;
    }
    const snapshot = old && (await snapshotOf(project, copies, old, isSparse));
    if (old && snapshot) {
      // Its file was touched whenever it stood in for a new one, and its age counts from then.
      await refile(project, timeline, old, snapshot, timestamp(entryAt(file)?.mtimeMs));
      pins.push(OLD_PINS + old.id);
    }
    if (!snapshot || copies.hasDamage) damaged.push(file);
  }
  await unpin(project, pins);
  if (damaged[0]) throw new TreewardError("STATE_CORRUPT", `${damaged[0]} is corrupt.`);
}

/** True for a checkout whose folder has gone, since nothing tells any more. */
async function mayBeSparse(project: Project, key: string): Promise<boolean> {
  const checkout = checkoutFiledAs(project, key);
  return !checkout || (await askGit(checkout.path, ["config", "--type=bool", "core.sparseCheckout"])) === "true";
}

/** Version 0.2.0 saved only before destructive commands. Each is filed as `onlyRemoves`, so later work is not its doing. */
async function refile(
  project: Project,
  timeline: HeldTimeline,
  old: OldCheckpoint,
  snapshot: Snapshot,
  usedAt: string,
): Promise<void> {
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
    unchanged: new Set<string>(),
    commits: await pinSnapshot(project, snapshot, last, atRisk),
    committed: last ? await pathsBetween(project.mainDir, last.snapshot.tip, snapshot.tip) : [],
    moved: await refsChangedBy(project, open),
    atRisk,
  };
  const call = cause === "command" ? { actor: "agent", summary: reason, onlyRemoves: true } : undefined;
  const number = Math.max(old.number, timeline.lastNumber + 1);
  const checkout = checkoutFiledAs(project, timeline.key) ?? { path: "" };
  changeLog(project, () => {
    const { checkpoint } = fileSnapshot(timeline, checkout, findings, { cause, reason, call, number });
    if (usedAt > at) timeline.put({ ...checkpoint, usedAt }, checkout.path);
  });
}

// Takes a checkpoint: copies its files, pins git's part, and publishes it, unless the last one holds all that already.

import type { Project } from "../../config/project";
import { keepLfsObjects } from "../../history/lfs";
import { idsIn, pinUnder } from "../../history/rescue/pin";
import { TreewardError } from "../../platform/errors";
import { entryAt, readText } from "../../platform/files";
import { startInBackground } from "../../platform/git/repository";
import { gitLines } from "../../platform/git/run";
import { randomId } from "../../platform/ids";
import { plural, someOf } from "../../platform/text";
import { timestamp } from "../../platform/units";
import { liveLeases } from "../../state/store";
import type { Entry } from "../entries";
import { byPath, changedAmong, storeEntries } from "../entries";
import { pausedOperations } from "../inspect";
import type { Unsaved } from "./copying";
import { storeFiles } from "./copying";
import type { Checkout, Checkpoint } from "./history";
import { CHECKPOINT_PINS, History } from "./history";
import type { View } from "./view";
import { digestsOf, gitFilesIn, isOfIndex } from "./view";

const MOST_REASON_LENGTH = 500;

export interface Occasion extends Pick<Checkpoint, "cause" | "reason"> {
  /** Nobody waits for it. */
  isUnhurried?: boolean;
  /** Sees what could not be saved, and throws to call the checkpoint off. */
  confirm?(unsaved: Unsaved[]): void;
}

export interface Taken {
  checkpoint: Checkpoint;
  /** False if the last one holds it all already. */
  isNew: boolean;
  unsaved: Unsaved[];
}

export function takeCheckpoint(project: Project, checkout: Checkout, view: View, occasion: Occasion): Promise<Taken> {
  const history = new History(project, checkout.key);
  return history.alone(() => saveView(project, checkout, history, view, occasion));
}

/** Hold the history's lock. */
export async function saveView(
  project: Project,
  checkout: Checkout,
  history: History,
  view: View,
  occasion: Occasion,
): Promise<Taken> {
  const { contents, exposure, branches, stash, ownRefs } = view;
  const { tip, branch } = contents;
  history.open();
  const last = history.latest();
  const [digests] = await Promise.all([digestsOf(checkout, contents), exposure.addUnrecorded()]);
  const { files, unsaved } = await storeFiles(project, checkout, history, view, last, occasion.isUnhurried);
  occasion.confirm?.(unsaved);
  // With the same entries, the last copy of the index is as good as a new one, and a large one takes megabytes.
  const sameIndex = last?.digests.index === digests.index ? last.git.filter(isOfIndex) : undefined;
  const wanted = gitFilesIn(checkout.gitDir).filter((entry) => !(sameIndex && isOfIndex(entry)));
  const git = [
    ...(sameIndex ?? []),
    ...(await storeEntries(wanted, byPath(checkout.gitDir), history.store, history.shared)),
  ];
  // What a release takes away meanwhile would be noted as deleted.
  if (!entryAt(checkout.path)) throw new TreewardError("RESCUE_FAILED", `${checkout.path} went during its checkpoint.`);

  const draft = {
    at: timestamp(),
    cause: occasion.cause,
    reason: occasion.reason.slice(0, MOST_REASON_LENGTH),
    id: randomId(8),
    tip,
    branch,
    digests,
    holds: await describe(checkout, view, files),
    files,
    git,
    ownRefs,
    branches,
    stash,
    passedOver: [...exposure.passedOver],
    leftOut: unsaved.flatMap(({ path }) => (exposure.work.has(path) ? path : [])),
  };
  if (last && (await standsInFor(last, draft, checkout))) {
    history.useAgain(last.number);
    return { checkpoint: last, isNew: false, unsaved };
  }
  const checkpoint = await history.publish(
    draft,
    pinObjects(project, checkout, history, draft, contents.staged.length > 0),
  );
  startInBackground(project, "expire-checkpoints");
  return { checkpoint, isNew: true, unsaved };
}

type Draft = Omit<Checkpoint, "number">;

/** Whether nothing has changed since `last`, and it holds all that `draft` would. */
async function standsInFor(last: Checkpoint, draft: Draft, { path }: Checkout): Promise<boolean> {
  const essence = (entry: Entry) =>
    JSON.stringify(entry.type === "file" ? [entry.path, entry.mode, entry.hash] : entry);
  const parts = ({ files, branches, stash }: Draft) =>
    new Set([
      ...files.map(essence),
      ...[...branches, ...stash.filter(({ isDropped }) => isDropped)].map((ref) => JSON.stringify(ref)),
    ]);
  const facts = ({ digests, git, ownRefs }: Draft) => [digests, git.map(essence).sort(), ownRefs];
  if (!Bun.deepEquals(facts(last), facts(draft)) || !parts(draft).isSubsetOf(parts(last))) return false;
  return (await changedAmong(path, last.files)).length === 0;
}

async function pinObjects(project: Project, checkout: Checkout, history: History, draft: Draft, hasStaged: boolean) {
  const { mainDir } = project;
  const texts = draft.git.flatMap((entry) =>
    entry.type === "file" && !isOfIndex(entry) ? (readText(history.store(entry)) ?? "") : [],
  );
  const named = [...idsIn(texts), ...draft.ownRefs.map(({ id }) => id)];
  const input = `${named.join("\n")}\n`;
  const paused =
    named.length > 0
      ? await gitLines(mainDir, ["rev-list", "--no-walk", "--ignore-missing", "--stdin"], { input })
      : [];
  const commits = [
    draft.tip ?? [],
    paused,
    draft.branches.map(({ tip }) => tip),
    draft.stash.map(({ commit }) => commit),
  ].flat();
  const ref = CHECKPOINT_PINS + draft.id;
  await pinUnder(mainDir, ref, [...new Set(commits)], hasStaged ? checkout.gitDir : undefined);
  const base = checkout.leaseId && liveLeases(project).scan([checkout.leaseId]).records[0]?.baseCommit;
  await keepLfsObjects(project, ref, base, history.lfsOf(draft));
}

async function describe({ gitDir }: Checkout, { contents, branches, stash }: View, files: Entry[]): Promise<string[]> {
  const rest = new Set(files.flatMap(({ type, path }) => (type === "file" || type === "link" ? path : [])));
  const untracked = contents.untracked.filter((path) => rest.has(path));
  for (const path of [...contents.edited, ...contents.staged, ...untracked]) rest.delete(path);
  const counts = {
    "edited file": contents.edited.length,
    "staged change": contents.staged.length,
    "untracked file": untracked.length,
    "other file": rest.size,
  };
  return [
    ...Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : [])),
    ...(await pausedOperations(gitDir)).map(({ summary }) => summary),
    ...(branches.length > 0 ? [`branch ${someOf(branches.map(({ name }) => name))}`] : []),
    ...stash.flatMap(({ isDropped }, place) => (isDropped ? `stash@{${place}}` : [])),
  ];
}

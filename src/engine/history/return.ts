// The one way in which history changes a checkout, for a rewind and an undo alike:
//   1. take git's lock on the index, and a snapshot of all that may be overwritten;
//   2. plan from that snapshot, and check what the plan needs;
//   3. write the plan into the log, so that recovery can finish it;
//   4. change files, then the index and the refs;
//   5. take another snapshot, which saves whatever was written meanwhile and lets this entry be undone.

import { join } from "node:path";
import type { Project } from "../config/project";
import { requireReplaceable, requireWritable } from "../platform/access";
import { explain, TreewardError } from "../platform/errors";
import { entryAt, readText } from "../platform/files";
import type { IndexCopy } from "../platform/git/index-lock";
import { holdingIndex, liftIndexLock } from "../platform/git/index-lock";
import { registrations } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { spell, treeward } from "../platform/next-action";
import { upwardsFrom } from "../platform/paths";
import { thisProcess } from "../platform/process";
import { someOf } from "../platform/text";
import { FILE_CLOCK_TICK_MS } from "../tree/entries";
import { UNASKED } from "./actors";
import { applyFiles, applyIndex, stageFiles } from "./apply";
import type { Checkout } from "./checkout";
import { commandFor } from "./checkout";
import { returnLfsObjects } from "./lfs";
import type { LogEntry } from "./log";
import { addEntry, changeEntry, dropEntry, entryById, operationsUnderWay } from "./log";
import type { Version } from "./picture";
import { type Gallery, type Picture, withGallery } from "./picture";
import { blobsIn, pinObjects } from "./pins";
import type { ReturnPlan, Scene } from "./plan";
import { changesAnything } from "./plan";
import { applyRefs } from "./refs";
import type { Checkpoint } from "./snapshot";
import type { Step, StepDetail } from "./steps";
import { leasesOf } from "./steps";
import { snapshotOn } from "./take";
import type { HeldTimeline } from "./timeline";
import { Timeline } from "./timeline";

const OUR_LOCK = `A rewind holds this lock. If it was killed, run: ${spell(treeward("prune"))}\n`;

export interface ReturnRequest {
  kind: "rewind" | "undo";
  dryRun: boolean;
  /** Git's lock is not needed. */
  isForFilesOnly?: boolean;
  landed: string[];
  plan(scene: Scene): Promise<Intent>;
}

export interface Intent {
  plan: ReturnPlan;
  summary: string;
  /** The snapshot that it draws on. */
  source: Checkpoint;
  /** The step that it concerns, and whether it takes all of that back or gives back what that took. */
  step?: Pick<Step, "id" | "at" | "summary">;
  undoesStep?: boolean;
  givesBack?: boolean;
}

export interface Returned extends Intent {
  isNeeded: boolean;
  /** Its own entry, and the number of the snapshot from before it. Undefined if nothing was changed. */
  entry?: { id: number; before: number };
}

interface Journal {
  intent?: Intent;
  checkout?: Checkout;
}

export async function returnCheckout(project: Project, checkout: Checkout, request: ReturnRequest): Promise<Returned> {
  const { dryRun, isForFilesOnly } = request;
  return onCheckout(project, checkout, async (timeline, gallery) => {
    if (!dryRun) {
      requireWritable(checkout.path, ...(isForFilesOnly ? [] : [checkout.gitDir]));
      await finishOn(timeline, gallery, checkout);
    }
    const run = (index?: IndexCopy) => planAndCarryOut(timeline, gallery, checkout, request, index);
    const returned = await (dryRun || isForFilesOnly ? run() : withIndex(checkout, run));
    if (returned.entry) await completeEntry(timeline, project, checkout, returned.entry.id);
    return returned;
  });
}

async function planAndCarryOut(
  timeline: HeldTimeline,
  gallery: Gallery,
  checkout: Checkout,
  request: ReturnRequest,
  index?: IndexCopy,
): Promise<Returned> {
  const { project } = gallery;
  const { kind, dryRun, landed } = request;
  const look = async (paths?: string[]) => {
    // So that no file that is older than the snapshot can pass for one that was written since.
    await Bun.sleep(2 * FILE_CLOCK_TICK_MS);
    const occasion = { cause: "rewind", reason: `before ${nounFor(kind)}`, paths, isOnlyForReading: dryRun } as const;
    const { checkpoint } = await snapshotOn(timeline, project, checkout, occasion);
    const now = (await gallery.open(checkpoint.number)) as Picture;
    const intent = await request.plan({ gallery, checkout, now, landed });
    const unsaved = intent.plan.files.flatMap(({ path }) => (now.file(path).type === "unknown" ? path : []));
    return { now, intent, unsaved };
  };
  const first = await look();
  const { now, intent, unsaved } = first.unsaved.length > 0 ? await look(first.unsaved) : first;
  const { plan } = intent;
  const isNeeded = changesAnything(plan, checkout.path);
  // Even with nothing to change it is written down, so that the next one goes on to the entry before.
  const isNoted = intent.givesBack ? plan.warnings.length > 0 : intent.undoesStep && plan.left.length === 0;
  if (!isNeeded && !isNoted) return { ...intent, isNeeded };
  checkOverwrites(project, checkout, now, plan, unsaved, dryRun);
  const files = await stageFiles(gallery, checkout, plan);
  if (dryRun) return { ...intent, isNeeded };

  const before = now.checkpoint.number;
  await pinObjects(
    project,
    plan.refs.branches.flatMap(({ from }) => from ?? []),
    [],
  );
  const id = addEntry<Journal>(project, {
    kind,
    actor: project.actor ?? UNASKED,
    summary: intent.summary,
    undoes: intent.undoesStep ? intent.step?.id : undefined,
    checkout: checkout.key,
    before,
    leases: leasesOf(project, checkout),
    refs: plan.refs.branches,
    detail: { intent, checkout, operator: thisProcess() },
  });
  await carryOut(gallery, checkout, now, intent, files, index).catch((error) => {
    const problem = `It stopped halfway: ${explain(error).message}\nNothing is lost. Finish it, or go back.`;
    throw new TreewardError("REWIND_FAILED", problem, [
      treeward("prune"),
      commandFor(checkout, "rewind", "--to", `${before}`),
    ]);
  });
  return { ...intent, isNeeded, entry: { id, before } };
}

function nounFor(kind: string): string {
  return kind === "undo" ? "an undo" : "a rewind";
}

/** The rewinds and undos that have begun and not ended. */
function returnsUnderWay(state: HasState): (LogEntry<Journal> & { detail: Required<Journal> })[] {
  return operationsUnderWay<Required<Journal>>(state).filter(({ detail }) => detail.intent);
}

/** Finishes the one that a kill has cut off in this checkout, if any. */
export function finishReturn(project: Project, checkout: Checkout): Promise<Returned | undefined> {
  return onCheckout(project, checkout, (timeline, gallery) => finishOn(timeline, gallery, checkout));
}

/** Whoever holds the timeline and finds an entry under way knows that its process has gone. */
async function finishOn(timeline: HeldTimeline, gallery: Gallery, checkout: Checkout): Promise<Returned | undefined> {
  const { project } = gallery;
  liftIndexLock(checkout.gitDir, OUR_LOCK);
  const entry = returnsUnderWay(project).find((one) => one.checkout === checkout.key);
  const from = entry && (await gallery.open(entry.before));
  if (entry && !from) dropEntry(project, entry.id);
  if (!entry || !from) return undefined;
  const { intent } = entry.detail;
  const files = await stageFiles(gallery, checkout, intent.plan).catch(async (error) => {
    // It could never be finished, and must not stand in the way of the next.
    await completeEntry(timeline, project, checkout, entry.id);
    throw error;
  });
  await withIndex(checkout, (index) => carryOut(gallery, checkout, from, intent, files, index));
  await completeEntry(timeline, project, checkout, entry.id);
  return { ...intent, isNeeded: true, entry: { id: entry.id, before: from.checkpoint.number } };
}

export function hasOurLock({ gitDir }: Pick<Checkout, "gitDir">): boolean {
  return readText(join(gitDir, "index.lock")) === OUR_LOCK;
}

function checkOverwrites(
  project: Project,
  checkout: Checkout,
  now: Picture,
  { files }: ReturnPlan,
  unsaved: string[],
  dryRun: boolean,
): void {
  const refusal = (problem: string) => new TreewardError("REWIND_FAILED", `${problem}. Nothing was changed.`);
  const replaced = new Set(files.map(({ path }) => join(checkout.path, path)));
  const nested = registrations(project).find(
    ({ path }) => entryAt(path) && upwardsFrom(path).some((folder) => replaced.has(folder)),
  );
  if (nested) throw refusal(`The worktree ${nested.path} is in the way`);
  const saved = unsaved.map((path) => now.snapshot.files.get(path)).find((one) => one?.type === "unsaved" && one.why);
  if (saved?.type === "unsaved")
    throw refusal(`${saved.path} would be overwritten, and could not be saved first: ${saved.why}. Move it away`);
  if (!dryRun)
    requireReplaceable(
      checkout.path,
      files.map(({ path }) => path),
    );
}

async function carryOut(
  gallery: Gallery,
  checkout: Checkout,
  from: Picture,
  { plan, source }: Intent,
  files: Version[],
  index?: IndexCopy,
) {
  const { project } = gallery;
  await returnLfsObjects(project, [
    ...plan.refs.branches.flatMap(({ to }) => to ?? []),
    ...blobsIn(plan.index.map(({ to }) => to)),
  ]);
  const left = await applyFiles(gallery, checkout, from, files, plan.folders);
  if (index) await applyIndex(checkout, [...plan.index, ...entriesToRefresh(from, plan)], index);
  // Not the summary, which has the step's command: anyone may read a reflog.
  const moved = await applyRefs(project, checkout, plan.refs, `back to checkpoint ${source.number}`);

  plan.left.push(...left);
  plan.files = plan.files.filter(({ path }) => !left.includes(path));
  if (left.length > 0)
    plan.warnings.push(`These were written meanwhile, or something lies in their way, so they stay: ${someOf(left)}.`);
  if (moved.length > 0) plan.warnings.push(`These branches have moved meanwhile, so they stay: ${someOf(moved)}.`);
}

/** Git takes a file of another size for modified without reading it, so its entry is written again. */
function entriesToRefresh(from: Picture, { files, index }: ReturnPlan): ReturnPlan["index"] {
  const changing = new Set(index.map(({ path }) => path));
  const fromGit = files.filter(({ type, path }) => type === "git" && !changing.has(path));
  return fromGit.map(({ path }) => ({ path, from: from.staged(path), to: from.staged(path) }));
}

async function completeEntry(timeline: HeldTimeline, project: Project, checkout: Checkout, id: number): Promise<void> {
  const entry = entryById<Required<Journal>>(project, id);
  if (!entry) return;
  const { plan, step, givesBack } = entry.detail.intent;
  const { checkpoint } = await snapshotOn(timeline, project, checkout, {
    cause: "rewind",
    reason: `after ${nounFor(entry.kind)}`,
    paths: plan.files.map(({ path }) => path),
    isOwnDoing: true,
  });
  const paths = [...new Set([...plan.files, ...plan.index].map(({ path }) => path))].sort();
  const detail = { gaveBack: givesBack ? step?.id : undefined };
  changeEntry<StepDetail>(project, id, { isDone: true, after: checkpoint.number, paths, detail });
}

function withIndex<Result>(checkout: Checkout, task: (index: IndexCopy) => Promise<Result>): Promise<Result> {
  return holdingIndex(
    checkout,
    OUR_LOCK,
    (problem) => new TreewardError("REWIND_FAILED", `${problem} Nothing was changed.`),
    task,
  );
}

function onCheckout<Result>(
  project: Project,
  checkout: Checkout,
  task: (timeline: HeldTimeline, gallery: Gallery) => Promise<Result>,
) {
  return new Timeline(project, checkout.key).hold((timeline) =>
    withGallery(project, timeline, checkout.path, (gallery) => task(timeline, gallery)),
  );
}

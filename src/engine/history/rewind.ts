// Chooses what a rewind brings back: a whole snapshot, the last lost version of some files, or what the latest destructive
// step took.

import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { listBranches } from "../platform/git/refs";
import { mapLimited } from "../platform/parallel";
import { isUnder } from "../platform/paths";
import { someOf } from "../platform/text";
import type { Checkout } from "./checkout";
import { commandFor } from "./checkout";
import { entriesWhere, STEP } from "./log";
import { lossIn } from "./loss";
import type { Gallery } from "./picture";
import type { Scene } from "./plan";
import { changesAnything, emptyPlan } from "./plan";
import type { Intent, Returned, ReturnRequest } from "./return";
import { finishReturn, returnCheckout } from "./return";
import { planReversal } from "./reversal";
import { planOtherRefs } from "./reversal-refs";
import type { Checkpoint } from "./snapshot";
import { hasBytes } from "./snapshot";
import type { Loss, Step, StepDetail } from "./steps";
import { changesBackwards } from "./steps";
import { planFiles, planWholeReturn } from "./whole-return";

export interface RewindRequest extends Pick<ReturnRequest, "dryRun" | "landed"> {
  to: number | undefined;
  /** Only the files at or below these paths. */
  only: string[] | undefined;
  /** Take landed or pushed commits off the branch. */
  force: boolean;
}

type Find = Omit<Intent, "summary">;

interface Candidate {
  step: Step;
  loss: Loss;
  isGivenBack: boolean;
}

/** How far back a rewind looks for lost work before it settles for a lesser loss that it has met. */
const MOST_STEPS_PAST_A_FIND = 200;

export async function rewind(project: Project, checkout: Checkout, request: RewindRequest): Promise<Returned> {
  const { to, only, dryRun, landed } = request;
  // A plain rewind after a kill means the one that was cut off.
  const finished = !dryRun && to === undefined && !only && (await finishReturn(project, checkout));
  if (finished) return finished;
  const plan = (scene: Scene) => {
    if (to !== undefined) return toCheckpoint(scene, to, request);
    return only ? toLastLost(scene, only) : toBeforeLoss(scene);
  };
  return returnCheckout(project, checkout, { kind: "rewind", dryRun, landed, isForFilesOnly: Boolean(only), plan });
}

async function toCheckpoint(scene: Scene, number: number, { only, force }: RewindRequest): Promise<Intent> {
  const { gallery, checkout } = scene;
  const target = await gallery.open(number);
  if (!target) throw notFound(checkout, `${checkout.path} has no checkpoint ${number}`);
  const source = target.checkpoint;
  if (only) {
    const paths = target.paths().filter(isUnder(only));
    const present = paths.filter((path) => target.file(path).type !== "absent");
    const missing = only.find((top) => !present.some(isUnder([top])));
    if (missing !== undefined) throw notFound(checkout, `Checkpoint ${number} does not hold ${missing}`);
    const summary = `Brought back ${someOf(only)} from checkpoint ${number}`;
    return { source, plan: await planFiles(scene, target, paths), summary };
  }

  const plan = await planWholeReturn(scene, target, force);
  // The branches and stash entries of a checkpoint are those that the call after it has dropped.
  const others = { refs: await listBranches(gallery.project), own: target.snapshot.branch, onlyDropped: true };
  const next = entriesWhere<StepDetail>(gallery.project, "checkout = ? AND before = ? AND isDone", [
    checkout.key,
    number,
  ]);
  for (const step of next) await planOtherRefs(scene, plan, step, others);
  return { source, plan, summary: `Rewound to checkpoint ${number}` };
}

async function toLastLost(scene: Scene, only: string[]): Promise<Intent> {
  const finds = await mapLimited(only, (top) => lastLostAt(scene, top), 1);
  const plans = finds.map(({ plan }) => plan);
  const plan = {
    ...emptyPlan(),
    files: [...new Map(plans.flatMap(({ files }) => files).map((file) => [file.path, file])).values()],
    folders: plans.flatMap(({ folders }) => folders),
    warnings: plans.flatMap(({ warnings }) => warnings),
  };
  return { ...(finds[0] as Find), plan, summary: `Brought back the last lost version of ${someOf(only)}` };
}

/** From the latest entry that destroyed something at or below `top`, or else from the latest step that changed it. */
async function lastLostAt(scene: Scene, top: string): Promise<Find> {
  const { gallery, checkout } = scene;
  const isMeant = isUnder([top]);
  let lastChange: Find | undefined;
  for (const step of changesBackwards(gallery.timeline)) {
    const changed = step.paths.filter(isMeant);
    const before = changed.length > 0 ? await gallery.open(step.before) : undefined;
    if (!before) continue;
    const { work, minor } = await lossIn(gallery, step);
    // What a rewind has replaced counts only if git lacks it, or a second run would take back the first.
    const candidates = step.kind === STEP ? [...work, ...minor] : work;
    const lost = candidates.filter((path) => isMeant(path) && before.file(path).type !== "unknown");
    const plan = await planFiles(scene, before, lost.length > 0 ? lost : changed);
    const find = { source: before.checkpoint, step: briefly(step), plan };
    const isNeeded = plan.files.length > 0;
    if (lost.length > 0 && (isNeeded || step.kind === STEP)) return find;
    if (isNeeded && step.kind === STEP) lastChange ??= find;
  }
  if (!lastChange) throw notFound(checkout, `No earlier version of ${top} has been saved`);
  return lastChange;
}

/** A step of which nothing is missing any more is passed over, as is one that a rewind has dealt with. */
async function toBeforeLoss(scene: Scene): Promise<Intent> {
  const { gallery, checkout } = scene;
  let nothingMissing: Intent | undefined;
  for await (const { step, loss, isGivenBack } of destructiveSteps(gallery)) {
    const source = gallery.timeline.checkpoint(step.before ?? 0) as Checkpoint;
    const plan = isGivenBack ? emptyPlan() : await planReversal(scene, step, toGiveBack(scene, step, loss));
    const summary = `Gave back what step ${step.id} took (${step.summary})`;
    const intent: Intent = { source, plan, step: briefly(step), givesBack: true, summary };
    if (changesAnything(plan, checkout.path) || plan.warnings.length > 0) return intent;
    nothingMissing ??= intent;
  }
  if (!nothingMissing) throw notFound(checkout, `No step has destroyed anything in ${checkout.path}`);
  return nothingMissing;
}

/** Along with lost work, a lesser loss comes back only where nothing new has taken its place. */
function toGiveBack({ now }: Scene, step: Step, loss: Loss): Loss {
  if (loss.severity === "minor" || step.detail.onlyRemoves) return loss;
  return { ...loss, minor: loss.minor.filter((path) => !hasBytes(now.file(path))) };
}

/**
 * The steps that destroyed work, the newest first, and then at most one lesser loss since the last rewind. A lesser loss
 * is a person's rewrite of their own work, or something that git or a build can give back.
 */
async function* destructiveSteps(gallery: Gallery): AsyncGenerator<Candidate> {
  const givenBack = new Set<number>();
  let lesser: Candidate | undefined;
  let passed = 0;
  for (const step of changesBackwards(gallery.timeline)) {
    if (step.isUndone) continue;
    if (step.detail.gaveBack) givenBack.add(step.detail.gaveBack);
    if (step.kind !== STEP) continue;
    if (lesser && ++passed > MOST_STEPS_PAST_A_FIND) break;
    const loss = await lossIn(gallery, step);
    const candidate = { step, loss, isGivenBack: givenBack.has(step.id) };
    const destroyed = destructionIn(gallery, step, loss);
    if (destroyed || candidate.isGivenBack) yield { ...candidate, loss: destroyed ?? loss };
    else if (givenBack.size === 0 && isWorse(loss, lesser?.loss)) lesser = candidate;
  }
  if (lesser) yield lesser;
}

function isWorse({ severity }: Loss, than: Loss | undefined): boolean {
  return severity === "work" ? than?.severity !== "work" : severity === "minor" && !than;
}

/** What a person rewrites outside any call is their newer work, unless they had asked for the checkpoint before it. */
function destructionIn({ timeline }: Gallery, step: Step, loss: Loss): Loss | undefined {
  if (loss.severity !== "work") return undefined;
  if (step.detail.by !== "nobody" || timeline.checkpoint(step.before ?? 0)?.cause === "manual") return loss;
  const discarded = [...new Set(loss.work).difference(new Set(loss.rewritten))];
  return discarded.length > 0 || loss.dropsCommits ? { ...loss, work: discarded } : undefined;
}

export function briefly({ id, at, summary }: Step): Intent["step"] {
  return { id, at, summary };
}

function notFound(checkout: Checkout, problem: string): TreewardError {
  return new TreewardError("CHECKPOINT_NOT_FOUND", `${problem}. Nothing was changed.`, [
    commandFor(checkout, "checkpoints"),
  ]);
}

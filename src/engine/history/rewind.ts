// Chooses what a rewind brings back: a whole snapshot, the last lost version of some files, or what the latest destructive
// step took.

import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { listBranches } from "../platform/git/refs";
import { isUnder } from "../platform/paths";
import { someOf } from "../platform/text";
import type { Checkout } from "./checkout";
import { commandFor } from "./checkout";
import { entriesWhere, STEP } from "./log";
import { lossIn } from "./loss";
import type { Gallery } from "./picture";
import { emptyPlan } from "./plan";
import type { Intent, Returned, ReturnRequest } from "./return";
import { finishReturn, returnCheckout } from "./return";
import { planRefsOf, planReversal } from "./reversal";
import { hasBytes } from "./snapshot";
import type { Loss, Step, StepDetail } from "./steps";
import { changesBackwards } from "./steps";
import type { Scene } from "./whole-return";
import { planFiles, planWholeReturn } from "./whole-return";

export interface RewindRequest extends Pick<ReturnRequest, "dryRun" | "landed"> {
  to: number | undefined;
  /** Only the files at or below these paths. */
  only: string[] | undefined;
  /** Take landed or pushed commits off the branch. */
  force: boolean;
}

/** How far back a rewind looks for lost work before it settles for a lesser loss that it has met. */
const MOST_STEPS_PAST_A_FIND = 200;

export async function rewind(project: Project, checkout: Checkout, request: RewindRequest): Promise<Returned> {
  const { to, only, dryRun, landed } = request;
  // A plain rewind after a kill means the one that was cut off.
  const finished = !dryRun && to === undefined && !only && (await finishReturn(project, checkout));
  const plan = (scene: Scene) =>
    to !== undefined ? toCheckpoint(scene, to, request) : only ? toLastLost(scene, only) : toBeforeLoss(scene);
  return (
    finished ||
    returnCheckout(project, checkout, { kind: "rewind", dryRun, landed, isForFilesOnly: Boolean(only), plan })
  );
}

async function toCheckpoint(scene: Scene, number: number, { only, force }: RewindRequest): Promise<Intent> {
  const { gallery, checkout } = scene;
  const target = await gallery.open(number);
  if (!target) throw notFound(checkout, `${checkout.path} has no checkpoint ${number}`);
  const source = target.checkpoint;
  if (only) {
    const paths = target.paths().filter(isUnder(only));
    const missing = only.find(
      (top) => !paths.some((path) => isUnder([top])(path) && target.file(path).type !== "absent"),
    );
    if (missing !== undefined) throw notFound(checkout, `Checkpoint ${number} does not hold ${missing}`);
    return {
      source,
      plan: await planFiles(scene, target, paths),
      summary: `Brought back ${someOf(only)} from checkpoint ${number}`,
    };
  }
  const plan = await planWholeReturn(scene, target, force);
  const refs = await listBranches(gallery.project);
  for (const step of entriesWhere<StepDetail>(gallery.project, "checkout = ? AND before = ? AND isDone", [
    checkout.key,
    number,
  ])) {
    await planRefsOf(scene, plan, step, refs, target.snapshot.branch);
  }
  return { source, plan, summary: `Rewound to checkpoint ${number}` };
}

/** Each path comes from the latest step that destroyed something there, or else from the latest that changed it. */
async function toLastLost(scene: Scene, only: string[]): Promise<Intent> {
  const { gallery, checkout } = scene;
  const intents: Intent[] = [];
  for (const top of only) {
    const isMeant = isUnder([top]);
    let [found, fallback]: (Intent | undefined)[] = [];
    for (const step of changesBackwards(gallery.timeline)) {
      const before = step.paths.some(isMeant) && (await gallery.open(step.before));
      if (!before) continue;
      const { work, minor } = await lossIn(gallery, step);
      const lost = [...work, ...minor].filter(isMeant);
      const plan = await planFiles(scene, before, lost.length > 0 ? lost : step.paths.filter(isMeant));
      const intent = { source: before.checkpoint, step: briefly(step), plan, summary: "" };
      const isRewind = step.kind !== STEP;
      if (
        lost.length > 0 &&
        (plan.files.length > 0 || (!isRewind && lost.some((path) => before.file(path).type !== "unknown")))
      )
        found = intent;
      if (plan.files.length > 0 && !isRewind) fallback ??= intent;
      if (found) break;
    }
    const intent = found ?? fallback;
    if (!intent) throw notFound(checkout, `No earlier version of ${top} has been saved`);
    intents.push(intent);
  }
  const [first] = intents as [Intent];
  const plans = intents.map(({ plan }) => plan);
  const files = [...new Map(plans.flatMap((plan) => plan.files).map((file) => [file.path, file])).values()];
  const plan = {
    ...emptyPlan(),
    files,
    folders: plans.flatMap((one) => one.folders),
    warnings: plans.flatMap((one) => one.warnings),
  };
  return { ...first, plan, summary: `Brought back the last lost version of ${someOf(only)}` };
}

async function toBeforeLoss(scene: Scene): Promise<Intent> {
  const { gallery, checkout } = scene;
  const found = await latestLoss(gallery);
  const source = found && gallery.timeline.checkpoint(found.step.before ?? 0);
  if (!found || !source) throw notFound(checkout, `No step has destroyed anything in ${checkout.path}`);
  const { step, loss } = found;
  const plan = await planReversal(scene, step, [
    ...loss.work,
    ...(loss.severity === "minor" || step.detail.onlyRemoves
      ? loss.minor
      : loss.minor.filter((path) => !hasBytes(scene.now.file(path)))),
  ]);
  return { source, plan, step: briefly(step), summary: `Gave back what step ${step.id} took (${step.summary})` };
}

/** What a person did outside any call counts only if they had asked for a checkpoint, or if no agent has lost any work. */
export async function latestLoss(gallery: Gallery): Promise<{ step: Step; loss: Loss } | undefined> {
  let [lesser, passed]: [{ step: Step; loss: Loss } | undefined, number] = [undefined, 0];
  for (const step of changesBackwards(gallery.timeline)) {
    if (step.kind !== STEP || step.isUndone) continue;
    if (lesser && ++passed > MOST_STEPS_PAST_A_FIND) break;
    const loss = await lossIn(gallery, step);
    const isMeant = step.detail.by !== "nobody" || gallery.timeline.checkpoint(step.before ?? 0)?.cause === "manual";
    if (loss.severity === "work" && isMeant) return { step, loss };
    if (loss.severity === "work" ? lesser?.loss.severity !== "work" : loss.severity === "minor" && !lesser)
      lesser = { step, loss };
  }
  return lesser;
}

export function briefly({ id, at, summary }: Step): Intent["step"] {
  return { id, at, summary };
}

function notFound(checkout: Checkout, problem: string): TreewardError {
  return new TreewardError("CHECKPOINT_NOT_FOUND", `${problem}. Nothing was changed.`, [
    commandFor(checkout, "checkpoints"),
  ]);
}

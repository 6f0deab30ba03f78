// Plans the return of a checkout, or of some of its files, to one snapshot.

import { TreewardError } from "../platform/errors";
import { checkoutOf, listBranches, tipOf } from "../platform/git/refs";
import { plural, someOf } from "../platform/text";
import { liveLeases } from "../state/store";
import { commandFor } from "./checkout";
import type { Picture } from "./picture";
import type { ReturnPlan, Scene } from "./plan";
import {
  addIndexChange,
  commitsLeaving,
  describeCommits,
  emptyPlan,
  foldersFor,
  tipsOfRemotes,
  wouldUnpublish,
} from "./plan";
import { isSamePaused } from "./snapshot";
import { pathsBetween } from "./take";

/** Only those files come back, and nothing is deleted. */
export async function planFiles({ gallery, now }: Scene, target: Picture, paths: string[]): Promise<ReturnPlan> {
  const plan = emptyPlan();
  await gallery.layOutAhead([target, now], paths);
  for (const path of paths) {
    const wanted = target.file(path);
    if (wanted.type !== "absent" && wanted.type !== "unknown" && !(await gallery.isSame(wanted, now.file(path))))
      plan.files.push(wanted);
  }
  plan.folders = foldersFor(target, plan.files, () => false);
  plan.warnings.push(...aboutUnsaved(target, paths));
  return plan;
}

/** HEAD, the index and every file, but for ignored files that are newer. */
export async function planWholeReturn(scene: Scene, target: Picture, force: boolean): Promise<ReturnPlan> {
  const { gallery, checkout, now } = scene;
  const plan = emptyPlan();
  await planHead(scene, plan, target, force);
  const named = [target, now].flatMap(({ snapshot: { files, index } }) => [...files.keys(), ...index.keys()]);
  const paths = [...new Set([...named, ...(await pathsBetween(checkout.path, target.snapshot.tip, now.snapshot.tip))])];
  await gallery.layOutAhead([target, now], paths);

  const unsavedNewer: string[] = [];
  for (const path of paths.sort()) {
    addIndexChange(plan, path, now.staged(path), target.staged(path));
    const [wanted, current, saved] = [target.file(path), now.file(path), now.snapshot.files.get(path)];
    if (wanted.type === "unknown" || (await gallery.isSame(wanted, current))) continue;
    const stays = wanted.type === "absent" && (saved?.role === "ignored" || current.type === "unknown");
    if (!stays) plan.files.push(wanted);
    else if (saved?.role === "untracked") unsavedNewer.push(path);
  }
  plan.folders = foldersFor(target, plan.files, () => true);
  if (!isSamePaused(target.snapshot.paused, now.snapshot.paused)) plan.refs.paused = target.snapshot.paused;
  if (unsavedNewer.length > 0)
    plan.warnings.push(`Newer files that could not be saved stay where they are: ${someOf(unsavedNewer)}.`);
  plan.warnings.push(...aboutUnsaved(target, paths));
  return plan;
}

/** The only branches that move are the one that the checkout is on and the one that its lease was given. */
async function planHead(
  { gallery, checkout, now, landed }: Scene,
  plan: ReturnPlan,
  target: Picture,
  force: boolean,
): Promise<void> {
  const { project } = gallery;
  const refs = await listBranches(project);
  const { tip } = target.snapshot;
  let { branch } = target.snapshot;
  const from = tipOf(refs, branch) ?? null;
  const isOwn =
    branch === now.snapshot.branch ||
    branch === (checkout.leaseId && liveLeases(project).get(checkout.leaseId)?.branch);
  const isFree = branch === now.snapshot.branch || !branch || !checkoutOf(project, branch);
  const mayReturnToIt = isFree && (from === tip || !from || isOwn);

  if (branch && !mayReturnToIt) {
    if (!tip)
      throw new TreewardError(
        "REWIND_FAILED",
        `${branch} had no commit then, and has one now. Nothing was changed. Use --path for files.`,
      );
    plan.warnings.push(`${branch} has moved or is checked out elsewhere, so HEAD is detached at ${tip.slice(0, 10)}.`);
    branch = null;
  } else if (branch && from !== tip) {
    const leaving = await commitsLeaving(checkout.path, from, tip);
    const about = `${plural(leaving.length, "commit")} off ${branch}: ${describeCommits(leaving)}.`;
    if (!force && (await wouldUnpublish(checkout.path, [...landed, ...tipsOfRemotes(refs)], from, tip))) {
      const forced = commandFor(checkout, "rewind", "--to", `${target.checkpoint.number}`, "--force");
      throw new TreewardError(
        "REWIND_FAILED",
        `That would take ${about} Some have been landed or pushed. Nothing was changed.`,
        [forced],
      );
    }
    if (leaving.length > 0) plan.warnings.push(`This takes ${about}`);
    plan.refs.branches.push({ name: branch, from, to: tip });
  }
  if (branch !== now.snapshot.branch || tip !== now.snapshot.tip) plan.refs.head = { branch, tip };
}

function aboutUnsaved({ checkpoint, snapshot }: Picture, paths: string[]): string[] {
  const missed = paths.filter((path) => {
    const saved = snapshot.files.get(path);
    return saved?.type === "unsaved" && saved.why !== undefined;
  });
  return missed.length > 0
    ? [`Checkpoint ${checkpoint.number} had to leave out ${someOf(missed)}, so that stays as it is.`]
    : [];
}

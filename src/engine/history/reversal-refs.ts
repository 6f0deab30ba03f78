// Plans the return of the refs that a step or a rewind has moved: HEAD, branches and stash entries. No commit that came
// later leaves its branch.

import { isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { checkoutOf, HEADS, listBranches, reflogOf, tipOf } from "../platform/git/refs";
import type { Repository } from "../platform/git/repository";
import { gitIn, spell } from "../platform/next-action";
import type { OpenedStep } from "./later-work";
import { STEP } from "./log";
import type { ReturnPlan, Scene } from "./plan";
import { commitsOnlyOn, describeCommits, tipsOfRemotes, wouldUnpublish } from "./plan";
import { missingFromStash } from "./refs";
import { isSameHead } from "./snapshot";
import type { Loss, Step } from "./steps";
import { ownBranchOf } from "./steps";

/** With `loss`, only what the step has dropped comes back. */
export async function planRefs(scene: Scene, plan: ReturnPlan, opened: OpenedStep, loss?: Loss): Promise<void> {
  const { step, before, after } = opened;
  const refs = await listBranches(scene.gallery.project);
  const own = ownBranchOf(before.snapshot, after.snapshot);
  await planOtherRefs(scene, plan, step, { refs, own, onlyDropped: loss !== undefined });

  const [was, left, is] = [before.snapshot, after.snapshot, scene.now.snapshot];
  if (isSameHead(was, left) || isSameHead(was, is)) return;
  const isSwitch = was.branch !== left.branch;
  const mayReturn = () =>
    isSwitch ? maySwitchBack(scene, plan, opened, refs, loss) : mayMoveBack(scene, opened, refs, loss);
  if (!opened.later.hasMovedHead && isSameHead(left, is) && (await mayReturn())) {
    if (own) plan.refs.branches.push({ name: own, from: is.tip, to: was.tip });
    plan.refs.head = { branch: was.branch, tip: was.tip };
    return;
  }

  const name = was.branch ?? "HEAD";
  const mayHaveDropped = loss ? loss.dropsCommits : !(isSwitch && was.branch);
  const dropped = mayHaveDropped ? await commitsOnlyOn(scene.checkout.path, was.tip, is.tip, refs) : [];
  if (dropped.length > 0) {
    const beside = freeName(refs, `${was.branch ?? "detached"}-rewound`);
    plan.refs.branches.push({ name: beside, from: null, to: was.tip });
    plan.warnings.push(`${name} has later commits, so the dropped ones are on ${beside}: ${describeCommits(dropped)}.`);
  } else if (!loss && !opened.later.hasMovedHead) {
    plan.warnings.push(
      isSwitch
        ? `HEAD stays where it is, since it or ${name} has gone on, or ${name} is checked out elsewhere.`
        : `The commits on ${name} stay, since there are later ones, or they have been landed or pushed.`,
    );
  }
}

/** A plain rewind switches only where the switch itself did the damage, as in `git checkout -f other`. */
function maySwitchBack({ gallery }: Scene, plan: ReturnPlan, { step, before }: OpenedStep, refs: Ref[], loss?: Loss) {
  if (loss && !step.detail.onlyRemoves) return false;
  const { branch, tip } = before.snapshot;
  if (!branch) return true;
  const planned = plan.refs.branches.find(({ name }) => name === branch);
  const willBeAt = planned ? planned.to : (tipOf(refs, branch) ?? null);
  return willBeAt === tip && !checkoutOf(gallery.project, branch);
}

async function mayMoveBack({ gallery, checkout, landed }: Scene, opened: OpenedStep, refs: Ref[], loss?: Loss) {
  const { branch, tip: to } = opened.before.snapshot;
  const from = opened.after.snapshot.tip;
  if (loss)
    return (
      loss.dropsCommits && (await commitsOnlyOn(checkout.path, from, to, withoutBranch(refs, branch))).length === 0
    );
  // Only a later push counts. Commits that the step has pulled were public before, and may leave the branch again.
  const published = [...landed, ...(await pushedSince(gallery.project, refs, opened.step.at))];
  return !(await wouldUnpublish(checkout.path, published, from, to));
}

/** Where git keeps no reflog, all that a remote has may have been pushed. */
export async function pushedSince({ commonDir }: Repository, refs: Ref[], time: string): Promise<string[]> {
  const tips = tipsOfRemotes(refs);
  const updates = tips.length > 0 ? await reflogOf(commonDir, "--remotes") : [];
  if (updates.length === 0) return tips;
  const since = Math.floor(Date.parse(time) / 1000);
  const pushes = updates.filter(({ at, message }) => at >= since && !/^(fetch|pull|clone|remote)/.test(message));
  return pushes.map(({ commit }) => commit);
}

interface OtherRefs {
  refs: Ref[];
  /** The branch to pass over, since it moves with HEAD. */
  own: string | null;
  /** Pass over one that has only gone forward. */
  onlyDropped: boolean;
}

/** The branches and the stash entries that an entry has dropped or moved. */
export async function planOtherRefs(
  { gallery: { project }, checkout }: Scene,
  plan: ReturnPlan,
  step: Step,
  { refs, own, onlyDropped }: OtherRefs,
): Promise<void> {
  for (const { name, from, to, upstream } of step.refs) {
    const tip = tipOf(refs, name) ?? null;
    if (name === own || tip === from || plan.refs.branches.some((planned) => planned.name === name)) continue;
    if (onlyDropped && tip && from && (await isContained(checkout.path, from, [tip]))) continue;
    // A call is only seen to delete or reset a branch, so commits that no other ref has were made afterwards.
    const hasLaterCommits = async () =>
      step.kind === STEP && (await commitsOnlyOn(checkout.path, tip, from, withoutBranch(refs, name))).length > 0;
    if (!tip || (tip === to && !checkoutOf(project, name) && !(await hasLaterCommits()))) {
      plan.refs.branches.push({ name, from: tip, to: from, upstream });
    } else if (from) {
      const advice = spell(gitIn(checkout.path, "branch", freeName(refs, `${name}-rewound`), from));
      plan.warnings.push(`${name} stays where it is. To have it as it was: ${advice}`);
    }
  }
  const missing = await missingFromStash(project, step.detail.stash);
  if (missing.length > 0) plan.refs.stash = step.detail.stash ?? [];
}

function withoutBranch(refs: Ref[], branch: string | null): Ref[] {
  return refs.filter(({ name }) => name !== HEADS + branch);
}

function freeName(refs: Ref[], stem: string): string {
  let name = stem;
  for (let count = 2; tipOf(refs, name); count++) name = `${stem}-${count}`;
  return name;
}

// Plans the reversal of one step or rewind, around all that came later. An undo takes back whatever the entry did. A
// plain rewind only gives back what it lost, and removes nothing that git does not have.

import { join } from "node:path";
import { TreewardError } from "../platform/errors";
import { visibleEntryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { checkoutOf, HEADS, listBranches, tipOf } from "../platform/git/refs";
import { gitIn, spell } from "../platform/next-action";
import type { Picture, Version } from "./picture";
import type { ReturnPlan } from "./plan";
import { addIndexChange, commitsLeaving, describeCommits, emptyPlan, foldersFor, wouldUnpublish } from "./plan";
import { missingFromStash } from "./refs";
import type { SavedPath, Snapshot } from "./snapshot";
import { hasBytes, isSamePaused } from "./snapshot";
import type { Step } from "./steps";
import { saveEntries } from "./store";
import type { Scene } from "./whole-return";

/** With `lost`, only those paths are given back, along with commits and refs. */
export async function planReversal(scene: Scene, step: Step, lost?: string[]): Promise<ReturnPlan> {
  const [before, after] = [await scene.gallery.open(step.before), await scene.gallery.open(step.after)];
  if (!before || !after)
    throw new TreewardError("NOTHING_TO_UNDO", `The snapshots of entry ${step.id} have expired. Nothing was changed.`);
  return new Reversal(scene, step, before, after, lost && new Set(lost)).plan();
}

class Reversal {
  private readonly result = emptyPlan();

  constructor(
    private readonly scene: Scene,
    private readonly step: Step,
    private readonly before: Picture,
    private readonly after: Picture,
    private readonly lost: Set<string> | undefined,
  ) {}

  async plan(): Promise<ReturnPlan> {
    const {
      scene: { gallery, now },
      step,
      before,
      after,
      lost,
      result,
    } = this;
    const refs = await listBranches(gallery.project);
    const isHeadBack = await this.planHead(refs);
    await planRefsOf(
      this.scene,
      result,
      step,
      refs,
      before.snapshot.branch === after.snapshot.branch ? before.snapshot.branch : null,
    );

    // HEAD brings its own files along.
    const followsHead = (path: string) =>
      result.refs.head !== undefined && !Bun.deepEquals(before.base(path), after.base(path));
    const paths = step.paths.filter((path) => !lost || lost.has(path) || followsHead(path));
    await gallery.prepare([before, after, now], paths);
    for (const path of paths) {
      const isUntouched = Bun.deepEquals(now.staged(path), after.staged(path));
      // A line that only removes stages nothing, so that was somebody's later `git add`.
      const isLater = step.detail.onlyRemoves && after.snapshot.index.has(path) && hasBytes(after.file(path));
      if (isHeadBack && isUntouched && !isLater) addIndexChange(result, path, now.staged(path), before.staged(path));
      if (!step.detail.unwritten?.includes(path)) await this.planFile(path);
    }

    const hasGone = ({ path, role }: SavedPath) => role !== "parent" && !after.snapshot.files.has(path);
    result.folders = foldersFor(before, result.files, hasGone);
    const mayResume =
      isHeadBack && (!lost || step.detail.onlyRemoves) && isSamePaused(now.snapshot.paused, after.snapshot.paused);
    if (mayResume && !isSamePaused(before.snapshot.paused, now.snapshot.paused))
      result.refs.paused = before.snapshot.paused;
    return result;
  }

  /** Returns whether HEAD will be where it was before the step. */
  private async planHead(refs: Ref[]): Promise<boolean> {
    const {
      scene: { gallery, checkout, now, landed },
      step,
      lost,
      result,
    } = this;
    const [was, left, is] = [this.before.snapshot, this.after.snapshot, now.snapshot];
    const isAt = (head: Snapshot) => head.tip === is.tip && head.branch === is.branch;
    if (isAt(was) || (was.tip === left.tip && was.branch === left.branch)) return isAt(was);

    const { branch, tip } = was;
    if (branch !== left.branch) {
      const isInPlace = !branch || ((tipOf(refs, branch) ?? null) === tip && !checkoutOf(gallery.project, branch));
      if (!isAt(left) || !isInPlace || (lost && !step.detail.onlyRemoves)) return false;
    } else {
      const elsewhere = refs.flatMap(({ name, commit }) => (name === HEADS + branch ? [] : commit));
      const wouldRemove = lost
        ? (await commitsLeaving(checkout.path, is.tip, tip, step.detail.onlyRemoves ? elsewhere : [])).length > 0
        : await wouldUnpublish(checkout.path, refs, landed, is.tip, tip);
      if (!isAt(left) || wouldRemove) return this.leaveHead(refs);
      if (branch) result.refs.branches.push({ name: branch, from: is.tip, to: tip });
    }
    result.refs.head = { branch, tip };
    return true;
  }

  /** The branch has gone on. What the step dropped from it comes back under another name. */
  private async leaveHead(refs: Ref[]): Promise<false> {
    const {
      scene: { checkout },
      before,
      after,
      lost,
      result,
    } = this;
    const { branch, tip } = before.snapshot;
    const dropped = await commitsLeaving(
      checkout.path,
      tip,
      null,
      refs.map(({ commit }) => commit),
    );
    if (
      tip &&
      dropped.length > 0 &&
      (!lost ||
        this.step.detail.onlyRemoves ||
        (after.snapshot.tip && (await isContained(checkout.path, after.snapshot.tip, [tip]))))
    ) {
      const name = freeName(refs, `${branch ?? "detached"}-rewound`);
      result.refs.branches.push({ name, from: null, to: tip });
      result.warnings.push(
        `${branch ?? "HEAD"} has later commits, so the dropped ones are on ${name}: ${describeCommits(dropped)}.`,
      );
    } else if (!lost) {
      result.warnings.push(
        `The commits on ${branch ?? "HEAD"} stay, since there are later ones, or they have been landed or pushed.`,
      );
    }
    return false;
  }

  private async planFile(path: string): Promise<void> {
    const {
      scene: { gallery, checkout, now },
      step,
      before,
      after,
      lost,
      result,
    } = this;
    const [was, left, is] = [before.file(path), after.file(path), now.file(path)];
    if (was.type === "unknown") {
      if (is.type === "absent")
        result.warnings.push(`${path} was too large to save, or is a repository, so it does not come back.`);
      return;
    }
    if ((await gallery.isSame(was, is)) || (await gallery.isSame(was, left))) return;
    const isAsLeft =
      is.type === "unknown"
        ? left.type === "unknown" || !visibleEntryAt(join(checkout.path, path))
        : await gallery.isSame(left, is);
    // A line that only removes has not written that, so somebody did afterwards.
    const isLaterWork = step.detail.onlyRemoves && hasBytes(left);
    const hasNewBase = !result.refs.head && !Bun.deepEquals(before.base(path), now.base(path));

    if (isAsLeft && !isLaterWork && !(lost && is.type !== "absent" && (hasBytes(is) || hasNewBase)))
      return void result.files.push(was);
    if (lost && is.type === "absent") return void result.files.push(was);
    // What the step has left is the best base, unless it is what is there now.
    const base = isAsLeft || isLaterWork ? before.base(path) : left;
    const merged = was.type === "absent" ? undefined : await gallery.merge(base, is, was);
    if (merged && !(await gallery.isSame(merged, is))) return void result.files.push(merged);
    if (merged && !isAsLeft) return;
    if (isAsLeft && !isLaterWork && was.type !== "absent") return void result.files.push(was);

    result.left.push(path);
    if (lost?.has(path) && was.type !== "absent") await this.putBeside(was);
  }

  private async putBeside(version: Version): Promise<void> {
    const {
      scene: { gallery, checkout, now },
      result,
    } = this;
    const [entry] = await gallery.layOut([version]);
    if (!hasBytes(entry)) return;
    for (let count = 1; ; count++) {
      const path = `${entry.path}.rewound${count > 1 ? count : ""}`;
      const isThere = visibleEntryAt(join(checkout.path, path));
      if (isThere && !(await gallery.isSame(entry, now.file(path)))) continue;
      const [saved = entry] = await saveEntries(gallery.project, [entry], gallery.store);
      if (!isThere && hasBytes(saved)) result.files.push({ ...saved, path });
      result.warnings.push(
        `${entry.path} has newer work that does not merge, so the lost version is beside it, as ${path}.`,
      );
      return;
    }
  }
}

/** The branches other than `own`, and the stash entries, that an entry has dropped or moved. */
export async function planRefsOf(
  { gallery: { project }, checkout }: Scene,
  plan: ReturnPlan,
  step: Step,
  refs: Ref[],
  own: string | null,
): Promise<void> {
  for (const { name, from, to, upstream } of step.refs) {
    const tip = tipOf(refs, name) ?? null;
    if (name === own || tip === from || plan.refs.branches.some((planned) => planned.name === name)) continue;
    if (!tip || (tip === to && !checkoutOf(project, name)))
      plan.refs.branches.push({ name, from: tip, to: from, upstream });
    else if (from) {
      const advice = spell(gitIn(checkout.path, "branch", freeName(refs, `${name}-rewound`), from));
      plan.warnings.push(`${name} stays where it is. To have it as it was: ${advice}`);
    }
  }
  const missing = await missingFromStash(project, step.detail.stash);
  if (missing.length > 0) plan.refs.stash = step.detail.stash ?? [];
}

function freeName(refs: Ref[], stem: string): string {
  let name = stem;
  for (let count = 2; tipOf(refs, name); count++) name = `${stem}-${count}`;
  return name;
}

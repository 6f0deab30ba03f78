// Plans the reversal of one step or rewind, around all that came later. An undo takes back whatever the entry did. A
// plain rewind only gives back what it lost, and removes nothing that git does not have.
//
// Each path has three versions here: `was` from before the entry, `left` from after it, and `is` from now.

import { join } from "node:path";
import { TreewardError } from "../platform/errors";
import { everythingIn, visibleEntryAt } from "../platform/files";
import { foldersAbove } from "../platform/paths";
import type { OpenedStep } from "./later-work";
import { openStep } from "./later-work";
import type { Version } from "./picture";
import type { ReturnPlan, Scene } from "./plan";
import { addIndexChange, emptyPlan, foldersFor } from "./plan";
import { planRefs } from "./reversal-refs";
import type { SavedPath } from "./snapshot";
import { hasBytes, isSameHead, isSamePaused } from "./snapshot";
import type { Loss, Step } from "./steps";
import { saveEntries } from "./store";

/** With `loss`, only what that names is given back. */
export async function planReversal(scene: Scene, step: Step, loss?: Loss): Promise<ReturnPlan> {
  const opened = await openStep(scene.gallery, step);
  if (!opened)
    throw new TreewardError(
      "NOTHING_TO_UNDO",
      `The checkpoints of entry ${step.id} have expired. Nothing was changed.`,
    );
  const plan = emptyPlan();
  await planRefs(scene, plan, opened, loss);
  await new Reversal(scene, opened, plan, loss).planPaths();
  return plan;
}

class Reversal {
  /** Undefined in an undo. */
  private readonly lost: Set<string> | undefined;
  /** Whether HEAD will be where it was before the step. */
  private readonly isHeadBack: boolean;

  constructor(
    private readonly scene: Scene,
    private readonly opened: OpenedStep,
    private readonly plan: ReturnPlan,
    loss: Loss | undefined,
  ) {
    this.lost = loss && new Set([...loss.work, ...loss.minor]);
    this.isHeadBack = plan.refs.head !== undefined || isSameHead(opened.before.snapshot, scene.now.snapshot);
  }

  async planPaths(): Promise<void> {
    const { gallery, now } = this.scene;
    const { step, before, after, unwritten } = this.opened;
    const { onlyRemoves } = step.detail;
    const paths = step.paths.filter((path) => this.isMeant(path));
    const written = paths.filter((path) => !unwritten.has(path));
    await gallery.layOutAhead([before, after, now], written);
    for (const path of written) await this.planFile(path);
    if (this.lost) await this.stepAroundObstacles();
    // What a reset has unstaged is no lost file, but part of what it took.
    for (const path of this.lost && onlyRemoves ? step.paths : paths) this.planIndex(path);

    const hasGone = ({ path, role }: SavedPath) => role !== "parent" && !after.snapshot.files.has(path);
    this.plan.folders = foldersFor(before, this.plan.files, hasGone);
    const [was, left, is] = [before.snapshot.paused, after.snapshot.paused, now.snapshot.paused];
    const mayResume = this.isHeadBack && (!this.lost || onlyRemoves) && isSamePaused(is, left);
    if (mayResume && !isSamePaused(was, is)) this.plan.refs.paused = was;
    this.plan.left = [...new Set(this.plan.left)];
  }

  /** A file that changed because HEAD moved goes back only with HEAD, unless the call itself may have committed it. */
  private isMeant(path: string): boolean {
    const { step, before, after } = this.opened;
    const cameWithHead = !Bun.deepEquals(before.base(path), after.base(path));
    if (cameWithHead && this.plan.refs.head) return true;
    if (this.lost) return this.lost.has(path);
    const couldCommit = !step.detail.onlyRemoves && before.snapshot.branch === after.snapshot.branch;
    return !cameWithHead || couldCommit || before.isUncommitted(path);
  }

  private planIndex(path: string): void {
    const { before, after, later } = this.opened;
    const [was, left, is] = [before.staged(path), after.staged(path), this.scene.now.staged(path)];
    if (Bun.deepEquals(was, left) || Bun.deepEquals(was, is)) return;
    // On another commit, the old entry would stage a reversal of that commit.
    if (this.hasNewBase(path)) {
      if (!this.lost && Bun.deepEquals(before.base(path), after.base(path))) this.plan.left.push(path);
    } else if (Bun.deepEquals(left, is) && !later.staged.has(path)) addIndexChange(this.plan, path, is, was);
    else if (!this.lost && !later.staged.has(path)) this.plan.left.push(path);
  }

  private async planFile(path: string): Promise<void> {
    const { gallery, now } = this.scene;
    const { before, after } = this.opened;
    const [was, left, is] = [before.file(path), after.file(path), now.file(path)];
    if (was.type === "unknown") {
      if (is.type === "absent")
        this.plan.warnings.push(`${path} does not come back: it was a cache, a repository or too large to save.`);
      return;
    }
    if ((await gallery.isSame(was, is)) || (await gallery.isSame(was, left))) return;
    const wanted = await this.reversed(was, left, is);
    if (!wanted) {
      this.plan.left.push(path);
      if (this.lost?.has(path)) await this.putBeside(was);
    } else if (!(await gallery.isSame(wanted, is))) this.plan.files.push(wanted);
  }

  /** What the path is to hold. Undefined if that cannot be told apart from later work. */
  private async reversed(was: Version, left: Version, is: Version): Promise<Version | undefined> {
    const { gallery } = this.scene;
    const { before, later } = this.opened;
    const { path } = was;
    if (this.lost && is.type === "absent") return was;
    if (later.files.has(path)) return gallery.merge(before.base(path), is, was);
    if (!(await this.isAsLeft(left, is))) return gallery.merge(left, is, was);
    const mayHoldMore = hasBytes(is) || this.hasNewBase(path);
    if (!this.lost || !mayHoldMore) return was;
    if (was.type === "absent") return undefined;
    // A plain rewind keeps what the step has written too, if there is room for both.
    const merged = await gallery.merge(before.base(path), is, was);
    return merged && !(await gallery.isSame(merged, is)) ? merged : was;
  }

  /** An unknown file is saved before it is replaced, and the plan is then made again. */
  private async isAsLeft(left: Version, is: Version): Promise<boolean> {
    const { gallery, checkout } = this.scene;
    if (is.type !== "unknown") return gallery.isSame(left, is);
    return left.type === "unknown" || !visibleEntryAt(join(checkout.path, is.path));
  }

  private hasNewBase(path: string): boolean {
    return !this.isHeadBack && !Bun.deepEquals(this.opened.before.base(path), this.scene.now.base(path));
  }

  /** A file may stand where a lost one needs a folder, or a folder with files where it belongs. */
  private async stepAroundObstacles(): Promise<void> {
    const { plan } = this;
    const top = this.scene.checkout.path;
    const going = new Set(plan.files.flatMap(({ type, path }) => (type === "absent" ? path : [])));
    const isFolder = (path: string) => visibleEntryAt(join(top, path))?.isDirectory();
    const staysAsFile = (path: string) => isFolder(path) === false && !going.has(path);
    const obstacleTo = (path: string) => {
      const above = foldersAbove(path).find(staysAsFile);
      if (above || !isFolder(path)) return above;
      return everythingIn(top, path).some(staysAsFile) ? path : undefined;
    };
    const planned = plan.files.splice(0);
    for (const file of planned) {
      const obstacle = file.type === "absent" ? undefined : obstacleTo(file.path);
      if (!obstacle) plan.files.push(file);
      else {
        plan.left.push(file.path);
        await this.putBeside(file, obstacle);
      }
    }
  }

  /** `obstacle` is its own path, or a folder above it. */
  private async putBeside(version: Version, obstacle = version.path): Promise<void> {
    const { gallery, checkout, now } = this.scene;
    const [entry] = await gallery.layOut([version]);
    if (!hasBytes(entry)) return;
    for (let count = 1; ; count++) {
      const path = `${obstacle}.rewound${count > 1 ? count : ""}${entry.path.slice(obstacle.length)}`;
      const isThere = visibleEntryAt(join(checkout.path, path));
      if (isThere && !(await gallery.isSame(entry, now.file(path)))) continue;
      const [saved = entry] = await saveEntries(gallery.project, [entry], gallery.store);
      if (!isThere && hasBytes(saved)) this.plan.files.push({ ...saved, path });
      this.plan.warnings.push(
        `Newer work is in the way of ${entry.path}, so the lost version is beside it, as ${path}.`,
      );
      return;
    }
  }
}

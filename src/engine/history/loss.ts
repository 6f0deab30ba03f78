// What a step took. Every edit replaces an earlier version, so this tells destruction from the ordinary course of work.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import { HEADS, listBranches, reflogOf } from "../platform/git/refs";
import { summariesOfPaused } from "../tree/paused";
import type { OpenedStep } from "./later-work";
import { openStep } from "./later-work";
import { changeEntry } from "./log";
import type { Gallery, Picture, Version } from "./picture";
import { commitsOnlyOn } from "./plan";
import type { Loss, Severity, Step } from "./steps";
import { ownBranchOf } from "./steps";

/** Larger files are not compared line by line. */
const MOST_TEXT_BYTES = 1024 * 1024;
const WORST_FIRST = ["work", "minor", "edits"] as const;

/** The answer is stored with the step, since a finished step never changes. */
export async function lossIn(gallery: Gallery, step: Step): Promise<Loss> {
  if (step.detail.loss) return step.detail.loss;
  const opened = await openStep(gallery, step);
  if (!opened) return { severity: "nothing", work: [], minor: [], rewritten: [], dropsCommits: false };
  const { before, after, unwritten } = opened;

  const paths = step.paths.filter((path) => !unwritten.has(path) || step.detail.onlyRemoves);
  await gallery.layOutAhead([before, after], paths);
  const judge = new Judge(gallery, opened);
  const lost: Record<Severity, string[]> = { nothing: [], edits: [], minor: [], work: [] };
  for (const path of paths) lost[await judge.severityAt(path)].push(path);

  const dropsCommits = await hasDroppedCommits(gallery, opened);
  const aborts = step.detail.onlyRemoves && isPaused(before) && !isPaused(after);
  const isSevere = dropsCommits || aborts || step.detail.stash || (await hasDroppedBranch(gallery, opened));
  const loss: Loss = {
    severity: isSevere ? "work" : (WORST_FIRST.find((one) => lost[one].length > 0) ?? "nothing"),
    work: lost.work,
    minor: lost.minor,
    rewritten: lost.work.filter((path) => !judge.isDiscarded(path)),
    dropsCommits,
  };
  await bestEffort(gallery.project, "noting what a step took", () =>
    changeEntry(gallery.project, step.id, { detail: { ...step.detail, loss } }),
  );
  return loss;
}

function isPaused({ snapshot: { paused } }: Picture): boolean {
  return (
    summariesOfPaused([...paused.files.map(({ path }) => path), ...paused.refs.map(({ name }) => name)]).length > 0
  );
}

/** An amend or a rebase replaces commits, and is no loss. */
async function hasDroppedCommits({ project, cwd }: Gallery, { step, before, after }: OpenedStep): Promise<boolean> {
  const [was, left] = [before.snapshot, after.snapshot];
  if (!was.tip || !left.tip || (await isContained(cwd, was.tip, [left.tip]))) return false;
  if (was.branch !== left.branch) {
    const hasLeftDetachedHead = !was.branch && !isPaused(before);
    return hasLeftDetachedHead && (await commitsOnlyOn(cwd, was.tip, left.tip, await listBranches(project))).length > 0;
  }
  if (step.detail.onlyRemoves || (await isContained(cwd, left.tip, [was.tip]))) return true;
  // As in `git fetch && git reset --hard origin/main`, which only the reflog tells from a rebase.
  const moves = was.branch ? await reflogOf(project.commonDir, HEADS + was.branch) : [];
  return moves.some(({ commit, message }) => commit === left.tip && /^(reset:|branch: Reset)/.test(message));
}

async function hasDroppedBranch({ cwd }: Gallery, { step, before, after }: OpenedStep): Promise<boolean> {
  const own = ownBranchOf(before.snapshot, after.snapshot);
  for (const { name, from, to } of step.refs) {
    if (name !== own && from && !(to && (await isContained(cwd, from, [to])))) return true;
  }
  return false;
}

class Judge {
  /** The hashes of the new files. One that has only been moved is still there. */
  private readonly arrived: Set<string>;

  constructor(
    private readonly gallery: Gallery,
    private readonly opened: OpenedStep,
  ) {
    const { before, after } = opened;
    const added = after.snapshot.files.values().filter(({ path }) => before.file(path).type === "absent");
    this.arrived = new Set(added.flatMap((saved) => (saved.type === "file" ? [saved.hash] : [])));
  }

  async severityAt(path: string): Promise<Severity> {
    const { step, before, after, later, unwritten } = this.opened;
    const { onlyRemoves } = step.detail;
    const [was, left] = [before.file(path), after.file(path)];
    if (await this.losesStaged(path)) return "work";
    if (unwritten.has(path) || (await this.gallery.isSame(was, left))) return "nothing";
    const isWork = before.isUncommitted(path);
    if (was.type === "absent") {
      // A deletion is work too, and a reset takes it by bringing the file back.
      const isBack = left.type === "git" && !later.files.has(path) && after.snapshot.tip === before.snapshot.tip;
      return isWork && onlyRemoves && isBack ? "work" : "nothing";
    }
    if (was.type === "unknown") return left.type === "absent" ? "minor" : "nothing";
    // A checkout of another commit takes nothing of the files that git has.
    if (!isWork && Bun.deepEquals(left, after.base(path))) return "nothing";

    const isOutput = before.snapshot.files.get(path)?.isOutput && !posix.basename(path).startsWith(".env");
    const isRebuilt = isOutput && !onlyRemoves;
    if (left.type === "absent") {
      if (await this.hasMoved(was)) return "nothing";
      return isRebuilt ? "minor" : "work";
    }
    const share = await this.shareGone(path, was, left);
    if (share <= 0.5) return share > 0 && isWork ? "edits" : "nothing";
    return isWork && !isRebuilt ? "work" : "minor";
  }

  /** Whether the file has gone, or is back as git had it. */
  isDiscarded(path: string): boolean {
    const { before, after } = this.opened;
    const left = after.file(path);
    return left.type === "absent" || [before.indexed(path), before.base(path)].some((one) => Bun.deepEquals(one, left));
  }

  /** A staged version that was neither the file nor the commit, and is none of the three afterwards. */
  private async losesStaged(path: string): Promise<boolean> {
    const { step, before, after, later } = this.opened;
    const staged = before.indexed(path);
    if (!step.detail.onlyRemoves || staged.type !== "git" || later.staged.has(path)) return false;
    for (const other of [before.base(path), after.indexed(path), after.base(path), after.file(path)]) {
      if (await this.gallery.isSame(staged, other)) return false;
    }
    return true;
  }

  private async hasMoved(version: Version): Promise<boolean> {
    const { before, after } = this.opened;
    const [entry] = this.arrived.size > 0 ? await this.gallery.layOut([version]) : [];
    if (entry?.type === "file" && this.arrived.has(entry.hash)) return true;
    // As by `git mv`.
    return (
      version.type === "git" &&
      [...after.snapshot.index].some(
        ([path, { stages }]) => stages.includes(`${version.blob} 0`) && before.file(path).type === "absent",
      )
    );
  }

  /** The share of uncommitted lines that are gone. An edit tool replaces such lines on purpose, so there all lines count. */
  private async shareGone(path: string, was: Version, left: Version): Promise<number> {
    const { step, before, later } = this.opened;
    if (this.isDiscarded(path) || (step.detail.onlyRemoves && !later.files.has(path))) return 1;
    const [lines, remaining] = [await this.linesOf(was), await this.linesOf(left)];
    if (!lines || !remaining) return 1;
    const committed = step.detail.by === "edit" ? undefined : await this.linesOf(before.base(path));
    const own = lines.difference(committed ?? new Set());
    const counted = own.size > 0 ? own : lines;
    return counted.size > 0 ? counted.difference(remaining).size / counted.size : 0;
  }

  /** Undefined for whatever is no small text file. */
  private async linesOf(version: Version): Promise<Set<string> | undefined> {
    const source = await this.gallery.sourceOf(version);
    const size = source ? entryAt(source)?.size : undefined;
    if (!source || size === undefined || size > MOST_TEXT_BYTES) return undefined;
    const text = readFileSync(source, "latin1");
    if (text.includes("\0")) return undefined;
    const lines = text.split("\n").map((line) => line.trim());
    return new Set(lines.filter(Boolean));
  }
}

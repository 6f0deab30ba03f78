// What a step took. Every edit replaces an earlier version, so this tells destruction from the ordinary course of work.

import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { isContained } from "../platform/git/history";
import { summariesOfPaused } from "../tree/paused";
import { changeEntry } from "./log";
import type { Gallery, Picture, Version } from "./picture";
import type { Snapshot } from "./snapshot";
import type { Loss, Severity, Step, StepDetail } from "./steps";

/** Larger files are not compared line by line. */
const MOST_TEXT_BYTES = 1024 * 1024;

/** It is kept with the step, which no longer changes. */
export async function lossIn(gallery: Gallery, step: Step): Promise<Loss> {
  if (step.detail.loss) return step.detail.loss;
  const [before, after] = [await gallery.open(step.before), await gallery.open(step.after)];
  if (!before || !after) return { severity: "nothing", work: [], minor: [] };

  const paths = step.paths.filter((path) => !step.detail.unwritten?.includes(path) || step.detail.onlyRemoves);
  await gallery.prepare([before, after], paths);
  const judge = new Judge(gallery, step.detail, before, after);
  const lost: Record<Severity, string[]> = { nothing: [], edits: [], minor: [], work: [] };
  for (const path of paths) lost[await judge.severityAt(path)].push(path);

  const dropsRefs =
    step.detail.stash ||
    step.refs.some(({ name }) => name !== before.snapshot.branch || name !== after.snapshot.branch);
  const isPaused = ({ snapshot }: Picture) =>
    summariesOfPaused([
      ...snapshot.paused.files.map(({ path }) => path),
      ...snapshot.paused.refs.map(({ name }) => name),
    ]).length > 0;
  const aborts = step.detail.onlyRemoves && isPaused(before) && !isPaused(after);
  const isSevere = dropsRefs || aborts || (await dropsCommits(gallery.cwd, step, before.snapshot, after.snapshot));
  const severity = isSevere
    ? "work"
    : ((["work", "minor", "edits"] as const).find((one) => lost[one].length > 0) ?? "nothing");
  const loss: Loss = { severity, work: lost.work, minor: lost.minor };
  await bestEffort(gallery.project, "noting what a step took", () =>
    changeEntry(gallery.project, step.id, { detail: { ...step.detail, loss } }),
  );
  return loss;
}

/** An amend or a rebase replaces commits, and is no loss. */
async function dropsCommits(cwd: string, { detail }: Step, before: Snapshot, after: Snapshot): Promise<boolean> {
  if (!before.tip || !after.tip || before.tip === after.tip || before.branch !== after.branch) return false;
  if (await isContained(cwd, before.tip, [after.tip])) return false;
  return Boolean(detail.onlyRemoves) || isContained(cwd, after.tip, [before.tip]);
}

class Judge {
  /** A file that has only been moved is still there. */
  private readonly arrived: Set<string>;

  constructor(
    private readonly gallery: Gallery,
    private readonly detail: StepDetail,
    private readonly before: Picture,
    private readonly after: Picture,
  ) {
    const added = after.snapshot.files.values().filter(({ path }) => before.file(path).type === "absent");
    this.arrived = new Set(added.flatMap((saved) => (saved.type === "file" ? [saved.hash] : [])));
  }

  async severityAt(path: string): Promise<Severity> {
    const { gallery, detail, before, after } = this;
    const [was, is] = [before.file(path), after.file(path)];
    if (await this.losesStaged(path)) return "work";
    if (detail.unwritten?.includes(path) || (await gallery.isSame(was, is))) return "nothing";
    const isWork = before.isUncommitted(path);
    if (was.type === "absent")
      return isWork && detail.onlyRemoves && is.type === "git" && after.snapshot.tip === before.snapshot.tip
        ? "work"
        : "nothing";
    if (was.type === "unknown") return is.type === "absent" ? "minor" : "nothing";
    // A checkout of another commit takes nothing of the files that git has.
    if (!isWork && Bun.deepEquals(is, after.base(path))) return "nothing";

    const isRebuilt =
      before.snapshot.files.get(path)?.isOutput && !detail.onlyRemoves && !posix.basename(path).startsWith(".env");
    if (is.type === "absent") return (await this.hasMoved(was)) ? "nothing" : isRebuilt ? "minor" : "work";
    const share = await this.shareGone(path, was, is);
    if (share <= 0.5) return share > 0 && isWork ? "edits" : "nothing";
    return isWork && !isRebuilt ? "work" : "minor";
  }

  /** A staged version that was neither the file nor the commit, and is none of the three afterwards. */
  private async losesStaged(path: string): Promise<boolean> {
    const { gallery, detail, before, after } = this;
    const staged = before.indexed(path);
    if (!detail.onlyRemoves || staged.type !== "git") return false;
    for (const other of [before.base(path), after.indexed(path), after.base(path), after.file(path)]) {
      if (await gallery.isSame(staged, other)) return false;
    }
    return true;
  }

  private async hasMoved(version: Version): Promise<boolean> {
    const [entry] = this.arrived.size > 0 ? await this.gallery.layOut([version]) : [];
    if (entry?.type === "file" && this.arrived.has(entry.hash)) return true;
    // As by `git mv`.
    return (
      version.type === "git" &&
      [...this.after.snapshot.index].some(
        ([path, { stages }]) => stages.includes(`${version.blob} 0`) && this.before.file(path).type === "absent",
      )
    );
  }

  /** Of an uncommitted edit, only its own lines count. An edit tool replaces a few on purpose, so for it all of them do. */
  private async shareGone(path: string, was: Version, is: Version): Promise<number> {
    const { detail, before, after } = this;
    if (detail.onlyRemoves || (is.type === "git" && Bun.deepEquals(before.indexed(path), after.indexed(path))))
      return 1;
    const [lines, remaining] = [await this.linesOf(was), await this.linesOf(is)];
    if (!lines || !remaining) return 1;
    const own = detail.by === "edit" ? lines : lines.difference((await this.linesOf(before.base(path))) ?? new Set());
    const counted = own.size > 0 ? own : lines;
    return counted.size > 0 ? counted.difference(remaining).size / counted.size : 0;
  }

  private async linesOf(version: Version): Promise<Set<string> | undefined> {
    const source = await this.gallery.sourceOf(version);
    const size = source && entryAt(source)?.size;
    if (!source || typeof size !== "number" || size > MOST_TEXT_BYTES) return undefined;
    const text = readFileSync(source, "latin1");
    return text.includes("\0")
      ? undefined
      : new Set(
          text
            .split("\n")
            .map((line) => line.trim())
            .filter(Boolean),
        );
  }
}

// A step lasts until the next snapshot, so it also holds whatever a person did after the call. Where the call could only
// remove, the two can be told apart: new content, new commits and a move that the line does not name are not its doing.

import { HEADS, listBranches } from "../platform/git/refs";
import { gitLines } from "../platform/git/run";
import type { Gallery, Picture } from "./picture";
import { commitsOnlyOn } from "./plan";
import { hasBytes, isSameHead } from "./snapshot";
import type { Step } from "./steps";

interface LaterWork {
  /** The paths whose file, or whose entry in the index, was written after the call. */
  files: Set<string>;
  staged: Set<string>;
  hasMovedHead: boolean;
}

/** A step with the snapshots on either side of it. */
export interface OpenedStep {
  step: Step;
  before: Picture;
  after: Picture;
  later: LaterWork;
  /** The paths whose file is as it was, and of which only the index or the commit has changed. */
  unwritten: Set<string>;
}

/** Undefined if either snapshot has expired. */
export async function openStep(gallery: Gallery, step: Step): Promise<OpenedStep | undefined> {
  const [before, after] = [await gallery.open(step.before), await gallery.open(step.after)];
  if (!before || !after) return undefined;
  const later: LaterWork = { files: new Set(), staged: new Set(), hasMovedHead: false };
  const isChangeInGit = (path: string) =>
    before.file(path).type !== "absent" &&
    !Bun.deepEquals([before.base(path), before.staged(path)], [after.base(path), after.staged(path)]);
  const opened = { step, before, after, later, unwritten: new Set(step.detail.unwritten?.filter(isChangeInGit)) };
  if (!step.detail.onlyRemoves) return opened;

  later.hasMovedHead = !isSameHead(before.snapshot, after.snapshot) && !(await couldMoveHead(gallery, opened));
  later.staged = await newlyStaged(gallery, opened);
  const isCommitted = (path: string) => later.hasMovedHead && !Bun.deepEquals(before.base(path), after.base(path));
  const isWritten = (path: string) => {
    const saved = after.snapshot.files.get(path);
    if (saved) return hasBytes(saved) && saved.role !== "clean";
    return later.staged.has(path) || isCommitted(path);
  };
  later.files = new Set(step.paths.filter(isWritten));
  return opened;
}

async function couldMoveHead({ project, cwd }: Gallery, { step, before, after }: OpenedStep): Promise<boolean> {
  const words = step.summary.split(/[\s;&|()'"]+/);
  const names = (...wanted: string[]) => wanted.some((word) => words.includes(word));
  const { branch, tip } = after.snapshot;
  if (names("--abort")) return true;
  if (branch !== before.snapshot.branch) return names("checkout", "switch") && (!branch || names(branch, "-"));
  if (!names("reset", "update-ref", "checkout", "switch")) return false;
  const others = (await listBranches(project)).filter(({ name }) => name !== HEADS + branch);
  return (await commitsOnlyOn(cwd, tip, before.snapshot.tip, others)).length === 0;
}

/** A call that only removes can stage only what some commit has. Any other staged content is later work. */
async function newlyStaged({ cwd }: Gallery, { step, before, after }: OpenedStep): Promise<Set<string>> {
  const changed = step.paths.flatMap((path) => {
    const staged = after.indexed(path);
    const isKnown = [before.indexed(path), before.base(path), after.base(path)].some((one) =>
      Bun.deepEquals(one, staged),
    );
    return staged.type === "git" && !isKnown ? { path, id: staged.blob.split(" ")[1] ?? "" } : [];
  });
  if (changed.length === 0) return new Set();
  const listing = ["--literal-pathspecs", "rev-list", "--objects", "--no-object-names", "--full-history"];
  const starts = [
    "--missing=allow-any",
    "--ignore-missing",
    "--branches",
    "--remotes",
    "--tags",
    "refs/stash",
    "--stdin",
  ];
  const input = [before.snapshot.tip ?? [], "--", changed.map(({ path }) => path).filter(isOneLine), ""]
    .flat()
    .join("\n");
  const committed = new Set(await gitLines(cwd, [...listing, ...starts], { input }));
  return new Set(changed.filter(({ id }) => !committed.has(id)).map(({ path }) => path));
}

function isOneLine(path: string): boolean {
  return !path.includes("\n");
}

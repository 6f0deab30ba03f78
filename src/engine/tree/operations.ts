import { listFolder } from "../platform/files";
import { ownRefsInReftable } from "../platform/git/refs";
import type { Work } from "./holdings";

const OPERATIONS = new Map([
  ["rebase-merge", "rebase"],
  ["rebase-apply", "rebase"],
  ["MERGE_HEAD", "merge"],
  ["CHERRY_PICK_HEAD", "cherry-pick"],
  ["REVERT_HEAD", "revert"],
  ["sequencer", "cherry-pick"],
  ["BISECT_LOG", "bisect"],
]);

export async function pausedOperations(gitDir: string): Promise<Work[]> {
  const marks = [...listFolder(gitDir), ...(await ownRefsInReftable(gitDir)).map(({ name }) => name)];
  const names = new Set(marks.flatMap((mark) => OPERATIONS.get(mark) ?? []));
  return [...names].map((name) => ({ kind: "operation", summary: `a paused ${name}`, paths: [] }));
}

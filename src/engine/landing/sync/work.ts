// Carries a lease's uncommitted changes across a sync or its undo. Files that setup left still do not count as work
// afterwards.

import type { Project } from "../../config/project";
import { editedAmong, pathIn } from "../../platform/git/status";
import type { Lease } from "../../state/lease";
import { changeDetector, extendBaseline } from "../../tree/baseline";
import { locksOfPrepare } from "../../tree/setup/again";
import { carryAlong } from "../carry";
import { Conflict } from "../setback";
import type { Carried, Leap } from "../target-checkout";
import { isFile, requireMovable } from "../target-checkout";

/** Changes nothing, and throws if the work cannot come along. See `carryAlong` for `expected`. */
export async function planCarrying(project: Project, lease: Lease, leap: Leap, expected?: Carried) {
  const movable = await requireMovable(project, leap);
  if (!movable) return undefined;
  const carried = await carryAlong(movable, leap, expected).catch((error) => {
    const isInConflict = (lock: string) => error instanceof Conflict && error.paths.includes(lock);
    const remade = locksOfPrepare(project, lease).filter(isInConflict);
    if (remade.length === 0) throw error;
    return carryAlong(movable, leap, expected, remade);
  });
  const isChanged = changeDetector(project, lease.leaseId, lease.path);
  const { files = [], staged = [] } = carried?.before ?? {};
  const given = {
    files: files.map(pathIn).filter((path) => !isChanged(path)),
    staged: staged.filter((line) => !isChanged(pathIn(line), versionIn(line))).map(pathIn),
  };
  return { ...movable, carried, given };
}

export type Carrying = NonNullable<Awaited<ReturnType<typeof planCarrying>>>;

/** For after the move, which has rewritten some of what setup or `--with-changes` had left. */
export async function renewBaseline(project: Project, lease: Lease, { carried, changes, given }: Carrying) {
  if (!carried || given.files.length + given.staged.length === 0) return;
  const [files, staged] = [new Set(given.files), new Set(given.staged)];
  const written = new Map([...changes.map(({ to }) => to), ...carried.after.files].map((line) => [pathIn(line), line]));
  const expected = [...written.values()].filter((line) => isFile(line) && files.has(pathIn(line)));
  const editedSince = new Set(await editedAmong(lease.path, expected));
  extendBaseline(project, lease.leaseId, lease.path, {
    files: expected.map(pathIn).filter((path) => !editedSince.has(path)),
    staged: carried.after.staged.flatMap((line) => (staged.has(pathIn(line)) ? [[pathIn(line), versionIn(line)]] : [])),
  });
}

function versionIn(line: string): string {
  return line.slice(0, line.indexOf("\t"));
}

// What to do about each record that cannot be used. A corrupt one is moved aside, never deleted; a newer one stays.

import { existsSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import type { Project } from "../../config/project";
import { withLock } from "../../platform/lock";
import type { Damage } from "../../platform/records";
import { quote } from "../../platform/text";
import { indexLease, liveLeases } from "../../state/store";
import { type Check, fail, ok, problemIn } from "../../wiring/check";
import { asideName, findDamage, type RecordKind } from "./damage";
import { rebuildLease } from "./rebuild-lease";
import { isWritable } from "./system";

const REPAIR = "treeward doctor --fix";

export function checkState(project: Project): Check[] {
  const { stateDir, commonDir } = project;
  const folder = existsSync(stateDir) ? stateDir : commonDir;
  if (!isWritable(folder)) return [fail("state", `${folder} is not writable.`, `chmod u+rwx ${quote(folder)}`)];
  const faults = Object.entries(findDamage(project)).flatMap(([kind, damaged]) =>
    damaged.map((damage) => faultFor(project, kind as RecordKind, damage)),
  );
  return faults.length > 0 ? faults : [ok("state", stateDir)];
}

function faultFor(project: Project, kind: RecordKind, { file, error }: Damage): Check {
  const problem = problemIn(error);
  if (error.code === "STATE_TOO_NEW")
    return fail("state", problem, "Install the treeward that wrote it, or a newer one");
  if (error.code === "NOT_WRITABLE") return fail("state", problem, `chmod u+rw ${quote(file)}`);
  if (error.code !== "STATE_CORRUPT") return fail("state", `${file} cannot be read: ${problem}`, moveCommand(file));

  const setAside = () => renameSync(file, asideName(file));
  switch (kind) {
    case "lease": {
      const detail = `${problem} The fix keeps a copy, and leases the tree again as yours if git still has it.`;
      return fail("state", detail, REPAIR, () => rebuildLease(project, file));
    }
    case "index":
      return fail("state", problem, REPAIR, () => reindex(project, setAside));
    case "ended": {
      const detail = `${problem} That lease cannot be restored, but its branch and its rescue stay.`;
      return fail("state", detail, moveCommand(file), setAside);
    }
    // The next two need a person: moving them silently would hide saved work, or a resource that still exists.
    case "rescue": {
      const detail = `${problem} The work is in the files folder beside it; moving the rescue keeps it from expiring.`;
      return fail("state", detail, moveCommand(dirname(file)));
    }
    case "teardown":
      return fail("state", `${problem} Destroy that lease's resources by hand once it has ended.`, moveCommand(file));
    default:
      return fail("state", problem, moveCommand(file), setAside);
  }
}

function moveCommand(path: string): string {
  return `mv ${quote(path)} ${quote(asideName(path))}`;
}

function reindex(project: Project, setAside: () => void): Promise<void> {
  return withLock(project, "leases", () => {
    setAside();
    for (const lease of liveLeases(project).all()) indexLease(project, lease);
  });
}

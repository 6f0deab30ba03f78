// The temporary files of records whose writer was killed before it could rename them.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { listFolder, writerOfDraft } from "../../platform/files";
import { type HasState, statePath } from "../../platform/layout";
import { withLock } from "../../platform/lock";
import { describeProcess } from "../../platform/process";
import { plural } from "../../platform/text";
import type { Chore } from "./chore";

const RECORD_FOLDERS = ["leases", "keptBranches", "baselines", "ledger", "holders"] as const;

export function draftChores(state: HasState): Chore[] {
  const drafts = [state.stateDir, ...RECORD_FOLDERS.map((part) => statePath(state, part))]
    .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
    .filter((file) => {
      const pid = writerOfDraft(file);
      return pid !== undefined && !describeProcess(pid);
    });
  if (drafts.length === 0) return [];
  // Under the lock, for a writer in another container, which we cannot see.
  const perform = () =>
    withLock(state, "leases", () => {
      for (const file of drafts) rmSync(file, { force: true });
      return undefined;
    });
  return [{ kind: "record", name: plural(drafts.length, "temporary file"), reason: "left by a crash", perform }];
}

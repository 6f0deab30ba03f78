// Checkpoints are kept for `keep`, and within `max_size` together. The oldest go first.

import type { Project } from "../../config/project";
import { projectOf } from "../../config/project";
import { bestEffort } from "../../platform/failures";
import { bytesOnDisk, diskUse, entryAt, isReadable } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { git, gitLines } from "../../platform/git/run";
import { statePath } from "../../platform/layout";
import { inTurn } from "../../platform/lock";
import { plural } from "../../platform/text";
import { formatDuration, formatSize } from "../../platform/units";
import { allHistories, CHECKPOINT_PINS, type History, storedFiles } from "../../tree/checkpoints/history";
import type { CleanupAction } from "./action";

interface Filed {
  history: History;
  number: number;
  usedAt: number;
}

/** Runs in the background after each new one. */
export async function expireCheckpoints(repository: Repository): Promise<void> {
  await bestEffort(repository, "expiring checkpoints", () =>
    inTurn(repository, "expiry", async () => {
      for (const { perform } of oldCheckpointActions(projectOf(repository))) await perform?.();
    }),
  );
}

export function oldCheckpointActions(project: Project): CleanupAction[] {
  const { keepMs, maxBytes } = project.config.checkpoints;
  const cutoff = Date.now() - keepMs;
  const histories = allHistories(project).filter(({ folder }) => isReadable(folder));
  const filed = histories
    .flatMap((history) => history.numbers().map((number) => ({ history, number, usedAt: history.usedAt(number) })))
    .sort((a, b) => b.usedAt - a.usedAt);
  const isFull = diskUse(statePath(project, "checkpoints")) > maxBytes;
  const fitting = isFull ? countFitting(filed, maxBytes) : filed.length;
  const old = filed.filter(({ usedAt }, place) => usedAt < cutoff || place >= fitting);
  // A kill can leave copies that no checkpoint names.
  const isStale = (history: History) =>
    history.numbers().length === 0 && (entryAt(history.folder)?.mtimeMs ?? 0) < cutoff;
  const untidy = histories.filter(
    (history) => isFull || isStale(history) || old.some((one) => one.history === history),
  );
  if (untidy.length === 0) return [];

  const perform = async () => {
    for (const history of untidy) {
      const isStillOld = (one: Filed) => one.history === history && history.usedAt(one.number) === one.usedAt;
      await history.alone(async () => history.forget(old.filter(isStillOld).map(({ number }) => number)));
    }
    await dropUnusedPins(project);
    return undefined;
  };
  const reason = isFull ? `over ${formatSize(maxBytes)} in all` : `older than ${formatDuration(keepMs)}`;
  return [{ kind: "rescue", name: plural(old.length, "checkpoint"), reason, perform }];
}

/** How many of them fit, from the newest on. That one always does. */
function countFitting(newestFirst: Filed[], maxBytes: number): number {
  const counted = new Set<string>();
  let bytes = 0;
  for (const [place, { history, number }] of newestFirst.entries()) {
    const checkpoint = history.tryGet(number);
    const paths = checkpoint ? [...storedFiles(checkpoint).map(history.store), history.fileOf(number)] : [];
    for (const path of new Set(paths).difference(counted)) {
      counted.add(path);
      bytes += bytesOnDisk(entryAt(path));
    }
    if (checkpoint) bytes += diskUse(history.lfsOf(checkpoint));
    if (bytes > maxBytes) return Math.max(place, 1);
  }
  return newestFirst.length;
}

/** A pin is made just before its manifest, so the manifests are read after the pins, and each under its lock. */
async function dropUnusedPins(project: Project): Promise<void> {
  const unused = new Set(await gitLines(project.mainDir, ["for-each-ref", "--format=%(refname)", CHECKPOINT_PINS]));
  for (const history of allHistories(project)) {
    const checkpoints = isReadable(history.folder)
      ? await history.alone(async () => history.numbers().map((number) => history.tryGet(number)))
      : [undefined];
    for (const checkpoint of checkpoints) {
      // One that cannot be read may need any of them.
      if (!checkpoint) return;
      unused.delete(CHECKPOINT_PINS + checkpoint.id);
    }
  }
  const input = [...unused].map((ref) => `delete ${ref}\n`).join("");
  if (input) await git(project.mainDir, ["update-ref", "--stdin"], { input, outlivesUs: true });
}

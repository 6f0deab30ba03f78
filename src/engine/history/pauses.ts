// The snapshots that no call comes after: when an agent pauses, and around our own operations. None of them may fail
// whatever it accompanies.

import type { Project } from "../config/project";
import { explain } from "../platform/errors";
import { bestEffort, logFailure } from "../platform/failures";
import type { Repository } from "../platform/git/repository";
import { startInBackground } from "../platform/git/repository";
import { mapLimited } from "../platform/parallel";
import { timestamp } from "../platform/units";
import type { Tree } from "../tree/inspect";
import { checkoutAt, checkoutFiledAs } from "./checkout";
import { keysWithEdits } from "./edits";
import { entriesWhere, STEP } from "./log";
import { openStepIn } from "./steps";
import type { Occasion } from "./take";
import { hasUnseenSteps, takeSnapshot } from "./take";
import { Timeline } from "./timeline";

/** A hook that a person waits for leaves what takes longer to the next snapshot. */
const PATIENCE_MS = 2000;

/** `keys` name the checkouts. */
export async function snapshotAtPause(project: Project, keys: string[], reason: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  await mapLimited([...new Set(keys)], (key) => trySnapshot(project, key, { cause: "stop", reason, deadline }));
}

export function snapshotLater(repository: Repository, keys: string[]): void {
  if (keys.length > 0) startInBackground(repository, "checkpoint", ...new Set(keys));
}

/** Runs in the background, where the next call may have begun already. */
export async function snapshotStopped(project: Project, keys: string[]): Promise<void> {
  const since = timestamp(performance.timeOrigin);
  for (const key of keys) {
    const open = await bestEffort(project, "reading the log", () => openStepIn(new Timeline(project, key)));
    if (!open || open.at < since) await trySnapshot(project, key, { cause: "stop", reason: "its agent stopped" });
  }
}

/** Takes a snapshot if a call's changes have not been recorded yet, so that the log is up to date. */
export async function completeSteps(project: Project, key: string, reason: string): Promise<void> {
  const isDue = await bestEffort(project, "reading the log", () => hasUnseenSteps(project, key));
  if (isDue) await trySnapshot(project, key, { cause: "stop", reason, isOnlyForReading: true });
}

export async function completeAllSteps(project: Project, reason: string): Promise<void> {
  const open = entriesWhere(project, "NOT isDone AND kind = ?", [STEP]).flatMap(({ checkout }) => checkout ?? []);
  await mapLimited([...new Set([...open, ...keysWithEdits(project)])], (key) => completeSteps(project, key, reason));
}

/** Takes a snapshot before or after one of our operations, so that its changes are not taken for an agent's step. */
export async function markOperation(project: Project, { path, gitDir }: Tree, side: "before" | "after", name: string) {
  const { key } = checkoutAt(project, path, gitDir);
  if (new Timeline(project, key).latest() === undefined && !hasUnseenSteps(project, key)) return;
  await trySnapshot(project, key, { cause: "stop", reason: `${side} ${name}`, isOwnDoing: side === "after" });
}

async function trySnapshot(project: Project, key: string, occasion: Occasion): Promise<void> {
  const checkout = project.config.checkpoints.enabled ? checkoutFiledAs(project, key) : undefined;
  if (!checkout) return;
  await takeSnapshot(project, checkout, occasion).catch((error) => {
    // A release may have overtaken it, and has then saved the tree itself.
    if (checkoutFiledAs(project, key))
      logFailure(project, `taking a checkpoint of ${checkout.path}: ${explain(error).message}`);
  });
}

import { projectDespiteErrors, projectOf } from "../engine/config/project";
import { migrateState } from "../engine/migration/migrate";
import { bestEffort } from "../engine/platform/failures";
import { openRepository } from "../engine/platform/git/repository";
import { emptyTrash } from "../engine/tree/trash";

/** What treeward starts for itself and does not wait for. Whatever it leaves undone, `prune` finishes. */
export default async function background([job, ...args]: string[]): Promise<number> {
  const repository = await openRepository(process.cwd());
  if (job !== "empty-trash") await migrateState(repository);
  if (job === "empty-trash") await bestEffort(repository, "emptying the trash", () => emptyTrash(repository));
  else if (job === "sweep") await (await import("../engine/sessions/sweep")).sweep(repository);
  else if (job === "await-start") await (await import("../engine/sessions/session")).endUnlessContinued(repository);
  else if (job === "await-exit") await (await import("../engine/sessions/exit-watch")).endSessionsOnExit(repository);
  else if (job === "checkpoint")
    await (await import("../engine/history/pauses")).snapshotStopped(projectDespiteErrors(repository), args);
  else if (job === "sync") {
    const { runDeferredSyncs } = await import("../engine/landing/sync/sync");
    await bestEffort(repository, "running deferred syncs", () => runDeferredSyncs(projectOf(repository)));
  } else if (job === "expire-history") {
    const { expireHistory } = await import("../engine/history/expiry");
    await bestEffort(repository, "expiring history", () => expireHistory(projectOf(repository)));
  } else if (job === "refill-spares") {
    const { refillInBackground } = await import("../engine/lifecycle/spares/refill");
    await bestEffort(repository, "making spares", () => refillInBackground(repository));
  } else throw new Error(`unknown job "${job}"`);
  return 0;
}

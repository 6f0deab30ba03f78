// Versions 0.1.0 and 0.2.0 kept rescues, checkpoints and landings each in a way of its own. Only this folder knows those.
// Each old record is deleted after its new form is safe, so a kill costs nothing, and the next run goes on.

import { join } from "node:path";
import { isWritable } from "../platform/access";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";

/** Every entry point calls this first. With nothing to migrate, it loads nothing. */
export async function migrateState(repository: Repository): Promise<void> {
  const isThere = (name: string) => entryAt(join(repository.stateDir, name)) !== undefined;
  if (!["rescues", "checkpoints", "landing.json", "landed.json"].some(isThere) || !isWritable(repository.stateDir))
    return;
  const [
    { withLock, unlessHeld },
    { projectDespiteErrors },
    { migrateLandings },
    { migrateRescues },
    { migrateCheckpoints },
  ] = await Promise.all([
    import("../platform/lock"),
    import("../config/project"),
    import("./landings"),
    import("./rescues"),
    import("./checkpoints"),
  ]);
  const project = projectDespiteErrors(repository);
  await bestEffort(project, "migrating the state of an earlier version", () =>
    withLock(project, "migration", async () => {
      await migrateRescues(project);
      await migrateCheckpoints(project);
      // An earlier version may be landing right now. The next landing migrates them when its turn has come.
      await unlessHeld(project, "landing", () => migrateLandings(project));
    }),
  );
}

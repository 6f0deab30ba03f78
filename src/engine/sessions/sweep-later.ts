import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { statePath } from "../platform/layout";
import { runDetached } from "../platform/self";

/** A repository that never had a lease has nothing to sweep. */
export function sweepLater(repository: Repository): void {
  if (entryAt(statePath(repository, "leases"))) runDetached(repository.mainDir, ["background", "sweep"]);
}

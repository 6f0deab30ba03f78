import type { Repository } from "../git/repository";
import { entryAt } from "../store/files";
import { statePath } from "../store/layout";
import { runDetached } from "../system/self";

/** A repository that never had a lease has nothing to sweep. */
export function sweepLater(repository: Repository): void {
  if (entryAt(statePath(repository, "leases"))) runDetached(repository.mainDir, ["background", "sweep"]);
}

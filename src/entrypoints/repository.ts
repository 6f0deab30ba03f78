import { entryAt } from "../engine/platform/files";
import { locateOutermost } from "../engine/platform/git/locate";
import { findRepository, type Repository, repositoryAt } from "../engine/platform/git/repository";
import { statePath } from "../engine/platform/layout";

/**
 * The repository whose leases a hook is about. A submodule counts only once it has leases of its own, and where the
 * payload names a tree that has been collected, the folder that the hook was started in has to tell.
 */
export async function repositoryFor(dir: string): Promise<Repository | undefined> {
  const nearest = await findRepository(dir);
  if (!nearest) return entryAt(dir) ? undefined : findRepository(process.cwd());
  const outermost = entryAt(statePath(nearest, "leases")) ? undefined : await locateOutermost(dir);
  return outermost ? repositoryAt(outermost) : nearest;
}

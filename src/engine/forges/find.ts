import type { Project } from "../config/project";
import type { Forge } from "./forge";

/** The forge of the remote `base`, for branches that were pushed to `head`, which differs in a fork. */
export async function forgeOf(_project: Project, _remotes: { base: string; head: string }): Promise<Forge | undefined> {
  return undefined;
}

import { join } from "node:path";
import type { Project } from "../../config/project";
import { entryAt } from "../../platform/files";
import { tryGit } from "../../platform/git/run";
import { readTracked } from "../../platform/git/tracked";
import { withLock } from "../../platform/lock";

/** Only those that are still empty: an update would move the others off the commits they are on. */
export async function initialiseSubmodules(project: Project, tree: string, run: (command: string[]) => Promise<void>) {
  const { submodules } = await readTracked(tree);
  const empty = submodules.filter((name) => entryAt(join(tree, name)) && !entryAt(join(tree, name, ".git")));
  if (empty.length === 0) return;
  const submodule = (...args: string[]) => ["--literal-pathspecs", "submodule", ...args, "--", ...empty];
  // The first use writes a submodule's URL into the config that all trees share, where parallel setups would collide.
  await withLock(project, "leases", async () => {
    // Without a remote, git resolves a relative URL against the checkout it runs in.
    if (project.mainCheckout) await tryGit(project.mainCheckout, submodule("init"));
    await tryGit(tree, submodule("init"));
  });
  await run(["git", ...submodule("update", "--init", "--recursive")]);
}

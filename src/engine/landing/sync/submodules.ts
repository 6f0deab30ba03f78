// Brings a lease's submodules along after a sync or its undo. Left behind, one would look like the lease's own edit, and
// the next `git commit --all` would take the target's change back.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { resolveCommit } from "../../platform/git/refs";
import { git } from "../../platform/git/run";
import { SUBMODULE_MODE } from "../../platform/git/status";
import { gitIn, spell } from "../../platform/next-action";
import { someOf } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { label } from "../../state/lease";
import type { Change, Leap } from "../target-checkout";
import { changesBetween } from "../target-checkout";

/** It may fetch. Returns warnings. */
export async function followSubmodules(project: Project, lease: Lease, { from, to }: Pick<Leap, "from" | "to">) {
  const tree = lease.path;
  if (!entryAt(join(tree, ".gitmodules"))) return [];
  const changes = (await changesBetween(tree, from, to)).filter((change) => change.to.startsWith(SUBMODULE_MODE));
  const [free, left]: [string[], string[]] = [[], []];
  for (const change of changes) {
    const isCheckedOut = entryAt(join(tree, change.path, ".git")) !== undefined;
    if (isCheckedOut) ((await holdsNoWork(tree, change)) ? free : left).push(change.path);
    else if (!change.from.startsWith(SUBMODULE_MODE)) free.push(change.path);
  }

  const update = (paths: string[]) => [
    "--literal-pathspecs",
    "submodule",
    "update",
    "--init",
    "--recursive",
    "--",
    ...paths,
  ];
  const warning = (paths: string[], cause: string) =>
    `In ${label(lease)}, ${someOf(paths)} did not follow. ${cause}\nTo bring it along: ${spell(gitIn(tree, ...update(paths)))}`;
  const warnings = left.length > 0 ? [warning(left, "It has work of its own.")] : [];
  if (free.length > 0)
    await git(tree, update(free), { timeoutMs: project.config.setupTimeoutMs }).catch((error) =>
      warnings.push(warning(free, explain(error).message)),
    );
  return warnings;
}

/** It stands at the commit of either side, and so do the submodules in it. */
async function holdsNoWork(tree: string, { path, from, to }: Change): Promise<boolean> {
  const folder = join(tree, path);
  const head = await resolveCommit(folder, "HEAD");
  if (![from, to].includes(`${SUBMODULE_MODE} ${head}\t${path}`)) return false;
  const status = [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "--untracked-files=no",
    "--ignore-submodules=untracked",
  ];
  return (await git(folder, status)) === "";
}

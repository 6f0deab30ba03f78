import { accessSync, constants, existsSync, statSync } from "node:fs";
import type { Project } from "../../config/project";
import { ensureRoot, worktreeRoot } from "../../config/root";
import { upwardsFrom } from "../../platform/paths";
import { quote } from "../../platform/text";
import { type Check, fail, ok } from "./check";

/** `mustExist`: a client was told of the root, and needs it to be there when it starts. */
export function checkRoot(project: Project, mustExist: boolean): Check {
  const root = worktreeRoot(project);
  const nearest = upwardsFrom(root).find(existsSync) ?? root;
  if (!statSync(nearest).isDirectory()) {
    const fix = `Move ${nearest} away, or set another [worktree] root in treeward.toml`;
    return fail("root", `Worktrees cannot go in ${root}: ${nearest} is not a folder.`, fix);
  }
  if (!isWritable(nearest)) {
    return fail("root", `Worktrees cannot go in ${root}: ${nearest} is not writable.`, `chmod u+rwx ${quote(nearest)}`);
  }
  if (nearest === root) return ok("root", root);
  if (!mustExist) return ok("root", `${root} (made by the first lease)`);
  return fail("root", `${root} is missing.`, `mkdir -p ${quote(root)}`, () => ensureRoot(project));
}

export function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

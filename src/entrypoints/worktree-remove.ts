import { isAbsolute } from "node:path";
import { optionalText, requiredText } from "../agents/payload";
import { projectOf } from "../engine/config/project";
import { describeRelease } from "../engine/lifecycle/release";
import { findRepository } from "../engine/platform/git/repository";
import { takeBackTree } from "../engine/sessions/native-trees";
import { complain, readHookFlags, readPayload, tell } from "./io";

/** Always succeeds: whatever stays is still leased, and on show in `list`. */
export default async function removeHook(args: string[]): Promise<number> {
  try {
    const { project: dir } = readHookFlags(args);
    const payload = await readPayload();
    const path = requiredText(payload, "worktree_path");
    if (!isAbsolute(path)) throw new Error(`"worktree_path" must be absolute. Nothing was removed.`);
    // The caller's repository first, so that a path into another one removes nothing.
    const repository =
      (await findRepository(dir ?? optionalText(payload, "cwd") ?? process.cwd())) ??
      (await findRepository(process.cwd())) ??
      (await findRepository(path));
    if (!repository) throw new Error(`${path} belongs to no repository. Nothing was removed.`);

    const released = await takeBackTree(projectOf(repository, tell), path);
    for (const note of [...describeRelease(released), ...released.owed.map((step) => `Still owed: ${step}`)])
      tell(note);
    tell(`To undo: treeward worktree restore ${released.lease.leaseId}`);
  } catch (error) {
    complain(error);
  }
  return 0;
}

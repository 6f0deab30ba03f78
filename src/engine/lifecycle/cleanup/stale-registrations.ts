// Git's records of unmanaged worktrees whose folders are gone. `git worktree prune` would drop their commits too.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { entryAt } from "../../platform/files";
import type { Registration } from "../../platform/git/worktrees";
import { leaseIdInLock } from "../../state/marker";
import { adoptRemains } from "../adopt";
import { describeRelease, releaseLease } from "../release";
import type { CleanupAction } from "./action";

export function registrationActions(project: Project, unmanaged: Registration[]): CleanupAction[] {
  return unmanaged
    .filter(({ path }) => !entryAt(join(path, ".git")))
    .map((tree) => {
      const { path, lock } = tree;
      const facts = { kind: "registration", name: path, path } as const;
      if (lock !== undefined && !leaseIdInLock(lock))
        return { ...facts, reason: "its folder is gone, but it is locked" };
      if (entryAt(path)) return { ...facts, reason: "its folder has no .git; try git worktree repair" };
      return {
        ...facts,
        reason: "its folder is gone",
        async perform() {
          const lease = await adoptRemains(project, tree);
          if (!lease) return { outcome: "kept", reason: "another process has dealt with it" };
          return {
            notes: describeRelease(await releaseLease(project, lease, { kind: "gc", reason: "its folder is gone" })),
          };
        },
      };
    });
}

// Merges that only ask what would happen. They touch no checkout, and leave nothing in the repository.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withScratchFolder } from "../scratch-folder";
import type { Repository } from "./repository";

/** The environment in which git reads the repository's objects, and stores new ones elsewhere. */
export type ScratchObjects = { GIT_OBJECT_DIRECTORY: string };

/** Git stores whatever it hashes or merges, so it gets an object folder of its own that borrows from the real one. */
export function withScratchObjects<Result>(
  { commonDir }: Repository,
  task: (objects: ScratchObjects) => Promise<Result>,
) {
  return withScratchFolder("objects", (folder) => {
    mkdirSync(join(folder, "info"));
    writeFileSync(join(folder, "info", "alternates"), join(commonDir, "objects"));
    return task({ GIT_OBJECT_DIRECTORY: folder });
  });
}

/** For what is to stay in the repository. */
export function realObjects({ commonDir }: Repository): ScratchObjects {
  return { GIT_OBJECT_DIRECTORY: join(commonDir, "objects") };
}

export interface TrialMerge {
  isClean: boolean;
  tree: string;
  conflicted: string[];
}

/** Merges each pair of commits, in one process. `run` starts it, with scratch objects, and gives its output. */
export async function mergeEach(
  pairs: [string, string][],
  run: (args: string[], input: string) => Promise<string>,
): Promise<TrialMerge[]> {
  const merge = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const output = await run(merge, pairs.map((pair) => `${pair.join(" ")}\n`).join(""));
  return output.split("\0\0").flatMap((result) => {
    const [status, tree = "", ...conflicted] = result.split("\0");
    return result ? { isClean: status === "1", tree, conflicted } : [];
  });
}

export function conflictsIn({ isClean, conflicted }: TrialMerge): string[] {
  // Git sets a file that is in a folder's way aside, under a name that ends in its commit.
  const paths = new Set(conflicted.map((path) => path.replace(/~[0-9a-f]{40,64}$/, "")));
  // A folder that was split in two can be a conflict in no one file.
  return isClean || paths.size > 0 ? [...paths] : ["."];
}

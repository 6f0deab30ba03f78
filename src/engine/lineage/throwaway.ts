// Commits and merges that only serve to find something out. No branch will have them.

import { cpSync } from "node:fs";
import { join, posix } from "node:path";
import { timeUntil } from "../platform/children";
import { encodeLossless } from "../platform/file-names";
import { visibleEntryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { askGit, git } from "../platform/git/run";
import { mergeEach, type ScratchObjects, type TrialMerge } from "../platform/git/trial-merge";
import { mapLimited } from "../platform/parallel";
import { isWithin } from "../platform/paths";
import { withScratchFolder } from "../platform/scratch-folder";

/** The same files on the same parents always make the same commit. Git looks for a merge base from the newest down. */
const NOBODY = { NAME: "treeward", EMAIL: "treeward@localhost", DATE: "@4000000000 +0000" };
export const BY_NOBODY = Object.fromEntries(
  Object.entries(NOBODY).flatMap(([key, value]) => ["AUTHOR", "COMMITTER"].map((who) => [`GIT_${who}_${key}`, value])),
);

/** It needs neither an identity nor a signature. Without `objects`, it is stored in the repository. */
export async function throwawayCommit(
  cwd: string,
  tree: string,
  parents: string[],
  { objects, message = "Uncommitted work" }: { objects?: ScratchObjects; message?: string } = {},
): Promise<string> {
  const args = ["commit-tree", "--no-gpg-sign", tree, ...parents.flatMap((id) => ["-p", id])];
  return (await git(cwd, args, { input: message, env: { ...objects, ...BY_NOBODY } })).trim();
}

/**
 * `commit`, as if it descended from `bases` too. Merged with this, a tip brings only what it has changed since them.
 */
export async function withBases(cwd: string, commit: string, bases: string[], objects?: ScratchObjects) {
  return bases.length > 0 ? throwawayCommit(cwd, `${commit}^{tree}`, [commit, ...bases], { objects }) : commit;
}

/**
 * Git starts a merge driver in the checkout, where it may write, so these merges get a folder of their own. It has only
 * the attributes that the commit `onto` has at the top and in `folders`, and the drivers' own scripts.
 */
export function mergeAside(
  { mainDir, commonDir }: Repository,
  objects: ScratchObjects,
  pairs: [string, string][],
  { onto, folders = [], deadline }: { onto: string; folders?: string[]; deadline?: number },
): Promise<TrialMerge[]> {
  return withScratchFolder("merge", async (scratch) => {
    const files = [...new Set([".", ...folders])]
      .filter((folder) => !folder.includes("\n"))
      .map((folder) => posix.join(folder, ".gitattributes"));
    const asked = files.map((file) => `${onto}:${file}\n`).join("");
    const [types] = await Promise.all([
      git(mainDir, ["cat-file", "--batch-check=%(objecttype)"], { input: asked }),
      copyDriverScripts(mainDir, scratch),
    ]);
    const kinds = types.split("\n");
    await mapLimited(
      files.filter((_, at) => kinds[at] === "blob"),
      async (file) =>
        Bun.write(join(scratch, file), encodeLossless(await git(mainDir, ["cat-file", "blob", `${onto}:${file}`]))),
    );
    const env = { ...objects, GIT_DIR: commonDir, GIT_WORK_TREE: scratch };
    return mergeEach(pairs, (args, input) => git(scratch, args, { input, env, ...(deadline && timeUntil(deadline)) }));
  });
}

/** Those that a driver names by a relative path. They come from the person's checkout, so no stranger's script runs. */
async function copyDriverScripts(mainDir: string, scratch: string): Promise<void> {
  const drivers = (await askGit(mainDir, ["config", "--get-regexp", "^merge\\..+\\.driver$"])) ?? "";
  for (const word of new Set(drivers.match(/[^\s"';&|()<>]+/g))) {
    const [script, copy] = [join(mainDir, word), join(scratch, word)];
    if (isWithin(scratch, copy) && visibleEntryAt(script)?.isFile()) cpSync(script, copy, { dereference: true });
  }
}

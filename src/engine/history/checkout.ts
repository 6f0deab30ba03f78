// Where a checkout's history is filed. The gate loads this for an edit tool's call, so it stays free of zod.

import { basename, join } from "node:path";
import { canonical, visibleEntryAt } from "../platform/files";
import type { Location } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import { allCheckouts, whenAdded } from "../platform/git/repository";
import { digest, fileNameFor } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { type CommandLine, treeward } from "../platform/next-action";
import { groupBitsOf } from "../platform/sharing";
import { leaseIdAt, spareIdAt } from "../state/marker";

export interface Checkout {
  path: string;
  gitDir: string;
  leaseId?: string;
  /** The name that its history is filed under. */
  key: string;
}

/** A lease's key outlasts its tree. An unmanaged tree's follows a move, and is not handed on to a new tree of its name. */
export function checkoutAt({ commonDir }: Pick<Repository, "commonDir">, path: string, gitDir: string): Checkout {
  if (gitDir === commonDir) return { path, gitDir, key: "main" };
  const leaseId = leaseIdAt(gitDir);
  const key = leaseId ? fileNameFor(leaseId) : `tree-${digest(`${basename(gitDir)} ${whenAdded(gitDir)}`)}`;
  return { path, gitDir, leaseId, key };
}

/** Undefined for the folder of a bare repository, and for a spare, in which nobody works. */
export function checkoutIn(repository: Repository, { checkout, gitDir, commonDir }: Location): Checkout | undefined {
  const isBare = gitDir === commonDir && !repository.mainCheckout;
  return checkout && !isBare && !spareIdAt(gitDir)
    ? checkoutAt(repository, canonical(checkout), canonical(gitDir))
    : undefined;
}

/** The command line that means this checkout from anywhere. */
export function commandFor(
  { leaseId, path }: Pick<Checkout, "leaseId" | "path">,
  name: "rewind" | "checkpoints",
  ...args: string[]
): CommandLine {
  return treeward(name, ...(leaseId ? [{ leaseId }] : ["--project", path]), ...args);
}

export function privateFileMode(state: HasState): number {
  return 0o600 | (groupBitsOf(state) & 0o060);
}

/** The checkout that is filed under `key`, if its folder is there. */
export function checkoutFiledAs(repository: Repository, key: string): Checkout | undefined {
  return allCheckouts(repository)
    .map(({ path, gitDir }) => checkoutAt(repository, path, gitDir))
    .find((checkout) => checkout.key === key && visibleEntryAt(join(checkout.path, ".git")));
}

/** Where to run git for that history: in its checkout, or in any once that has gone. */
export function folderFor(repository: Repository, key: string): string {
  const others = () => allCheckouts(repository).find(({ path }) => visibleEntryAt(join(path, ".git")));
  return (checkoutFiledAs(repository, key) ?? others())?.path ?? repository.mainDir;
}

// How much differs between two commits, and where.

import { plural } from "../text";
import { git, gitRecords } from "./run";

/** Git's plumbing heeds none of the settings that dress a diff up for people. */
export const PLAIN_DIFF = ["diff-tree", "-r", "--find-renames", "--ignore-submodules=none"];
const FOLDER = "040000";

export interface Size {
  files: number;
  insertions: number;
  deletions: number;
}

export const NOTHING: Size = { files: 0, insertions: 0, deletions: 0 };

export interface Difference {
  size: Size;
  /** The files that differ, under both names of a rename, and the folders that have gone or moved. */
  paths: string[];
}

export async function differenceBetween(cwd: string, from: string, to: string, env: Record<string, string>) {
  const output = await gitRecords(cwd, [...PLAIN_DIFF, "-t", "-z", "--raw", "--numstat", from, to], { env });
  const records = output.values();
  const nextPaths = (count: number) => Array.from({ length: count }, () => records.next().value ?? "");
  const [size, paths] = [{ ...NOTHING }, new Set<string>()];
  for (const record of records) {
    if (record.startsWith(":")) {
      const [, newMode, , , status = ""] = record.split(" ");
      const [before = "", after] = nextPaths(status.startsWith("R") ? 2 : 1);
      if (newMode !== FOLDER) paths.add(before).add(after ?? before);
      else if (after) paths.add(before);
    } else {
      const [insertions, deletions, ...path] = record.split("\t");
      // A rename has its two names in the records that follow, and a binary file has dashes for its counts.
      if (path.join("\t") === "") nextPaths(2);
      size.files++;
      size.insertions += Number(insertions) || 0;
      size.deletions += Number(deletions) || 0;
    }
  }
  return { size, paths: [...paths] } satisfies Difference;
}

export function describeSize({ files, insertions, deletions }: Size): string {
  return `${plural(files, "file")}, +${insertions} -${deletions}`;
}

/** Its id depends on the repository's hash. */
export async function emptyTree(cwd: string): Promise<string> {
  return (await git(cwd, ["hash-object", "-t", "tree", "--stdin"], { input: "" })).trim();
}

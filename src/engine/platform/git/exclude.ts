import { join } from "node:path";
import { appendLine, readLines } from "../files";
import { withForwardSlashes } from "../paths";
import type { Repository } from "./repository";

/**
 * Hides `paths`, relative to the top of every checkout, from git without touching a tracked file.
 * A pattern has no trailing slash, so it also covers a symlink of that name.
 */
export function excludeFromGit(repository: Repository, paths: string | string[]): void {
  const file = excludeFile(repository);
  const patterns = [paths].flat().map(excludePattern);
  const missing = new Set(patterns).difference(new Set(readLines(file)));
  if (missing.size > 0) appendLine(file, [...missing].join("\n"));
}

export function excludeFile({ commonDir }: Repository): string {
  return join(commonDir, "info", "exclude");
}

export function excludePattern(path: string): string {
  return `/${withForwardSlashes(path)
    .replace(/[\\*?[\]]| $/g, "\\$&")
    .replace(/[\r\n]/g, "?")}`;
}

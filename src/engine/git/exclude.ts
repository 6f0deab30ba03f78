import { join } from "node:path";
import { withForwardSlashes } from "../base/paths";
import { appendLine, readLines } from "../store/files";
import type { Repository } from "./repository";

/**
 * Hides `path`, relative to the top of every checkout, from git without touching a tracked file.
 * The pattern has no trailing slash, so it also covers a symlink of that name.
 */
export function excludeFromGit({ commonDir }: Repository, path: string): void {
  const file = join(commonDir, "info", "exclude");
  const pattern = `/${withForwardSlashes(path).replace(/[\\*?[\]]| $/g, "\\$&")}`;
  if (!readLines(file).includes(pattern)) appendLine(file, pattern);
}

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decodeLossless, encodeLossless } from "../file-names";
import { appendLine, canonical, readLines } from "../files";
import { statePath } from "../layout";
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
  if (missing.size === 0) return;
  for (const target of [statePath(repository, "excluded"), file]) appendLine(target, [...missing].join("\n"));
}

/** The lines that we added, and those for `paths`, of which version 0.1.0 kept no record. */
export function ownExcludeLines(repository: Repository, paths: string[]): string[] {
  const ours = new Set([...readLines(statePath(repository, "excluded")), ...paths.map(excludePattern)]);
  return readLines(excludeFile(repository)).filter((line) => ours.has(line));
}

export function dropExcludeLines(repository: Repository, lines: string[]): void {
  const file = canonical(excludeFile(repository));
  // As bytes, so that the person's own lines stay just as they are.
  const all = lines.length > 0 ? decodeLossless(readFileSync(file)).split(/(?<=\n)/) : undefined;
  if (all)
    writeFileSync(file, encodeLossless(all.filter((line) => !lines.includes(line.replace(/\r?\n$/, ""))).join("")));
  rmSync(statePath(repository, "excluded"), { force: true });
}

export function excludeFile({ commonDir }: Repository): string {
  return join(commonDir, "info", "exclude");
}

export function excludePattern(path: string): string {
  return `/${withForwardSlashes(path)
    .replace(/[\\*?[\]]| $/g, "\\$&")
    .replace(/[\r\n]/g, "?")}`;
}

// Which treeward a hook calls.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { canonical } from "../platform/files";

/** The absolute path to call this binary by: the symlink it was started through, if any, since that survives upgrades. */
export function stablePath(): string {
  const { argv0, execPath } = process;
  const called = isAbsolute(argv0) || /[/\\]/.test(argv0) ? resolve(argv0) : Bun.which(argv0);
  return called && canonical(called) === canonical(execPath) ? resolve(called) : execPath;
}

export function isThisBinary(path: string): boolean {
  return canonical(path) === canonical(process.execPath);
}

export function describeOtherBinary(path: string): string {
  return `${path}, which ${existsSync(path) ? "is not this treeward" : "no longer exists"}`;
}

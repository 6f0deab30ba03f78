import { isAbsolute, resolve } from "node:path";
import { canonical } from "./files";

/** The absolute path to call this binary by: the symlink it was started through, if any, since that survives upgrades. */
export function stablePath(): string {
  const { argv0, execPath } = process;
  const called = isAbsolute(argv0) || /[/\\]/.test(argv0) ? resolve(argv0) : Bun.which(argv0);
  return called && canonical(called) === canonical(execPath) ? resolve(called) : execPath;
}

/** Starts treeward again to finish something nobody should wait for. If that fails, `prune` finishes it later. */
export function runDetached(cwd: string, args: string[]): void {
  try {
    Bun.spawn([process.execPath, ...args], { cwd, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
  } catch {
    // Left for prune.
  }
}

// Starting other programs, and stopping them.

import { win32 } from "node:path";

/** Signals a process that was started detached, and everything it started. */
export function killGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform === "win32")
      Bun.spawnSync(["taskkill", "/pid", String(pid), "/t", "/f"], { windowsHide: true });
    else process.kill(-pid, signal);
  } catch {
    // It has already gone.
  }
}

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** While `task` runs, a request to stop goes to `handle` instead of ending this process. */
export async function handlingStopSignals<Result>(
  handle: (signal: NodeJS.Signals) => void,
  task: () => Promise<Result>,
): Promise<Result> {
  for (const signal of STOP_SIGNALS) process.on(signal, handle);
  try {
    return await task();
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, handle);
  }
}

/**
 * Starts a detached child and waits for it. At the deadline, or when we are told to stop, its whole group is killed.
 * We listen before it starts, since a signal in between would end us and leave it running.
 */
export async function exitWithin(start: () => Pick<Bun.Subprocess, "pid" | "exited">, timeoutMs: number) {
  let pid = 0;
  let stopped: string | undefined;
  const stop = (why: string) => {
    stopped = why;
    killGroup(pid, "SIGKILL");
  };
  const exitCode = await handlingStopSignals(
    (signal) => stop(`was interrupted by ${signal}`),
    () => {
      const child = start();
      pid = child.pid;
      const deadline = setTimeout(() => stop("timed out"), Math.min(timeoutMs, 2 ** 31 - 1));
      return child.exited.finally(() => clearTimeout(deadline));
    },
  );
  return { pid, exitCode, stopped };
}

/** The POSIX shell that runs configured commands. On Windows that is the one git brings, which is seldom on PATH. */
export function findShell(platform = process.platform, which: (name: string) => string | null = Bun.which): string {
  const onPath = which("sh");
  if (onPath || platform !== "win32") return onPath ?? "/bin/sh";
  const gitHome = /^(.+?)\\(cmd|bin|(mingw|clangarm)\d+\\bin)\\git(\.exe)?$/i.exec(which("git") ?? "")?.[1];
  return gitHome ? win32.join(gitHome, "bin", "sh.exe") : "sh.exe";
}

export function timeUntil(deadline: number): { timeoutMs: number } {
  return { timeoutMs: Math.max(1, deadline - Date.now()) };
}

/** Signals a process that was started detached, and everything it started. */
export function killGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform === "win32") Bun.spawnSync(["taskkill", "/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // It has already gone.
  }
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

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

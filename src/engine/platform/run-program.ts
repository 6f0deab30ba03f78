// Runs a program to its end, or to a deadline, and collects what it prints.

import { exitWithin } from "./children";
import { decodeLossless, encodeLossless } from "./file-names";

export interface RunOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  input?: string;
  /** The program then has no terminal, and all that it has started is stopped at the deadline. */
  timeoutMs?: number;
  /** It goes on if our process group is killed. */
  outlivesUs?: boolean;
  /** It runs at a low priority. */
  yields?: boolean;
}

export interface RunResult {
  ok: boolean;
  exitCode: number;
  stdout: string;
  stderr: string;
  /** Why it was killed, if it was. */
  stopped?: string;
}

export async function runWithin(command: string[], options: RunOptions): Promise<RunResult> {
  const { cwd, input, env, timeoutMs, outlivesUs, yields } = options;
  const start = () => {
    const child = Bun.spawn(command, {
      cwd,
      env,
      stdin: input === undefined ? "ignore" : encodeLossless(input),
      stdout: "pipe",
      stderr: "pipe",
      detached: outlivesUs || timeoutMs !== undefined,
      // A background job has no console, so Windows would open one for each git.
      windowsHide: true,
    });
    if (yields) lowerPriority(child.pid);
    return child;
  };
  if (timeoutMs === undefined) {
    const child = start();
    const [stdout, stderr, exitCode] = await Promise.all([readAll(child.stdout), readAll(child.stderr), child.exited]);
    return { ok: exitCode === 0, exitCode, stdout, stderr };
  }
  const output = { stdout: [] as Uint8Array[], stderr: [] as Uint8Array[] };
  let drained: Promise<unknown> = Promise.resolve();
  const { exitCode, stopped } = await exitWithin(() => {
    const child = start();
    drained = Promise.all(
      (["stdout", "stderr"] as const).map(async (stream) => {
        for await (const chunk of child[stream]) output[stream].push(chunk);
      }),
    );
    return child;
  }, timeoutMs);
  await new Promise((resolve) => {
    const patience = setTimeout(resolve, 250);
    drained.finally(() => resolve(clearTimeout(patience)));
  });
  const decoded = (chunks: Uint8Array[]) => decodeLossless(Buffer.concat(chunks));
  return {
    ok: exitCode === 0,
    exitCode,
    stdout: decoded(output.stdout),
    stderr: decoded(output.stderr) + (stopped ?? ""),
    stopped,
  };
}

function lowerPriority(pid: number): void {
  const { getPriority, setPriority } = require("node:os");
  try {
    setPriority(pid, Math.min(19, getPriority() + 10));
  } catch {
    // It has ended already, or a sandbox forbids this.
  }
}

async function readAll(stream: ReadableStream<Uint8Array>): Promise<string> {
  return decodeLossless(Buffer.from(await new Response(stream).arrayBuffer()));
}

// Runs a lease's commands. Their output goes to its log and never to a pipe, which a stray child could hold open.

import { closeSync, fstatSync, openSync, readSync, truncateSync, writeSync } from "node:fs";
import type { Project } from "../../config/project";
import { exitWithin, findShell, killGroup } from "../../platform/children";
import { explain } from "../../platform/errors";
import { appendLine } from "../../platform/files";
import { envWithoutRepository, startGit } from "../../platform/git/run";
import { type HasState, statePath } from "../../platform/layout";
import { makePrivate, withUsersUmask } from "../../platform/sharing";
import { printable } from "../../platform/text";
import { formatDuration, timestamp } from "../../platform/units";

const MOST_NARRATED_BYTES = 64 * 1024;
const MOST_LOGGED_BYTES = 16 * 1024 * 1024;
const TAIL_BYTES = 600;
const ANNOUNCED_STEP = /^[\d-]+T[\d:.]+Z \[\d+\/\d+\] /;

export interface Run {
  /** Text is for the shell; a list is a program and its arguments. */
  command: string | string[] | { git: string[] };
  cwd: string;
  /** One that is undefined is not inherited either. */
  variables: Record<string, string | undefined>;
  timeoutMs: number;
}

export function logFile(state: HasState, leaseId: string): string {
  return statePath(state, "logs", `${leaseId}.log`);
}

export function announce(project: Project, leaseId: string, line: string): void {
  makePrivate(project, "logs");
  appendLine(logFile(project, leaseId), `${timestamp()} ${printable(line)}`);
  project.narrate(line);
}

/** Returns why the command failed, if it did. */
export async function runLogged(project: Project, leaseId: string, run: Run): Promise<string | undefined> {
  const { command, cwd, variables, timeoutMs } = run;
  const file = logFile(project, leaseId);
  const fd = openSync(file, "a+");
  const start = fstatSync(fd).size;
  const relay = relayTo(project.narrate, fd, start);
  const ticker = setInterval(() => {
    relay();
    keepShort(file, fd, start);
  }, 100);
  const startedAt = Date.now();
  try {
    const startCommand = () => startLogged(command, cwd, { ...variables, PWD: cwd }, fd);
    const { pid, exitCode, stopped } = await exitWithin(startCommand, timeoutMs);
    if (exitCode === 0) return undefined;
    killGroup(pid, "SIGKILL");
    const end = fstatSync(fd).size;
    const lastLine = readRange(fd, Math.max(start, end - TAIL_BYTES), end)
      .toString()
      .trim()
      .split(/[\r\n]/)
      .at(-1);
    const outcome = stopped ? `${stopped} after ${formatDuration(Date.now() - startedAt)}` : `exited with ${exitCode}`;
    return lastLine ? `${outcome}: ${Bun.stripANSI(lastLine)}` : outcome;
  } catch (error) {
    return `could not start: ${explain(error).message}`;
  } finally {
    clearInterval(ticker);
    relay(true);
    keepShort(file, fd, start);
    closeSync(fd);
  }
}

/** What the last command printed, up to `most` lines from its end. */
export function endOfLog(state: HasState, leaseId: string, most: number): string[] {
  const fd = openSync(logFile(state, leaseId), "r");
  try {
    const { size } = fstatSync(fd);
    const end = Bun.stripANSI(readRange(fd, Math.max(0, size - most * TAIL_BYTES), size).toString());
    const lines = end.split(/[\r\n]+/).filter((line) => line.trim());
    return lines.slice(lines.findLastIndex((line) => ANNOUNCED_STEP.test(line)) + 1).slice(-most);
  } finally {
    closeSync(fd);
  }
}

function startLogged(command: Run["command"], cwd: string, variables: Run["variables"], fd: number): Bun.Subprocess {
  const env = { ...envWithoutRepository(), ...variables };
  const options = { cwd, env, stdin: "ignore", stdout: fd, stderr: fd, detached: true, windowsHide: true } as const;
  if (typeof command !== "string" && "git" in command) return startGit(command.git, options);
  return withUsersUmask(() => Bun.spawn(typeof command === "string" ? [findShell(), "-c", command] : command, options));
}

/** A command that prints without end must not fill the disk. The start and the end of its output stay. */
function keepShort(file: string, fd: number, start: number): void {
  const { size } = fstatSync(fd);
  if (size - start <= MOST_LOGGED_BYTES) return;
  const end = readRange(fd, size - MOST_NARRATED_BYTES, size);
  truncateSync(file, start + MOST_NARRATED_BYTES);
  writeSync(fd, Buffer.concat([Buffer.from("\n(output left out)\n"), end]));
}

/** Narrates the whole lines that the log has gained, up to a limit. */
function relayTo(narrate: Project["narrate"], fd: number, start: number): (toTheEnd?: boolean) => void {
  const limit = start + MOST_NARRATED_BYTES;
  let position = start;
  return (toTheEnd = false) => {
    const { size } = fstatSync(fd);
    const bytes = readRange(fd, position, Math.min(size, limit));
    const length = toTheEnd ? bytes.length : bytes.lastIndexOf("\n") + 1;
    position += length;
    const lines = Bun.stripANSI(bytes.toString("utf8", 0, length)).split(/[\r\n]+/);
    for (const line of lines) if (line.trim()) narrate(`  ${line}`);
    if (toTheEnd && size > limit) narrate("  (the rest is in the log)");
  };
}

function readRange(fd: number, from: number, to: number): Buffer {
  const bytes = Buffer.alloc(Math.max(0, to - from));
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from));
}

// Who a process is. A pid alone is not enough, because pids are reused.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename } from "node:path";
import { errnoOf } from "./errors";
import type { ProcessInfo } from "./process-info";

export interface ProcessId {
  pid: number;
  /** The start time, in whatever form the platform gives it. */
  started: string;
  /** The machine and pid namespace in which `pid` means this process. */
  scope: string;
}

/** Linux gives the machine's own pid namespace this number. */
const HOST_NAMESPACE = 4026531836;
/** The unit of a start time in /proc. */
const TICK_MS = 10;
const SHELLS = /^-?(sh|ash|dash|bash|zsh|ksh|t?csh|fish|nu|busybox|env|cmd|powershell|pwsh)(\.exe)?$/i;

/** Loaded late, since the gate imports this file and has no use for it. */
const os = (): typeof import("node:os") => require("node:os");

export function identify(pid: number): ProcessId | undefined {
  const info = describeProcess(pid);
  return info && { pid, started: info.started, scope: ownScope() };
}

let self: ProcessId | undefined;
export function thisProcess(): ProcessId {
  self ??= identify(process.pid) ?? { pid: process.pid, started: "", scope: ownScope() };
  return self;
}

/** "unknown" for a process on another machine or in another container, which we cannot see. */
export function livenessOf(id: ProcessId): "alive" | "dead" | "unknown" {
  const { pid, started } = id;
  if (!isInOurScope(id)) return "unknown";
  const info = describeProcess(pid);
  if (!info) return isHiddenFromUs(pid) ? "unknown" : "dead";
  // A process in a sandbox may have been unable to learn its own start time.
  if (started === "") return "unknown";
  return info.started === started ? "alive" : "dead";
}

/** A new pid namespace may get the number of one that has ended, but its first process is then younger than `id`. */
function isInOurScope({ scope, started }: ProcessId): boolean {
  if (scope !== ownScope()) return false;
  if (!isConfined()) return true;
  const [boot, ticks] = started.split("+");
  const [firstBoot, firstTicks] = describeProcess(1)?.started.split("+") ?? [];
  return !(boot === firstBoot && Number(ticks) < Number(firstTicks));
}

/**
 * Whether we are in the pid namespace of `witness`, and so can see the processes around it. Without a witness, we
 * assume so if our namespace already existed at the time `since`.
 */
export function seesProcessesOf(witness: ProcessId | undefined, since: number): boolean {
  if (!isConfined()) return true;
  if (witness) return isInOurScope(witness);
  const firstTicks = Number(describeProcess(1)?.started.split("+")[1]);
  return Date.now() - os().uptime() * 1000 + firstTicks * TICK_MS <= since;
}

/** Whether our pid namespace is bubblewrap's, with which clients confine one command at a time. */
export function isInPassingSandbox(): boolean {
  return isConfined() && describeProcess(1)?.name === "bwrap";
}

export function isConfined(): boolean {
  return process.platform === "linux" && !ownScope().endsWith(`/${HOST_NAMESPACE}`);
}

export function isShell({ name }: { name: string }): boolean {
  return SHELLS.test(name);
}

/** Without the program's own name. Where only `ps` can tell, an argument with spaces counts as several. */
export function argumentsOf(pid: number): string[] {
  if (process.platform === "linux") return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(1, -1);
  return Bun.spawnSync(["/bin/ps", "-o", "args=", "-p", String(pid)])
    .stdout.toString()
    .trim()
    .split(/\s+/)
    .slice(1);
}

/** Where `owner` runs processes that have `text` in their command line, and are younger than `since`. Only Linux tells. */
export function foldersRunning(owner: ProcessId, text: string, since: ProcessId): string[] {
  if (process.platform !== "linux" || !isInOurScope(owner)) return [];
  const ticksOf = ({ started }: { started: string }) => Number(started.split("+")[1]);
  const orNothing = <Item>(read: () => Item[]) => {
    try {
      return read();
    } catch {
      // It has ended meanwhile.
      return [];
    }
  };
  const childrenOf = (pid: number) =>
    orNothing(() => readdirSync(`/proc/${pid}/task`)).flatMap((thread) =>
      orNothing(() => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").split(" ").filter(Boolean)),
    );
  const family = new Set([owner.pid]);
  for (const pid of family) for (const child of childrenOf(pid)) family.add(Number(child));
  return [...family].flatMap((pid) => {
    const info = describeProcess(pid);
    const line = () => orNothing(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")).join(" ");
    const isMatch = info !== undefined && ticksOf(info) > ticksOf(since) && line().includes(text);
    return isMatch ? orNothing(() => [readlinkSync(`/proc/${pid}/cwd`)]) : [];
  });
}

export function sameProcess(a: ProcessId | null | undefined, b: ProcessId | null | undefined): boolean {
  return Boolean(a && b && a.pid === b.pid && a.started === b.started && a.scope === b.scope);
}

/** Our parent, its parent, and so on. */
export function* ancestors(parentPid = process.ppid): Generator<ProcessInfo> {
  const seen = new Set([process.pid]);
  for (let info = describeProcess(parentPid); info && !seen.has(info.pid); info = describeProcess(info.parentPid)) {
    seen.add(info.pid);
    yield info;
  }
}

/** The client that called a hook: the one it names, or else the nearest ancestor that is not just a shell. */
export function callingClient(namedPid: number | undefined): ProcessId | undefined {
  const pid = namedPid ?? ancestors().find((info) => !isShell(info))?.pid;
  if (pid === undefined) return undefined;
  // A client that has died meanwhile is still the owner: a dead one.
  return identify(pid) ?? { pid, started: "", scope: ownScope() };
}

export function describeProcess(pid: number): ProcessInfo | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  try {
    if (process.platform === "linux") return parseProcStat(readFileSync(`/proc/${pid}/stat`, "utf8"), bootId());
    if (process.platform === "win32") return require("./windows-process").describeWindowsProcess(pid);
    const { stdout } = Bun.spawnSync(psQuery(pid), { env: { ...process.env, LC_ALL: "C", TZ: "UTC" } });
    return parsePsRow(pid, stdout.toString());
  } catch {
    return undefined;
  }
}

/** The name is in parentheses and may itself hold any character. A zombie has ended. */
export function parseProcStat(stat: string, boot: string): ProcessInfo | undefined {
  const [, pid, name = "", rest = ""] = /^(\d+) \((.*)\) (.*)/s.exec(stat) ?? [];
  const fields = rest.split(" ");
  if (!pid || fields[0] === "Z") return undefined;
  return { pid: Number(pid), parentPid: Number(fields[1]), name, started: `${boot}+${fields[19]}` };
}

/** One -o each, because POSIX takes all that follows an = for the column's title. */
export function psQuery(pid: number): string[] {
  return ["/bin/ps", ...["stat=", "ppid=", "lstart=", "comm="].flatMap((column) => ["-o", column]), "-p", String(pid)];
}

export function parsePsRow(pid: number, row: string): ProcessInfo | undefined {
  const [, state, parentPid, started, command] = /^\s*(\S+)\s+(\d+)\s+(\w+ .+? \d{4})\s+(.+)/.exec(row) ?? [];
  if (!started || !command || state?.startsWith("Z")) return undefined;
  return { pid, parentPid: Number(parentPid), name: basename(command.trim()), started };
}

/** Another user's process under hidepid, or one that exists although the query failed, as ps does in a sandbox. */
export function isHiddenFromUs(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux";
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}

let boot: string | undefined;
function bootId(): string {
  boot ??= readFileSync("/proc/sys/kernel/random/boot_id", "utf8").slice(0, 8);
  return boot;
}

let scope: string | undefined;
function ownScope(): string {
  // A Mac's host name changes with the network it joins.
  scope ??= process.platform === "linux" ? `${os().hostname()}/${pidNamespace()}` : process.platform;
  return scope;
}

function pidNamespace(): string {
  try {
    return readlinkSync("/proc/self/ns/pid").replace(/\D/g, "");
  } catch {
    return "";
  }
}

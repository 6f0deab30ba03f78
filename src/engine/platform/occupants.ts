// Which processes work in a folder: those that stand in it, or write to a file in it.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { OWN_GIT_MARK } from "./git/run";
import { isWithin } from "./paths";
import { ancestors, argumentsOf, describeProcess, isHiddenFromUs, isShell } from "./process";
import type { ProcessInfo } from "./process-info";

const GRACE_MS = 3000;
const HOLDS_SHELLS = /^(tmux|screen|zellij)\b/i;
const TAKES_A_VALUE = /^(--rcfile|--init-file|--init-command|--execute|-C|[-+][oO])$/;

/** `started` is empty for one that could not be described. */
type Occupant = ProcessInfo;

interface Use {
  pid: number;
  path: string;
}

/** Undefined if the machine's processes cannot be listed. */
export type OccupantFinder = (folder: string) => Occupant[] | undefined;

/** Looks at the machine's processes once, when first asked. This process and its ancestors do not count. */
export function occupantFinder(): OccupantFinder {
  let uses: Use[] | undefined;
  return (folder) => {
    uses ??= currentUses();
    // A list that works has this very process on it.
    if (uses.length === 0 && process.platform !== "win32") return undefined;
    const pids = new Set(uses.filter(({ path }) => path.startsWith(folder) && isWithin(folder, path)).map(pidOf));
    if (pids.size === 0) return [];
    const others = pids.difference(new Set([process.pid, ...ancestors().map(pidOf)]));
    return [...others].flatMap((pid) => occupantWith(pid) ?? []).filter((found) => !servesALook(found));
  };
}

/** In a sandbox on macOS, `lsof` can find a process that `ps` may not describe. It is there all the same. */
function occupantWith(pid: number): Occupant | undefined {
  const undescribed = { pid, parentPid: 0, name: "a process", started: "" };
  return describeProcess(pid) ?? (isHiddenFromUs(pid) ? undescribed : undefined);
}

/** The gits that run in a folder with all of these arguments, as one of ours may after we were killed. */
export function gitsRunning(folder: string, args: string[]): Occupant[] {
  const pids = new Set(currentUses().flatMap(({ pid, path }) => (path === folder ? pid : [])));
  const fits = ({ pid, name }: Occupant) =>
    name === "git" && new Set(attempt(() => argumentsOf(pid))).isSupersetOf(new Set(args));
  return [...pids].flatMap((pid) => describeProcess(pid) ?? []).filter(fits);
}

export function describeOccupant({ pid, name }: Pick<Occupant, "pid" | "name">): string {
  return `${name} (pid ${pid})`;
}

export function isStillRunning({ pid, started }: Occupant): boolean {
  return occupantWith(pid)?.started === started;
}

/** Asks them to end, and kills those that will not. Returns those that have ended. */
export async function stopOccupants(folder: string): Promise<Occupant[]> {
  const asked = new Map<number, Occupant>();
  for (const signal of ["SIGTERM", "SIGKILL"]) {
    // Afresh each time, since a supervisor may have started another.
    const found = withoutSpared(occupantFinder()(folder) ?? []);
    for (const occupant of found) asked.set(occupant.pid, occupant);
    const running = () => [...asked.values()].filter(isStillRunning);
    for (const { pid } of running()) attempt(() => [process.kill(pid, signal)]);
    for (const deadline = Date.now() + GRACE_MS; running().length > 0 && Date.now() < deadline; ) await Bun.sleep(20);
  }
  return [...asked.values()].filter((occupant) => !isStillRunning(occupant));
}

/** Never stopped: what may be a person's shell, that shell's ancestors, and the pipeline that reads our output. */
function withoutSpared(occupants: Occupant[]): Occupant[] {
  const shells = occupants.filter((occupant) => !occupant.started || isPersonsShell(occupant));
  const spared = new Set(shells.flatMap((shell) => [shell, ...ancestors(shell.parentPid)]).map(pidOf));
  const pipesOf = (pid: number, ...fds: number[]) =>
    fds
      .flatMap((fd) => attempt(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)]))
      .filter((end) => end.startsWith("pipe:"));
  const pipeline = new Set(pipesOf(process.pid, 1, 2));
  for (const pipe of pipeline) {
    for (const { pid } of occupants.filter((reader) => pipesOf(reader.pid, 0).includes(pipe))) {
      spared.add(pid);
      for (const next of pipesOf(pid, 1)) pipeline.add(next);
    }
  }
  return occupants.filter(({ pid }) => !spared.has(pid));
}

/** A shell that was given neither a command nor a script, or a program that holds a person's shells. */
function isPersonsShell(occupant: Occupant): boolean {
  if (!isShell(occupant)) return HOLDS_SHELLS.test(occupant.name);
  const args = attempt(() => argumentsOf(occupant.pid));
  const isOption = (arg: string, at: number) => /^[-+]/.test(arg) || TAKES_A_VALUE.test(args[at - 1] ?? "");
  return args.every(isOption);
}

/** A git that only inspects the tree does not work in it, nor does a filter that it has started, such as Git LFS. */
function servesALook(found: ProcessInfo): boolean {
  const gitsAbove = () => ancestors(found.parentPid).filter(({ name }) => name === "git");
  return isOnlyLooking(found) || gitsAbove().some(isOnlyLooking);
}

/** The git with which we, or on Linux another treeward such as a `list` or a second sweep, inspect the tree. */
function isOnlyLooking({ pid, parentPid, name }: ProcessInfo): boolean {
  if (parentPid === process.pid) return true;
  if (process.platform !== "linux") return false;
  const variables = attempt(() => readFileSync(`/proc/${pid}/environ`, "latin1").split("\0").filter(Boolean));
  if (name === "git" && variables.includes(`${OWN_GIT_MARK}=1`)) return true;
  // A child that is just starting or ending shows its parent's name, or no environment.
  const ownName = describeProcess(process.pid)?.name;
  return describeProcess(parentPid)?.name === ownName && (name === ownName || variables.length === 0);
}

const pidOf = ({ pid }: { pid: number }) => pid;

/** Windows needs no list: it refuses to rename a folder that is in use. */
function currentUses(): Use[] {
  if (process.platform === "linux") return attempt(() => readdirSync("/proc").flatMap(usesInProc));
  if (process.platform === "win32") return [];
  return attempt(() => usesByLsof(Bun.which("lsof") ?? "/usr/sbin/lsof"));
}

export function usesByLsof(lsof: string): Use[] {
  return parseLsof(Bun.spawnSync([lsof, "-nPw", "-d", "cwd", "-Fpn"], { env: { LC_ALL: "C" } }).stdout.toString());
}

function usesInProc(name: string): Use[] {
  const pid = Number(name);
  if (!Number.isInteger(pid)) return [];
  const follow = (link: string) => attempt(() => [{ pid, path: readlinkSync(`/proc/${pid}/${link}`) }]);
  // The link's own mode says how the file was opened.
  const ifWritten = (fd: string) => attempt(() => (lstatSync(`/proc/${pid}/fd/${fd}`).mode & 0o200 ? [fd] : []));
  const written = attempt(() => readdirSync(`/proc/${pid}/fd`)).flatMap(ifWritten);
  return ["cwd", ...written.map((fd) => `fd/${fd}`)].flatMap(follow);
}

export function parseLsof(output: string): Use[] {
  let pid = 0;
  return output.split("\n").flatMap((line) => {
    if (line.startsWith("p")) pid = Number(line.slice(1));
    return line.startsWith("n") ? { pid, path: unescapeBytes(line.slice(1)) } : [];
  });
}

/** lsof spells each byte outside ASCII as `\xNN`. */
function unescapeBytes(name: string): string {
  return name.replace(/(\\x[0-9a-f]{2})+/g, (bytes) => Buffer.from(bytes.replaceAll("\\x", ""), "hex").toString());
}

/** Processes come and go, and other users' are closed to us. */
function attempt<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

// Which processes work in a folder: those that stand in it, or write to a file in it.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { OWN_GIT_MARK } from "./git/run";
import { isWithin } from "./paths";
import { ancestors, describeProcess, type ProcessInfo } from "./process";

export interface Occupant {
  pid: number;
  name: string;
}

interface Use {
  pid: number;
  path: string;
}

/** Looks at the machine's processes once, when first asked. This process and its ancestors do not count. */
export function occupantFinder(): (folder: string) => Occupant[] {
  let uses: Use[] | undefined;
  return (folder) => {
    uses ??= currentUses();
    const pids = new Set(uses.filter(({ path }) => path.startsWith(folder) && isWithin(folder, path)).map(pidOf));
    if (pids.size === 0) return [];
    const others = pids.difference(new Set([process.pid, ...ancestors().map(pidOf)]));
    const processes = [...others].flatMap((pid) => describeProcess(pid) ?? []);
    return processes.filter((found) => !isOnlyLooking(found)).map(({ pid, name }) => ({ pid, name }));
  };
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

// What is mounted where, and what a sandbox's mounts look like from inside and from outside.

import { readFileSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { decodeLossless } from "./file-names";
import { canonical, entryAt, visibleEntryAt } from "./files";
import { isWithin } from "./paths";

const TMPFS = 0x01021994;
/** A sandbox guards settings: hidden files, and those right in a hidden folder. `.keep` and `.gitkeep` are none. */
const MAY_BE_GUARDED = /(^|\/)\.(?!(git)?keep$)[^/]+(\/(?!\.(git)?keep$)[^/]+)?$/;

/** The mount points at or below a real path. On Windows they are links, which are not followed. */
export function mountsWithin(folder: string): string[] {
  return mountPoints().filter((point) => point.startsWith(folder) && isWithin(folder, point));
}

/**
 * Whether a sandbox has put this file in a checkout, to keep its name from being written. Inside the sandbox it is
 * /dev/null. Outside it is the empty, read-only file that was made to mount that on, which a kill leaves behind.
 */
export function isPlaceholder(checkout: string, path: string): boolean {
  const entry = visibleEntryAt(join(checkout, path));
  if (!entry?.isFile()) return Boolean(entry?.isCharacterDevice());
  return entry.size === 0 && (entry.mode & 0o333) === 0 && MAY_BE_GUARDED.test(path);
}

/** Whether a sandbox shows /dev/null in place of a tracked file that is not to be read. */
export function isMasked(checkout: string, path: string): boolean {
  return Boolean(visibleEntryAt(join(checkout, path))?.isCharacterDevice());
}

/** Whether `folder` is on a file system in memory, and `other` is not on the same. */
export function isInMemoryApartFrom(other: string, folder: string): boolean {
  return entryAt(canonical(folder))?.dev !== entryAt(other)?.dev && statfsSync(folder).type === TMPFS;
}

/**
 * Who can see the file system of a real path. "private": only this process and its children. "namespace": all processes
 * in our container or sandbox. "lent": it is a folder mounted in from outside.
 */
export function reachOfMount(path: string): "private" | "namespace" | "lent" {
  const [ours, first] = [mountTable("self"), mountTable(1)];
  const device = ours.findLast(({ point }) => isWithin(point, path))?.device;
  if (!ours.some((mount) => mount.device === device && mount.source === "/")) return "lent";
  return first.length > 0 && !first.some((mount) => mount.device === device) ? "private" : "namespace";
}

/** From the system's table, because a bind mount has the device number of what lies around it. */
function mountPoints(): string[] {
  if (process.platform !== "darwin") return mountTable("self").map(({ point }) => point);
  const listing = Bun.spawnSync(["/sbin/mount"]).stdout.toString();
  return [...listing.matchAll(/ on (\/.*) \(/g)].map(([, point = ""]) => point);
}

/** Linux's. `source` is the folder of the file system that shows at `point`. */
function mountTable(pid: "self" | number) {
  const file = `/proc/${pid}/mountinfo`;
  const lines = visibleEntryAt(file) ? decodeLossless(readFileSync(file)).split("\n").filter(Boolean) : [];
  const unescaped = (_: string, octal: string) => String.fromCharCode(Number.parseInt(octal, 8));
  return lines.map((line) => {
    const [, , device, source, point = ""] = line.split(" ");
    return { device, source, point: point.replace(/\\([0-7]{3})/g, unescaped) };
  });
}

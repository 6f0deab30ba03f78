// Names for leases, folders and branches.

const FILLERS = ["a", "an", "the", "please"];
const LONGEST_SLUG = 32;

/** "fix-nan-compare", from "Fix the NaN compare". It is empty for a task without letters or digits. */
export function slugOfTask(task: string): string {
  const words =
    task
      .split("\n")[0]
      ?.normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const [first = "", ...rest] = words.filter((word) => !FILLERS.includes(word));
  let slug = Bun.sliceAnsi(first, 0, LONGEST_SLUG);
  for (const word of rest) {
    if (Bun.stringWidth(`${slug}-${word}`) > LONGEST_SLUG) break;
    slug += `-${word}`;
  }
  return slug;
}

/** `name`, or `name-2` and so on. */
export function firstFree(name: string, isFree: (name: string) => boolean): string {
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (isFree(candidate)) return candidate;
  }
}

/** Whether `typed` is that name, or that name as a narrow table cuts it, with "…" for its middle. */
export function standsFor(typed: string | undefined, name: string | null | undefined): boolean {
  const [start = "", end] = typed?.split("…") ?? [];
  if (!name || !start || end === undefined) return Boolean(name) && typed === name;
  return name.length >= start.length + end.length && name.startsWith(start) && name.endsWith(end);
}

/** One path segment that is also a valid end of a branch name, on every platform. */
export function flatten(name: string): string {
  const flat = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}_.-]+|\.{2,}/gu, "-")].slice(0, 60).join("");
  const trimmed = flat.replace(/^[-.]+|[-.]+$/g, "").replace(/\.lock$/, "-lock");
  return trimmed.replace(/^(con|prn|aux|nul|com\d|lpt\d|HEAD)(?=\.|$)/i, "$1_") || "tree";
}

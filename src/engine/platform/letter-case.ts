// File systems that keep a name's case and ignore it in a look-up, as those of macOS and Windows usually do.

import { basename, dirname, join } from "node:path";
import { entryAt, listFolder } from "./files";
import { foldCase, upwardsFrom } from "./paths";

/** Whether `path` could be reached in another case too. The nearest name on it that exists and has letters tells. */
export function ignoresCase(path: string): boolean {
  for (const step of upwardsFrom(path)) {
    const spellings = [basename(step).toUpperCase(), basename(step).toLowerCase()];
    if (spellings[0] === spellings[1] || !entryAt(step)) continue;
    if (!spellings.every((name) => entryAt(join(dirname(step), name)))) return false;
    return !new Set(listFolder(dirname(step))).isSupersetOf(new Set(spellings));
  }
  return false;
}

/**
 * Spells a checkout's relative paths as its folders list them. Git goes on using the name in its index after a rename
 * that changed only the case. Undefined where case matters, since git then sees every rename.
 */
export function spellerFor(checkout: string): ((path: string) => string) | undefined {
  if (!ignoresCase(join(checkout, ".git"))) return undefined;
  const listings = new Map<string, Map<string, string>>();
  // macOS may list an accent apart from its letter, where git has the two as one character.
  const list = (folder: string) =>
    new Map(listFolder(join(checkout, folder)).map((name) => [foldCase(name), name.normalize()]));
  const spellBelow = (folder: string, name: string) => {
    const listed = listings.getOrInsertComputed(folder, list).get(foldCase(name));
    const isOther = listed && listed !== name.normalize() && entryAt(join(checkout, folder, name));
    return `${folder}${isOther ? listed : name}/`;
  };
  return (path) => path.split("/").reduce(spellBelow, "").slice(0, -1);
}

// Tells from git's files that a name is new, which spares a denial the start of git.

import { join } from "node:path";
import { entryAt, listFolder, readText } from "../../platform/files";
import { HEADS, REMOTES, TAGS } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";

/** Git searches a larger file faster than we can read it. */
const MOST_PACKED_BYTES = 1024 * 1024;

/** False only if no branch, tag, remote or remote branch starts with the same part as one of `names`, in any case. */
export function mayMeetRefs({ commonDir }: Repository, names: string[]): boolean {
  const packedFile = join(commonDir, "packed-refs");
  // Where refs are not kept as files, as in a reftable, this is no folder.
  if (!entryAt(join(commonDir, HEADS.slice(0, -1)))?.isDirectory()) return true;
  if ((entryAt(packedFile)?.size ?? 0) > MOST_PACKED_BYTES) return true;

  const remotes = listFolder(join(commonDir, REMOTES)).map((remote) => REMOTES + remote);
  const loose = [HEADS, TAGS, REMOTES, ...remotes].flatMap((folder) => listFolder(join(commonDir, folder)));
  // Read last, because git writes a ref here before it deletes the loose one.
  const packed = readText(packedFile) ?? "";
  const known = folded(`/${loose.join("/")}/${packed.replaceAll("\n", "/")}/`);
  return names.some((name) => known.includes(`/${folded(name).split("/")[0]}/`));
}

function folded(text: string): string {
  return text.normalize().toLowerCase();
}

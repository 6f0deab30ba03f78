// What a tracked file can hold although git calls it clean: whatever a filter strips, such as a notebook's outputs, other
// line ends, or another mode. A checkout would not give those back.

import { join } from "node:path";
import { entryAt } from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { gitRecords } from "../platform/git/run";
import { pathIn } from "../platform/git/status";
import type { Lease } from "../state/lease";
import { checkoutSettings } from "./checkout-hook";
import { hasBytesOfBlob } from "./inspect";

const WITHOUT_LFS = ":(exclude,attr:filter=lfs)";
const WITHOUT_UNCONVERTED = ":(exclude,attr:!filter !text !eol !crlf !ident !working-tree-encoding)";

/** LFS has all of its files' content, so its filter hides nothing. */
export async function hasHiddenChanges(repository: Repository, tree: string, lease: Lease): Promise<boolean> {
  const { hidesChanges } = await checkoutSettings(repository);
  const suspects = hidesChanges ? [WITHOUT_LFS] : [WITHOUT_LFS, WITHOUT_UNCONVERTED];
  for (const record of await gitRecords(tree, ["ls-files", "-z", "--stage", "--", ".", ...suspects])) {
    const [mode, blob] = record.split(" ");
    const file = join(tree, pathIn(record));
    const entry = isTouchedSinceCheckout(file, lease) ? entryAt(file) : undefined;
    if (!entry?.isFile()) continue;
    if (mode !== (entry.mode & 0o100 ? "100755" : "100644") || !(await hasBytesOfBlob(file, blob))) return true;
  }
  return false;
}

export function isTouchedSinceCheckout(file: string, { checkedOutAt, createdAt }: Lease): boolean {
  // Change times are finer than our record's milliseconds.
  return (entryAt(file)?.ctimeMs ?? 0) > Date.parse(checkedOutAt ?? createdAt) + 1;
}

import type { Released } from "../../engine/lifecycle/release";
import { isWithin } from "../../engine/platform/paths";
import { quote } from "../../engine/platform/text";

export interface Whereabouts {
  /** Where the caller stood before any tree was removed. */
  cwd: string;
  home: string;
}

/** What removals leave for their caller to do. */
export function aftermathOf(removals: Released[], { cwd, home }: Whereabouts) {
  const wasInside = removals.some(({ lease }) => isWithin(lease.path, cwd));
  const owing = removals.filter(({ owed }) => owed.length > 0);
  return {
    notes: wasInside ? ["The folder that you stand in is gone."] : [],
    warnings: owing.map(({ owed }) => `The tree is gone, but this failed and stays owed: ${owed.join("; ")}`),
    nextActions: [
      ...(wasInside ? [`cd ${quote(home)}`] : []),
      ...(owing.length > 0 ? ["treeward worktree prune"] : []),
    ],
  };
}

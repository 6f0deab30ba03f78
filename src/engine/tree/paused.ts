// The operations that git can leave paused in a checkout, and what it keeps of each in its folder for that checkout.

import { everythingIn, listFolder } from "../platform/files";
import { ownRefsInReftable } from "../platform/git/refs";
import type { Entry } from "./entries";
import { describeEntries } from "./entries";
import type { Work } from "./holdings";

/** The first names of each show that it is under way. */
const OPERATIONS = [
  { name: "rebase", signs: ["rebase-merge", "rebase-apply"], rest: /^(REBASE_HEAD|refs\/rewritten)(\/|$)/ },
  { name: "merge", signs: ["MERGE_HEAD"], rest: /^(MERGE_\w+|SQUASH_MSG)$/ },
  { name: "cherry-pick", signs: ["CHERRY_PICK_HEAD", "sequencer"] },
  { name: "revert", signs: ["REVERT_HEAD"] },
  { name: "bisect", signs: ["BISECT_LOG"], rest: /^(BISECT_\w+|refs\/bisect)(\/|$)/ },
];

export interface Paused {
  files: Entry[];
  /** In a repository that does not keep refs as files. */
  refs: { name: string; id: string }[];
}

export async function pausedOperations(gitDir: string): Promise<Work[]> {
  const names = [...listFolder(gitDir), ...(await ownRefsInReftable(gitDir)).map(({ name }) => name)];
  return summariesOfPaused(names).map((summary) => ({ kind: "operation", summary, paths: [] }));
}

/** `names` are those of files and refs in git's folder. */
export function summariesOfPaused(names: string[]): string[] {
  return OPERATIONS.flatMap(({ name, signs }) =>
    signs.some((sign) => names.includes(sign)) ? `a paused ${name}` : [],
  );
}

/** All that it takes to go on with them. */
export async function pausedIn(gitDir: string): Promise<Paused> {
  const tops = [...listFolder(gitDir), "refs/rewritten", "refs/bisect"].filter(isOfPaused);
  const paths = tops.flatMap((top) => everythingIn(gitDir, top)).filter((path) => !path.endsWith(".lock"));
  return {
    files: describeEntries(gitDir, paths).filter(({ path }) => path !== "refs"),
    refs: (await ownRefsInReftable(gitDir)).filter(({ name }) => isOfPaused(name)),
  };
}

function isOfPaused(name: string): boolean {
  return OPERATIONS.some(({ signs, rest }) => signs.includes(name) || rest?.test(name));
}

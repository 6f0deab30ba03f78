// Remembers which tips were not merged, for as long as the branches that they were compared with stand still.
// A "merged" is never remembered, so no deletion rests on this file.

import { join } from "node:path";
import * as z from "zod/mini";
import { entryAt } from "../platform/files";
import { checkMerged } from "../platform/git/merged";
import type { Repository } from "../platform/git/repository";
import { digest } from "../platform/ids";
import { statePath } from "../platform/layout";
import { readDisposable, writeRecord } from "../platform/records";

const answersSchema = z.object({
  targets: z.string(),
  /** When a pack last came or went. Whatever a partial clone fetches arrives as one. */
  packsChangedAt: z.number(),
  unmerged: z.array(z.string()),
  unfetched: z.array(z.string()),
});

export function mergeAnswers(repository: Repository, targets: string[]) {
  const file = statePath(repository, "mergeAnswers");
  const conditions = {
    targets: digest(targets.toSorted().join()),
    packsChangedAt: entryAt(join(repository.commonDir, "objects", "pack"))?.mtimeMs ?? 0,
  };
  const stored = readDisposable(file, answersSchema);
  const known = new Map<string, "unmerged" | "unfetched">();
  if (stored?.targets === conditions.targets) {
    for (const tip of stored.unmerged) known.set(tip, "unmerged");
    if (stored.packsChangedAt === conditions.packsChangedAt)
      for (const tip of stored.unfetched) known.set(tip, "unfetched");
  }
  const given = { unmerged: [] as string[], unfetched: [] as string[] };
  let hasNews = false;
  return {
    async isMerged(tip: string): Promise<boolean> {
      const answer = known.get(tip) ?? (await checkMerged(repository, tip, targets));
      if (answer === "merged") return true;
      given[answer].push(tip);
      hasNews ||= !known.has(tip);
      return false;
    },
    /** Replaces the file with the answers that were asked for, so it holds none about a branch that has gone. */
    remember(): void {
      if (!hasNews) return;
      hasNews = false;
      writeRecord(file, { ...conditions, ...given });
    },
  };
}

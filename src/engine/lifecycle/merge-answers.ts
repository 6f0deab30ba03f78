// Remembers which tips were not merged, for as long as the branches that they were compared with stand still.
// A "merged" is never remembered, so no deletion rests on this file.

import { join } from "node:path";
import * as z from "zod/mini";
import { entryAt } from "../platform/files";
import { checkMerged, type MergeAnswer } from "../platform/git/merged";
import type { Repository } from "../platform/git/repository";
import { digest } from "../platform/ids";
import { statePath } from "../platform/layout";
import { readDisposable, writeRecord } from "../platform/records";

const answersSchema = z.object({
  targets: z.string(),
  /** When a pack last came or went. Whatever a partial clone fetches arrives as one. */
  packsChangedAt: z.number(),
  byTip: z.record(
    z.string(),
    z.object({ verdict: z.enum(["unmerged", "unfetched"]), compared: z.optional(z.string()) }),
  ),
});

export function mergeAnswers(repository: Repository, targets: string[]) {
  const file = statePath(repository, "mergeAnswers");
  const conditions = {
    targets: digest(targets.toSorted().join()),
    packsChangedAt: entryAt(join(repository.commonDir, "objects", "pack"))?.mtimeMs ?? 0,
  };
  const stored = readDisposable(file, answersSchema);
  const stillHolds = ({ verdict }: MergeAnswer) =>
    stored?.targets === conditions.targets &&
    (verdict === "unmerged" || stored.packsChangedAt === conditions.packsChangedAt);
  const byTip: Record<string, MergeAnswer> = {};
  let hasNews = false;
  return {
    /** Whether nothing has moved since this tip was found to be unmerged. */
    isSettled(tip: string): boolean {
      const last = stored?.byTip[tip];
      return last !== undefined && stillHolds(last);
    },
    async isMerged(tip: string): Promise<boolean> {
      const last = stored?.byTip[tip];
      const answer = last && stillHolds(last) ? last : await checkMerged(repository, tip, targets, last?.compared);
      if (answer.verdict === "merged") return true;
      byTip[tip] = answer;
      hasNews ||= answer !== last;
      return false;
    },
    /** Replaces the file with the answers that were asked for, so it holds none about a branch that has gone. */
    remember(): void {
      if (!hasNews) return;
      hasNews = false;
      writeRecord(file, { ...conditions, byTip });
    },
  };
}

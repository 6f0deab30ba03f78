// Remembers what each contribution measured, and how each merge went. Both are keyed by content, so an answer holds
// until the settings that steer a merge change. Nothing is ever changed or deleted on the word of this file.

import { join } from "node:path";
import * as z from "zod/mini";
import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { homeDir } from "../../platform/paths";
import { readDisposable, writeRecord } from "../../platform/records";

const measureSchema = z.object({
  base: z.string(),
  commit: z.string(),
  size: z.object({ files: z.number(), insertions: z.number(), deletions: z.number() }),
  paths: z.array(z.string()),
});

const answersSchema = z.object({
  settings: z.string(),
  /** By a contribution's fingerprint. */
  measures: z.record(z.string(), measureSchema),
  /**
   * The paths in conflict, by the ids of the two commits. Also the paths of a contribution that its target has lost.
   */
  merges: z.record(z.string(), z.array(z.string())),
  /** What a contribution that has been checked gives together with its target. */
  trees: z.optional(z.record(z.string(), z.string())),
});

export function reviewAnswers(repository: Repository) {
  const file = statePath(repository, "reviewAnswers");
  const settings = settingsStamp(repository);
  const stored = readDisposable(file, answersSchema);
  const earlier = stored?.settings === settings ? stored : undefined;
  const [measures, merges] = [new Memory(earlier?.measures), new Memory(earlier?.merges)];
  const trees = new Memory(earlier?.trees);
  return {
    measures,
    merges,
    trees,
    /** Replaces the file with the answers that were asked for, so it holds none about work that has gone. */
    async remember(): Promise<void> {
      if (!measures.hasNews && !merges.hasNews && !trees.hasNews) return;
      const answers = { settings, measures: measures.asked, merges: merges.asked, trees: trees.asked };
      await bestEffort(repository, `writing ${file}`, () => writeRecord(file, answers));
    },
  };
}

export class Memory<Answer> {
  readonly asked: Record<string, Answer> = {};
  hasNews = false;

  constructor(private readonly earlier: Record<string, Answer> = {}) {}

  get(key: string): Answer | undefined {
    const answer = this.asked[key] ?? this.earlier[key];
    if (answer) this.asked[key] = answer;
    return answer;
  }

  put(key: string, answer: Answer): void {
    this.asked[key] = answer;
    this.hasNews = true;
  }

  /** An answer without a key is found afresh each time. */
  async getOrFind(key: string | undefined, find: () => Promise<Answer>): Promise<Answer> {
    const known = key ? this.get(key) : undefined;
    const answer = known ?? (await find());
    if (key && !known) this.put(key, answer);
    return answer;
  }
}

/** The usual homes of merge drivers, and of the attributes that choose them. */
function settingsStamp({ commonDir, mainDir }: Repository): string {
  const own = [join(commonDir, "config"), join(commonDir, "info", "attributes"), join(mainDir, ".gitattributes")];
  return [...own, join(homeDir(), ".gitconfig")].map((file) => entryAt(file)?.mtimeMs).join();
}

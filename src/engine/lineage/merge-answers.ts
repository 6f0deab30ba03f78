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

const MOST_REMEMBERED = 2000;

const answerSchema = z.object({
  verdict: z.enum(["unmerged", "unfetched"]),
  compared: z.optional(z.string()),
  /** A digest of the commits that it was compared with. */
  targets: z.string(),
  /** When a pack last came or went. Whatever a partial clone fetches arrives as one. */
  packsChangedAt: z.number(),
});
const answersSchema = z.object({ answers: z.array(z.tuple([z.string(), answerSchema])) });
type Remembered = z.infer<typeof answerSchema>;

/**
 * Part of the key, since each compares a tip with different targets. With "added-to", the commit that has the work may
 * hold more besides.
 */
type Question = "anywhere" | "on-remote" | "added-to";

export class MergeAnswers {
  private stored: Map<string, Remembered> | undefined;
  private hasNews = false;

  constructor(private readonly repository: Repository) {}

  /** Whether nothing has moved since this tip was found to be unmerged. */
  isSettled(question: Question, tip: string, targets: string[]): boolean {
    const last = this.answers.get(`${question} ${tip}`);
    return (
      last?.targets === digestOf(targets) &&
      (last.verdict === "unmerged" || last.packsChangedAt === this.packsChangedAt)
    );
  }

  async ask(question: Question, tip: string, targets: string[]): Promise<MergeAnswer> {
    const key = `${question} ${tip}`;
    const last = this.answers.get(key);
    if (last && this.isSettled(question, tip, targets)) return last;
    const { packsChangedAt } = this;
    const options = { failedBefore: last?.compared, mayHoldMore: question === "added-to" };
    const answer = await checkMerged(this.repository, tip, targets, options);
    const { verdict, compared } = answer;
    if (verdict !== "merged") {
      this.answers.delete(key);
      this.answers.set(key, { verdict, compared, targets: digestOf(targets), packsChangedAt });
      this.hasNews = true;
    }
    return answer;
  }

  remember(): void {
    if (!this.hasNews) return;
    this.hasNews = false;
    writeRecord(this.file, { answers: [...this.answers].slice(-MOST_REMEMBERED) });
  }

  private get answers(): Map<string, Remembered> {
    this.stored ??= new Map(readDisposable(this.file, answersSchema)?.answers);
    return this.stored;
  }

  private get file(): string {
    return statePath(this.repository, "mergeAnswers");
  }

  private get packsChangedAt(): number {
    return entryAt(join(this.repository.commonDir, "objects", "pack"))?.mtimeMs ?? 0;
  }
}

function digestOf(targets: string[]): string {
  return digest(targets.toSorted().join());
}

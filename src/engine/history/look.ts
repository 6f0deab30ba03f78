// Git's look at a checkout, which takes longer than all the rest of a snapshot. The gate begins it before it loads zod
// and SQLite, so this stays free of both.

import type { Contents } from "../platform/git/status";
import { readContents } from "../platform/git/status";
import { timestamp } from "../platform/units";
import type { Checkout } from "./checkout";

/** Long enough to load zod and SQLite. After a longer wait for the checkout's lock, git is asked again. */
const FRESH_MS = 200;

export interface Look {
  path: string;
  /** When it began. */
  at: string;
  contents(): Promise<Contents>;
}

export function lookAt({ path, gitDir }: Pick<Checkout, "path" | "gitDir">): Look {
  const at = timestamp();
  const reading = readContents(path, gitDir, { mayOverlook: true, mayHurry: true });
  // A failure is for whoever asks for the contents, which may be later or never.
  void Promise.allSettled([reading]);
  return { path, at, contents: () => reading };
}

/** Whether a look from before the lock is recent, and later than `known`, the times of the last snapshot and edits. */
export function isCurrent({ at }: Look, known: string[]): boolean {
  return Date.now() - Date.parse(at) < FRESH_MS && known.every((time) => time < at);
}

import * as z from "zod/mini";
import { timeUntil } from "../children";
import { statePath } from "../layout";
import { withLock } from "../lock";
import { readDisposable, writeRecord } from "../records";
import type { Repository } from "./repository";
import { type GitResult, tryGit } from "./run";

/** Offline, only the first of a wave of creates should wait for the deadline. */
const RETRY_AFTER_MS = 60_000;
const LONGEST_PAUSE_MS = 2000;
const QUIETLY = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];

const lastFetchSchema = z.object({ source: z.string(), endedAt: z.number(), failure: z.nullable(z.string()) });

/** Fetches one ref, or takes the result of a fetch that ended while we waited. Returns why it failed, if it did. */
export function fetchShared(
  repository: Repository,
  { remote, from, to }: { remote: string; from: string; to: string },
  timeoutMs: number,
): Promise<string | null> {
  const askedAt = Date.now();
  const file = statePath(repository, "fetch");
  const source = `${remote} ${from}`;
  return withLock(repository, "fetch", async () => {
    const last = readDisposable(file, lastFetchSchema);
    const stillHolds = last && last.endedAt + (last.failure ? RETRY_AFTER_MS : 0) >= askedAt;
    if (stillHolds && last.source === source) return last.failure;
    const args = ["fetch", ...QUIETLY, "--", remote, `+${from}:${to}`];
    const { ok, stderr } = await fetchBetweenAdds(repository, args, Date.now() + timeoutMs);
    const failure = ok ? null : stderr.trim().split("\n")[0] || "git fetch failed";
    writeRecord(file, { source, endedAt: Date.now(), failure });
    return failure;
  });
}

/** A fetch reads every worktree's HEAD, and fails at one that is just being added. */
async function fetchBetweenAdds({ mainDir }: Repository, args: string[], deadline: number): Promise<GitResult> {
  for (let pause = 25; ; pause *= 2) {
    const result = await tryGit(mainDir, args, timeUntil(deadline));
    if (result.ok || !result.stderr.includes("worktrees/") || pause > LONGEST_PAUSE_MS) return result;
    await Bun.sleep(pause);
  }
}

// The decision of the layers after the gate: an add needs the approval that the gate left, or a grant of its own.

import { join } from "node:path";
import { entryAt, readText } from "../platform/files";
import { branchOf } from "../platform/git/refs";
import { askGit } from "../platform/git/run";
import { registrationAt } from "../platform/git/worktrees";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import type { HasState } from "../platform/layout";
import { recordEvent } from "../state/events";
import type { Decision } from "./decision";
import { reasonOf } from "./decision";
import type { Demand } from "./demand";
import { denial, failure } from "./demand";
import { spendGrants } from "./spend";

interface SeenAdd {
  sessionId: string | undefined;
  rid: string | undefined;
}

/** Returns the reason to refuse, if there is one. */
export async function judgeAddUnderWay(state: HasState, demand: Demand, seen: SeenAdd): Promise<string | undefined> {
  const { sessionId = MANUAL_SESSION, rid } = seen;
  const asker = { sessionId, rids: rid ? [rid] : [], callKey: randomId(8) };
  const decision: Decision | undefined = await spendGrants(state, [demand], asker, "last").then(
    (result) => ("shortfall" in result ? denial(demand, result.shortfall) : undefined),
    (error) => failure(demand.subject, error),
  );
  if (!decision) return undefined;
  recordEvent(state, {
    sessionId,
    category: "gate",
    detail: { kind: "deny", code: decision.code, subject: decision.subject },
  });
  return reasonOf(decision);
}

/** What git's folder for a worktree tells about a `git worktree add` that is under way. */
interface PendingAdd {
  path: string;
  /** Undefined on a detached HEAD. */
  branch: string | undefined;
}

export async function pendingAdd(gitDir: string): Promise<PendingAdd | undefined> {
  const path = registrationAt(gitDir)?.path;
  if (!path || !isBeingAdded(gitDir)) return undefined;
  const head = await askGit(path, ["symbolic-ref", "--quiet", "HEAD"]);
  return { path, branch: branchOf(head) };
}

/** An add locks the tree before all else. Its reason is no guide: git translates it, and `--lock` replaces it. */
function isBeingAdded(gitDir: string): boolean {
  const [lock, lastWritten] = ["locked", "commondir"].map((name) => entryAt(join(gitDir, name)));
  if (!lock || !lastWritten || readText(join(gitDir, "locked"))?.includes("treeward")) return false;
  return lock.mtimeMs <= lastWritten.mtimeMs;
}

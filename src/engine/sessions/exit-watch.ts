// A client may say the same goodbye after a turn as before it exits, and nothing when it does exit later. So that
// goodbye only puts the session on a list, and one background process for each repository watches the clients on it.

import * as z from "zod/mini";
import { entryAt } from "../platform/files";
import { type Repository, startInBackground } from "../platform/git/repository";
import { type HasState, statePath } from "../platform/layout";
import { unlessHeld, withLock } from "../platform/lock";
import { livenessOf, sameProcess } from "../platform/process";
import { ShortList } from "../platform/records";
import { sessionKey } from "../state/holders";
import { type Client, type Lease, processIdSchema } from "../state/lease";
import { liveLeases } from "../state/store";
import { endSession } from "./session";

/** A client that is exiting takes no longer than this. After it, only a session that has leases is watched. */
const EXIT_MS = 10_000;
const QUICK_PAUSE_MS = 100;
const SLOW_PAUSE_MS = 2000;

const watchSchema = z.object({ sessionId: z.string(), owner: processIdSchema, since: z.number() });
type Watch = z.infer<typeof watchSchema>;

export async function watchForExit(repository: Repository, { sessionId, owner }: Client): Promise<void> {
  if (!owner || !entryAt(statePath(repository, "leases"))) return;
  await withLock(repository, "claims", () => {
    const others = watches(repository)
      .read()
      .filter((watch) => watch.sessionId !== sessionId);
    watches(repository).write([...others, { sessionId, owner, since: Date.now() }]);
  });
  startInBackground(repository, "await-exit");
}

/** Returns once there is nothing left to watch, or at once if another process is watching. */
export async function endSessionsOnExit(repository: Repository): Promise<void> {
  await unlessHeld(repository, "exits", async () => {
    for (let all = watches(repository).read(); all.length > 0; all = watches(repository).read()) {
      await Bun.sleep(all.some(isRecent) ? QUICK_PAUSE_MS : SLOW_PAUSE_MS);
      for (const watch of watches(repository).read()) await lookAt(repository, watch);
    }
  });
}

async function lookAt(repository: Repository, watch: Watch): Promise<void> {
  const { sessionId, owner } = watch;
  const liveness = livenessOf(owner);
  if (liveness === "alive" && isRecent(watch)) return;
  const leases = liveLeases(repository).where(
    ({ currentSession, holders }) => currentSession === sessionId || holders.includes(sessionKey(sessionId)),
  );
  if (liveness === "alive" && leases.length > 0) return;

  const isResumed = (lease: Lease) =>
    lease.currentSession === sessionId &&
    lease.owner &&
    !sameProcess(lease.owner, owner) &&
    livenessOf(lease.owner) === "alive";
  if (liveness === "dead" && !leases.some(isResumed)) await endSession(repository, sessionId);
  await withLock(repository, "claims", () => {
    const all = watches(repository).read();
    watches(repository).write(all.filter((other) => !Bun.deepEquals(other, watch)));
  });
}

function isRecent({ since }: Watch): boolean {
  return Math.abs(Date.now() - since) < EXIT_MS;
}

function watches(state: HasState): ShortList<typeof watchSchema> {
  return new ShortList(statePath(state, "holders", "exits.json"), watchSchema);
}

// A client that changes sessions says goodbye before it says what comes next: the same conversation under a new id, or
// another one. So the goodbye only leaves a note, and the start that follows decides. Until then no lease is due.

import * as z from "zod/mini";
import { entryAt } from "../platform/files";
import { type Repository, startInBackground } from "../platform/git/repository";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { sameProcess } from "../platform/process";
import { ShortList } from "../platform/records";
import { type Client, processIdSchema } from "../state/lease";

/** The start follows within a tenth of a second, unless it is in another repository or was never sent. */
const PATIENCE_MS = 5000;
/** The note is kept this long, so that a start that a slow hook has delayed still gets its trees back. */
const KEEP_MS = 600_000;

const handoverSchema = z.object({
  sessionId: z.string(),
  owner: z.nullable(processIdSchema),
  leftAt: z.number(),
  /** "lapsed": no start came in time, and the session was ended. */
  state: z.enum(["sure", "open", "lapsed"]),
});
type Handover = z.infer<typeof handoverSchema>;

/** `isSure` if the conversation is known to go on, and so there is no start to wait for. */
export async function offerHandover(repository: Repository, client: Client, isSure: boolean): Promise<void> {
  if (!entryAt(statePath(repository, "leases"))) return;
  await withLock(repository, "claims", () => {
    handovers(repository).write([
      ...recent(repository),
      { ...client, leftAt: Date.now(), state: isSure ? "sure" : "open" },
    ]);
  });
  if (!isSure) startInBackground(repository, "await-start");
}

/** The session that this process has just left, if any. */
export async function takeHandover(state: HasState, { owner }: Client): Promise<Handover | undefined> {
  const isOwn = (handover: Handover) => sameProcess(handover.owner, owner);
  if (!handovers(state).read().some(isOwn)) return undefined;
  return withLock(state, "claims", () => {
    const all = recent(state);
    handovers(state).write(all.filter((handover) => !isOwn(handover)));
    return all.findLast(isOwn);
  });
}

/** Waits for the starts that are expected, and has `end` end each session for which none came. */
export async function awaitStarts(state: HasState, end: (sessionId: string) => Promise<void>): Promise<void> {
  const isOverdue = (one: Handover) => one.state === "open" && Math.abs(Date.now() - one.leftAt) >= PATIENCE_MS;
  while (recent(state).some((one) => one.state === "open")) {
    await Bun.sleep(200);
    if (!recent(state).some(isOverdue)) continue;
    // Under the lock, so that a start finds the session either untouched or wholly ended.
    await withLock(state, "claims", async () => {
      const all = recent(state);
      for (const handover of all.filter(isOverdue)) {
        await end(handover.sessionId);
        handover.state = "lapsed";
      }
      handovers(state).write(all);
    });
  }
}

function recent(state: HasState): Handover[] {
  return handovers(state)
    .read()
    .filter(({ leftAt }) => Date.now() < leftAt + KEEP_MS);
}

function handovers(state: HasState): ShortList<typeof handoverSchema> {
  return new ShortList(statePath(state, "holders", "handovers.json"), handoverSchema);
}

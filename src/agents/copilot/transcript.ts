// What Copilot's hooks leave out, and its file of events has: whose prompt is open, and the last message of a turn.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { SessionEvent } from "../../engine/sessions/agent";
import { fits, tailOf, textAt } from "../../engine/state/transcripts";

/** The file is written some moments after the hook has started. Copilot waits for a turn's end, but not for a notification. */
const PATIENCE_MS = { turnEnd: 300, notification: 3000 };

export async function completeEvent(event: SessionEvent, path: string, hookTime: string): Promise<SessionEvent> {
  const records = await recordsBefore(
    path,
    hookTime,
    PATIENCE_MS[event.kind === "waiting" ? "notification" : "turnEnd"],
  );
  if (event.kind === "waiting") {
    const request = records.findLast((record) => fits(record, { type: "permission.requested" }));
    return { ...event, agentId: request && textAt(request, "agentId") };
  }
  const said = records.findLast((record) => !record.agentId && /^(assistant|user)\.message$/.test(`${record.type}`));
  const message = said?.type === "assistant.message" ? textAt(said, "data.content") : undefined;
  return event.kind === "turn-end" ? { ...event, message } : event;
}

/** The file notes the start of each hook too, which shows how far it has been written. */
async function recordsBefore(path: string, hookTime: string, patienceMs: number) {
  for (const deadline = Date.now() + patienceMs; ; await Bun.sleep(10)) {
    const records = tailOf(path).entries.map(({ record }) => record);
    const own = records.findLastIndex((record) => fits(record, { "data.input.timestamp": hookTime }));
    if (own >= 0) return records.slice(0, own);
    if (!existsSync(dirname(path)) || Date.now() > deadline) return [];
  }
}

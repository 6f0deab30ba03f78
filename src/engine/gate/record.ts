import type { Ruling } from "../grants/decision";
import { recordEvent } from "../state/events";
import type { Hearing } from "./hearing";

export function recordRuling({ location, call, held }: Hearing, { decision, code, subject }: Ruling): void {
  if (!location) return;
  const detail = { kind: decision, code, subject: subject.slice(0, 200), agentId: call.agentId };
  recordEvent(location, { sessionId: call.sessionId, category: "gate", sliceRid: held[0]?.rid, detail });
}

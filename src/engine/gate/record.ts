import type { Decision } from "../grants/decision";
import { recordEvent } from "../state/events";
import type { GateContext } from "./request";

export function recordDecision({ location, call, leases }: GateContext, { kind, code, subject }: Decision): void {
  if (!location) return;
  const detail = { kind, code, subject: subject.slice(0, 200), agentId: call.agentId };
  recordEvent(location, { sessionId: call.sessionId, category: "gate", sliceRid: leases[0]?.rid, detail });
}

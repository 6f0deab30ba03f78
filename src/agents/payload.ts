import type { Caller, Payload } from "../engine/agent";

export function optionalText(payload: Payload, field: string): string | undefined {
  const value = payload[field];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function requiredText(payload: Payload, field: string): string {
  const value = optionalText(payload, field);
  if (value === undefined) throw new Error(`"${field}" must be a non-empty string`);
  return value;
}

/** A nested object, or an empty one. */
export function objectAt(payload: Payload, field: string): Payload {
  const value = payload[field];
  return typeof value === "object" && value !== null ? (value as Payload) : {};
}

/** The fields that every supported client spells the same way. */
export function readCaller(payload: Payload): Caller {
  return {
    sessionId: optionalText(payload, "session_id") ?? "manual",
    agentId: optionalText(payload, "agent_id"),
    cwd: optionalText(payload, "cwd") ?? process.cwd(),
  };
}

// Who did something, as the log names them.

export const PERSON = "person";
/** Who acts when nobody has asked, as in a sweep. */
export const UNASKED = "treeward";

export function agentActor({ sessionId, agentId }: { sessionId: string; agentId?: string }): string {
  return `agent ${sessionId}${agentId ? `/${agentId}` : ""}`;
}

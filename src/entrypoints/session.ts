// The hook for a session's events. One comes after every tool call, so it loads the rest only if an agent was waiting.

import { isAnsweredElsewhere } from "../agents/registry";
import { locate, locateOutermost } from "../engine/platform/git/locate";
import { peekRecord } from "../engine/platform/peek";
import type { Caller } from "../engine/sessions/agent";
import { holderKey, sessionKey, turnFile } from "../engine/state/holders";
import { readHookFlags, readPayload } from "./io";

export default async function sessionHook(args: string[]): Promise<number> {
  const { agent, project } = readHookFlags(args);
  const payload = await readPayload();
  if (await isAnsweredElsewhere(agent, payload, process.env)) return 0;
  const event = agent.readSessionEvent(payload);
  const dir = project ?? event.cwd;
  if (event.kind !== "went-on" || (await mayBeWaiting(event, dir)))
    await (await import("./session-events")).handleEvent(agent, payload, event, dir);
  return 0;
}

async function mayBeWaiting(caller: Caller, dir: string): Promise<boolean> {
  // In a submodule, the record may be in either repository.
  for (const location of [await locate(dir), await locateOutermost(dir)]) {
    for (const key of [holderKey(caller), sessionKey(caller.sessionId)])
      if (location && (await peekRecord(turnFile(location, key)))?.status === "waiting") return true;
  }
  return false;
}

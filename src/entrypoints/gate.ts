import { AGENTS, isAnsweredElsewhere } from "../agents/registry";
import { enforce } from "../engine/gate/gate";
import type { OwnCommandReader } from "../engine/gate/request";
import { reasonOf } from "../engine/grants/decision";
import { answer, PayloadTooLarge, readHookFlags, readPayload } from "./io";

/** Prints an objection, news, or nothing. It never answers "allow", which would skip the person's own prompt. */
export default async function gate(args: string[], readOwnCommands: OwnCommandReader): Promise<number> {
  const { agent } = readHookFlags(args);
  const { env } = process;
  try {
    const payload = await readPayload();
    if (await isAnsweredElsewhere(agent, payload, env)) return 0;
    const mode = env.TREEWARD_PROBE ? "probe" : "enforce";
    const { decision, news } = await enforce({
      call: agent.readToolCall(payload),
      payload,
      agent,
      agents: AGENTS,
      readOwnCommands,
      env,
      mode,
    });
    if (decision) await answer(agent.formatObjection({ decision: decision.kind, reason: reasonOf(decision) }, payload));
    else if (news.length > 0) await answer(agent.formatContext(news.join("\n\n"), payload));
  } catch (error) {
    if (!(error instanceof PayloadTooLarge)) throw error;
    const why = "This call is over 32 MB, too large to check. Split it into smaller calls.";
    await answer(agent.formatObjection({ decision: "deny", reason: reasonOf({ code: "TOO_LARGE", why }) }, {}));
  }
  return 0;
}

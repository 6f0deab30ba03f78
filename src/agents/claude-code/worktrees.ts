import type { CheckoutOptions } from "../../engine/lifecycle/start";
import { MOST_SETTINGS_BYTES, peekRecord } from "../../engine/platform/peek";
import type { NativeWorktrees, Payload } from "../../engine/sessions/agent";
import { objectAt, optionalText, readCaller, requiredText } from "../payload";
import { fileOfSubAgent, taskIn, taskText } from "./payloads";

export const nativeWorktrees: NativeWorktrees = {
  readCreateRequest(payload) {
    const name = requiredText(payload, "name");
    const caller = { ...readCaller(payload), cwd: requiredText(payload, "cwd"), name };
    const agentId = /^agent-([\w-]+)$/.exec(name)?.[1];
    if (agentId || name.startsWith("wf_")) return { ...caller, agentId, for: "sub-agent" };
    // `claude -w` asks before any prompt exists.
    return { ...caller, agentId: undefined, for: optionalText(payload, "prompt_id") ? "session" : "person" };
  },

  async checkoutOptions(request, mainCheckout) {
    const { settingsFor } = await import("./settings");
    const files = await settingsFor([mainCheckout ?? request.cwd]);
    const options: CheckoutOptions = {};
    for (const { settings } of files.reverse()) {
      const { baseRef, sparsePaths, symlinkDirectories } = objectAt(settings, "worktree");
      if (baseRef === "fresh" || baseRef === "head") options.base = baseRef;
      options.sparsePaths = withTexts(options.sparsePaths, sparsePaths);
      options.symlinks = withTexts(options.symlinks, symlinkDirectories);
    }
    // All that `claude -w '#12'` tells a hook is the name.
    if (request.for === "person") options.pullRequest = /^pr-(\d+)$/.exec(request.name)?.[1];
    return options;
  },

  async launchText(payload) {
    const input = objectAt(payload, "tool_input");
    return input.isolation === "worktree" ? taskText(input) : (await taskOf(payload)).description;
  },

  taskOf,
};

/** The client files this under the sub-agent's own id, so parallel calls cannot be mixed up. */
async function taskOf(payload: Payload) {
  const file = fileOfSubAgent(payload, "meta.json");
  return taskIn((file && (await peekRecord(file, MOST_SETTINGS_BYTES))) || {});
}

/** Lists from several settings files add up. */
function withTexts(earlier: string[] = [], value: unknown): string[] {
  const added = Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
  return [...new Set([...earlier, ...added])];
}

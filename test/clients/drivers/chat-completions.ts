import { textIn } from "./model";

/** OpenAI's chat completions, as `serveModel` needs them. */
export const chatCompletionsApi = {
  // A request without tools is a side query, such as for a title.
  isTurn: (path, { tools }) => path.endsWith("/chat/completions") && tools?.length > 0,

  read: ({ messages }) => ({
    prompts: messages.filter(({ role }) => role === "user"),
    results: new Map(messages.map(({ tool_call_id, content }) => [tool_call_id, textIn(content)])),
  }),

  events(calls, { model }) {
    const tool_calls = calls.map(({ id, tool: name, input }, index) =>
      typeof input === "string"
        ? { index, id, type: "custom", custom: { name, input } }
        : { index, id, type: "function", function: { name, arguments: JSON.stringify(input) } },
    );
    const chunk = (delta, finish_reason) => ({
      id: "chat",
      object: "chat.completion.chunk",
      created: 1,
      model,
      choices: [{ index: 0, delta: { role: "assistant", ...delta }, finish_reason }],
      usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    });
    return calls.length > 0
      ? [chunk({ tool_calls }, null), chunk({}, "tool_calls")]
      : [chunk({ content: "Done." }, null), chunk({}, "stop")];
  },
};

/** The text of an `apply_patch` call. */
export const patchOf = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch", ""].join("\n");

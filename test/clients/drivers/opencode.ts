import { join } from "node:path";
import { chatCompletionsApi, patchOf } from "./chat-completions";
import { DUMMY_KEY, optionsOptional, PACKAGES, runClient } from "./client";
import { serveModel } from "./model";
import { inTerminal } from "./terminal";

const OPENCODE = join(PACKAGES, `opencode-${process.platform}-${process.arch}/bin/opencode`);

function envFor(model, name, config, cwd) {
  const options = { baseURL: `${model.url}/v1`, apiKey: DUMMY_KEY };
  return {
    PWD: cwd,
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    // It tries to install its plugin package, which our plugin does without.
    npm_config_offline: "true",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: `scripted/${name}`,
      enabled_providers: ["scripted"],
      provider: { scripted: { npm: "@ai-sdk/openai-compatible", options, models: { [name]: {} } } },
      ...config,
    }),
  };
}

/** Runs `opencode run` with `story` as its model. The model's name picks the edit tools: "gpt-5" has only `patch`. */
export const opencode = optionsOptional(async (box, { args = [], model: name = "scripted", config = {} }, story) => {
  using model = serveModel(chatCompletionsApi);
  const main = model.converse();
  const argv = [OPENCODE, "run", "--title", "Test", ...args, main.tag];
  return await runClient(box, { argv, env: envFor(model, name, config, box.repo) }, () => play(model, main, story));
});

/** Runs the interactive client, set to ask before a command or an edit. */
export const opencodeInTerminal = optionsOptional(async (box, { cwd = box.repo }, visit) => {
  using model = serveModel(chatCompletionsApi);
  const env = envFor(model, "scripted", { permission: { bash: "ask", edit: "ask" } }, cwd);
  const client = { argv: [OPENCODE, cwd], env, cwd, ready: "Ask anything" };
  return await inTerminal(box, { ...client, model, play: (...turn) => play(model, ...turn) }, visit);
});

/** Plays `story` in one conversation, the main agent's or a sub-agent's, and gives it that agent's tools. */
function play(model, conversation, story) {
  const agent = {
    context: () => conversation.context,
    call: (tool, input) => conversation.call(tool, input),

    shell: async (command, workdir) =>
      (await conversation.call("bash", { command, workdir, description: "Run it" })).trim(),

    write: (filePath, content) => conversation.call("write", { filePath, content }),
    edit: (filePath, oldString, newString) => conversation.call("edit", { filePath, oldString, newString }),
    patch: (...lines) => conversation.call("apply_patch", { patchText: patchOf(...lines) }),

    /** Runs a sub-agent that plays `childStory`. `inputFor` makes the call from the task. */
    async delegate(childStory, inputFor = (prompt) => ({ description: "Work", prompt, subagent_type: "general" })) {
      const child = model.converse();
      const ended = conversation.call("task", await inputFor(child.tag));
      const [outcome] = await Promise.all([play(model, child, childStory), ended]);
      return outcome;
    },
  };
  return conversation.play(() => story(agent));
}

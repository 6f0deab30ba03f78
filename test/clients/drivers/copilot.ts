import { join } from "node:path";
import { chatCompletionsApi, patchOf } from "./chat-completions";
import { DUMMY_KEY, optionsOptional, PACKAGES, runClient } from "./client";
import { serveModel } from "./model";
import { inTerminal } from "./terminal";

const COPILOT = join(PACKAGES, `@github/copilot-${process.platform}-${process.arch}/copilot`);
/** Copilot unpacks itself into its cache, which takes longer than a test. */
const CACHE = join(PACKAGES, ".cache");

const envFor = (model, name) => ({
  XDG_CACHE_HOME: CACHE,
  COPILOT_OFFLINE: "true",
  COPILOT_PROVIDER_BASE_URL: `${model.url}/v1`,
  COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
  COPILOT_MODEL: name,
});

/**
 * Runs `copilot -p` with `story` as its model, by default with the flag that `hooks install` advises.
 * The model's name picks the edit tools: "gpt-5.4" has only `patch`.
 */
export const copilot = optionsOptional(async (box, options, story) => {
  const { args = ["--add-dir", box.trees], model: name = "claude-sonnet-4.5", cwd } = options;
  using model = serveModel(chatCompletionsApi);
  const main = model.converse();
  const argv = [COPILOT, "-p", main.tag, "--allow-all-tools", ...args];
  return await runClient(box, { argv, env: envFor(model, name), cwd }, () => play(model, main, story));
});

/** Runs the interactive client, which asks before a command or an edit. */
export const copilotInTerminal = optionsOptional(async (box, { cwd = box.repo }, visit) => {
  using model = serveModel(chatCompletionsApi);
  box.write(join(box.home, ".copilot/config.json"), { trustedFolders: [box.repo, cwd] });
  const client = {
    argv: [COPILOT, "--no-auto-update"],
    env: envFor(model, "claude-sonnet-4.5"),
    cwd,
    ready: "commands",
  };
  return await inTerminal(box, { ...client, model, play: (...turn) => play(model, ...turn) }, visit);
});

/** Plays `story` in one conversation, the main agent's or a sub-agent's, and gives it that agent's tools. */
function play(model, conversation, story) {
  const task = (prompt) => ({
    name: "worker",
    description: "Work",
    prompt,
    agent_type: "general-purpose",
    mode: "sync",
  });
  const agent = {
    context: () => conversation.context,
    call: (tool, input) => conversation.call(tool, input),

    async shell(command) {
      const answer = await conversation.call("bash", { command, description: "Run it", initial_wait: 120 });
      return answer.replace(/<[^<]*exit code \d+>\s*$/, "").trim();
    },

    write: (path, file_text) => conversation.call("create", { path, file_text }),
    edit: (path, old_str, new_str) => conversation.call("edit", { path, old_str, new_str }),
    patch: (...lines) => conversation.call("apply_patch", patchOf(...lines)),

    /** Runs a sub-agent that plays `childStory`. `inputFor` makes the call from the task. */
    async delegate(childStory, inputFor = task) {
      const child = model.converse();
      const ended = conversation.call("task", await inputFor(child.tag));
      const [outcome] = await Promise.all([play(model, child, childStory), ended]);
      return outcome;
    },
  };
  return conversation.play(() => story(agent));
}

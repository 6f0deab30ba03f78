import { join } from "node:path";
import { DUMMY_KEY, NODE, optionsOptional, PACKAGES, runClient } from "./client";
import { serveModel, textIn } from "./model";
import { inTerminal } from "./terminal";

const GEMINI = [NODE, join(PACKAGES, "@google/gemini-cli/bundle/gemini.js")];

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  experimental: { worktrees: true },
  model: { disableLoopDetection: true },
};

/** The state of someone who has signed in to Gemini CLI and trusted the repository. Comes before `hooks install`. */
export function setUpGemini(box) {
  box.write(join(box.home, ".gemini/settings.json"), SETTINGS);
  box.write(join(box.home, ".gemini/trustedFolders.json"), { [box.repo]: "TRUST_FOLDER" });
}

const envFor = (model) => ({ GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: model.url });

/** Runs `gemini -p` with `story` as its model. */
export const gemini = optionsOptional(async (box, { args = [], approval = "yolo" }, story) => {
  using model = serveModel(generateContentApi);
  const main = model.converse();
  const client = {
    argv: [...GEMINI, "--model", "gemini-2.5-pro", "--approval-mode", approval, ...args, "-p", main.tag],
    env: envFor(model),
  };
  return await runClient(box, client, () => play(model, main, story));
});

/** Runs the interactive client, which asks before a command or an edit. */
export const geminiInTerminal = optionsOptional(async (box, { cwd = box.repo }, visit) => {
  using model = serveModel(generateContentApi);
  box.write(join(box.home, ".gemini/trustedFolders.json"), { [box.repo]: "TRUST_FOLDER", [cwd]: "TRUST_FOLDER" });
  const client = {
    argv: [...GEMINI, "--model", "gemini-2.5-pro"],
    env: envFor(model),
    cwd,
    ready: "Type your message",
  };
  return await inTerminal(box, { ...client, model, play: (...turn) => play(model, ...turn) }, visit);
});

/** Plays `story` in one conversation, the main agent's or a sub-agent's, and gives it that agent's tools. */
function play(model, conversation, story) {
  const agent = {
    // Gemini escapes the angle brackets in what a hook adds.
    context: () => conversation.context.replaceAll("&lt;", "<").replaceAll("&gt;", ">"),

    async shell(command, dir_path) {
      const answer = await conversation.call("run_shell_command", { command, dir_path });
      return (/Output: (.*?)\n(?:Exit Code|Process Group PGID): /s.exec(answer)?.[1] ?? answer).trim();
    },

    call: (tool, input) => conversation.call(tool, input),
    write: (file_path, content) => conversation.call("write_file", { file_path, content }),

    /** Runs a sub-agent that plays `childStory`. `inputFor` makes the call from the task. */
    async delegate(childStory, inputFor = (prompt) => ({ agent_name: "generalist", prompt })) {
      const child = model.converse();
      const ended = conversation.call("invoke_agent", await inputFor(child.tag));
      const [outcome] = await Promise.all([play(model, child, childStory), ended]);
      return outcome;
    },
  };
  return conversation.play(() => story(agent));
}

const candidate = (parts) => ({
  candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
  usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
});

const generateContentApi = {
  isTurn: (path) => path.endsWith(":streamGenerateContent"),

  aside: (path) => Response.json(path.endsWith(":countTokens") ? { totalTokens: 1 } : candidate([{ text: "{}" }])),

  read({ contents }) {
    const parts = contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts);
    const responses = parts.flatMap((part) => part.functionResponse ?? []);
    return {
      prompts: parts.map(({ text }) => text),
      results: new Map(responses.map(({ id, response }) => [id, textIn(response)])),
    };
  },

  events(calls) {
    const parts = calls.map(({ id, tool, input }) => ({ functionCall: { id, name: tool, args: input } }));
    return [candidate(parts.length > 0 ? parts : [{ text: "Done." }])];
  },
};

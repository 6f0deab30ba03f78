import { join } from "node:path";
import { DUMMY_KEY, optionsOptional, PACKAGES, runClient } from "./client";
import { eventStream, serveModel } from "./model";
import { inTerminal } from "./terminal";

const EXECUTABLE = join(PACKAGES, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);

// The client refuses to bypass permissions as root, so approve the tools by name. Writes get no blanket approval:
// they pass only in the folders that the client counts as its own.
const PERMISSIONS = [
  "--permission-mode",
  "acceptEdits",
  "--allowedTools",
  "Bash,Skill,Workflow,EnterWorktree,ExitWorktree",
];

const envFor = (model) => ({
  ANTHROPIC_API_KEY: DUMMY_KEY,
  ANTHROPIC_BASE_URL: model.url,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
});

const withPrompt = (client, prompt) => [...client, prompt];

/** Runs `claude -p` with `story` as its model. `launch` makes the command line from the client's and the prompt. */
export const claude = optionsOptional(
  async (box, { args = [], launch = withPrompt, permissions = PERMISSIONS }, story) => {
    using model = serveModel(messagesApi);
    const main = model.converse();
    const client = {
      argv: launch([EXECUTABLE, ...args, ...permissions, "-p"], main.tag),
      env: envFor(model),
    };
    return await runClient(box, client, (crash) => play({ model, crash }, main, story));
  },
);

/** Runs the interactive client, for the commands and the prompts that `-p` lacks. */
export const claudeInTerminal = optionsOptional(async (box, options, visit) => {
  const { permissions = PERMISSIONS, cwd = box.repo, env } = options;
  using model = serveModel(messagesApi);
  box.write(join(box.home, ".claude.json"), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [DUMMY_KEY], rejected: [] },
    projects: { [box.repo]: { hasTrustDialogAccepted: true }, [cwd]: { hasTrustDialogAccepted: true } },
  });
  const client = { argv: [EXECUTABLE, ...permissions], env: { ...envFor(model), ...env }, cwd, ready: "❯" };
  return await inTerminal(box, { ...client, model, play: (...turn) => play({ model }, ...turn) }, visit);
});

/** Plays `story` in one conversation, the main agent's or a sub-agent's, and gives it that agent's tools. */
function play(session, conversation, story) {
  const call = (tool, input) => conversation.call(tool, input);

  /**
   * Starts a sub-agent that plays `childStory`. `how` is added to a plain foreground Agent call; as a function,
   * it is given the task and returns the whole call.
   */
  async function delegate(how, childStory) {
    const child = session.model.converse();
    const plain = {
      description: "A task",
      prompt: child.tag,
      subagent_type: "general-purpose",
      run_in_background: false,
    };
    const input = typeof how === "function" ? await how(child.tag) : { ...plain, ...how };
    const [outcome, id] = await Promise.all([play(session, child, childStory), call("Agent", input).then(agentIdIn)]);
    return { id, name: input.name, outcome, conversation: child };
  }

  /** Sends a message to a sub-agent that has stopped, which then plays `childStory`. */
  async function resume({ id, to = id, conversation: child }, childStory) {
    const sent = call("SendMessage", { to, summary: "More work", message: "There is more to do." }).then((answer) => {
      if (!answer.includes('"success":true')) throw new Error(`The sub-agent was not resumed: ${answer}`);
    });
    const [outcome] = await Promise.all([play(session, child, childStory), sent]);
    return outcome;
  }

  /** Runs a workflow of one isolated agent, which plays `childStory`. */
  async function workflow(childStory) {
    const child = session.model.converse();
    const script = `export const meta = { name: "one", description: "One agent" }
      await agent(${JSON.stringify(child.tag)}, { isolation: "worktree" })`;
    const [outcome] = await Promise.all([play(session, child, childStory), call("Workflow", { script })]);
    return outcome;
  }

  const agent = {
    call,
    workflow,
    delegate,
    resume,
    crash: session.crash,
    context: () => conversation.context,
    shell: (command) => call("Bash", { command }),
    write: (file_path, content) => call("Write", { file_path, content }),
  };
  return conversation.play(() => story(agent));
}

function agentIdIn(answer) {
  const id = /agentId: (\w+)/.exec(answer)?.[1];
  if (!id) throw new Error(`The sub-agent did not start: ${answer}`);
  return id;
}

const messagesApi = {
  // Requests without tools are the client's own errands, such as naming the session.
  isTurn: (path, body) => path === "/v1/messages" && body.tools?.length > 0,

  aside(path, body) {
    if (path.endsWith("/count_tokens")) return Response.json({ input_tokens: 1 });
    if (path === "/v1/messages") return eventStream(this.events([], body));
  },

  read({ messages }) {
    const blocks = messages.filter(({ role }) => role === "user").flatMap(({ content }) => content);
    const results = blocks.filter(({ type }) => type === "tool_result");
    return {
      prompts: blocks.filter(({ type }) => type !== "tool_result"),
      results: new Map(results.map(({ tool_use_id, content }) => [tool_use_id, resultText(content)])),
    };
  },

  events(calls, { model }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const blocks = calls.map(({ id, tool, input }) => [
      { type: "tool_use", id, name: tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]);
    if (calls.length === 0)
      blocks.push([
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ]);
    const message = { id: `msg_${crypto.randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
    return [
      { type: "message_start", message },
      ...blocks.flatMap(([content_block, delta], index) => [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** The tool's own output, without the notes that the client appends to it. */
function resultText(content) {
  const text = typeof content === "string" ? content : content.map((block) => block.text).join("\n");
  return text.replace(/<system-reminder>.*?<\/system-reminder>/gs, "").trim();
}

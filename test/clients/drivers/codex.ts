import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { clientEnv, DUMMY_KEY, NODE, optionsOptional, PACKAGES, runClient } from "./client";
import { serveModel, textIn } from "./model";
import { inTerminal } from "./terminal";

const CODEX = [NODE, join(PACKAGES, "@openai/codex/bin/codex.js")];

// Given as flags, which leaves the sandbox's config.toml to the test and to treeward.
const settings = (modelUrl) =>
  [
    'model="gpt-5.5"',
    'model_provider="scripted"',
    `model_providers.scripted={name="scripted",base_url="${modelUrl}/v1",env_key="SCRIPTED_KEY",wire_api="responses"}`,
    "check_for_update_on_startup=false",
    // The interactive client would start by offering a newer model.
    'notice.model_migrations={"gpt-5.5"="gpt-6-sol"}',
    "analytics.enabled=false",
    "feedback.enabled=false",
    "features.plugins=false",
    "features.apps=false",
    // Sandboxes live in the temporary folder, which Codex would otherwise leave writable.
    "sandbox_workspace_write={exclude_slash_tmp=true,exclude_tmpdir_env_var=true}",
  ].flatMap((setting) => ["-c", setting]);

/** Runs `codex exec` with `story` as its model. */
export const codex = optionsOptional(async (box, { args = [], sandbox = "danger-full-access" }, story) => {
  using model = serveModel(responsesApi);
  const main = model.converse();
  const argv = [...CODEX, "exec", ...settings(model.url), "--sandbox", sandbox, ...args, main.tag];

  return await runClient(box, { argv, env: { SCRIPTED_KEY: DUMMY_KEY } }, () => play(model, main, story));
});

/** Runs the interactive client, which asks before a command that wants to leave the sandbox. */
export const codexInTerminal = optionsOptional(async (box, { args = [], cwd = box.repo }, visit) => {
  using model = serveModel(responsesApi);
  const trust = `\n[projects.${JSON.stringify(box.repo)}]\ntrust_level = "trusted"\n`;
  appendFileSync(join(box.home, ".codex/config.toml"), trust);
  const argv = [...CODEX, ...settings(model.url), "--sandbox", "workspace-write", "-a", "on-request", ...args];
  const client = { argv, env: { SCRIPTED_KEY: DUMMY_KEY }, cwd, ready: "OpenAI Codex" };
  return await inTerminal(box, { ...client, model, play: (...turn) => play(model, ...turn) }, visit);
});

/** Plays `story` in one conversation, the main agent's or a sub-agent's, and gives it that agent's tools. */
function play(model, conversation, story) {
  const agent = {
    context: () => conversation.context,
    call: (tool, input) => conversation.call(tool, input),

    async shell(cmd, workdir) {
      // Codex answers with what there is so far once the yield time is up.
      const answer = await conversation.call("exec_command", { cmd, workdir, login: false, yield_time_ms: 30_000 });
      return answer.replace(/^.*?\nOutput:\n/s, "").trim();
    },

    write(path, content) {
      const lines = content.trimEnd().replace(/^/gm, "+");
      return conversation.call("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\n`);
    },

    /** Starts a sub-agent that plays `childStory`, and waits for it to stop. `inputFor` makes the call from the task. */
    async delegate(childStory, inputFor = (message) => ({ message })) {
      const child = model.converse();
      const started = conversation.call("multi_agent_v1.spawn_agent", await inputFor(child.tag)).then(JSON.parse);
      const [outcome, { agent_id }] = await Promise.all([play(model, child, childStory), started]);
      await conversation.call("multi_agent_v1.wait_agent", { targets: [agent_id] });
      return outcome;
    },
  };
  return conversation.play(() => story(agent));
}

/** What a person does in Codex's `/hooks` screen. The keys and hashes are the ones Codex itself reports. */
export async function trustHooks(box) {
  const entries = (await listHooks(box)).map(
    ({ key, currentHash }) => `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`,
  );
  appendFileSync(join(box.home, ".codex/config.toml"), entries.join(""));
}

async function listHooks(box) {
  using model = serveModel(responsesApi);
  await using server = Bun.spawn([...CODEX, "app-server", ...settings(model.url)], {
    cwd: box.repo,
    env: clientEnv(box, { SCRIPTED_KEY: DUMMY_KEY }),
    stdio: ["pipe", "pipe", "ignore"],
  });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);

  send({ id: "hello", method: "initialize", params: { clientInfo: { name: "treeward-tests", version: "0" } } });
  for await (const line of createInterface({ input: Readable.fromWeb(server.stdout) })) {
    const { id, result } = JSON.parse(line);
    if (id === "hooks") return result.data[0].hooks;
    if (id === "hello") {
      send({ method: "initialized" });
      send({ id: "hooks", method: "hooks/list", params: { cwds: [box.repo] } });
    }
  }
  throw new Error("Codex's app server ended without listing its hooks");
}

const responsesApi = {
  // A request for an answer in a given format is a side query, such as for a title.
  isTurn: (path, { text }) => path === "/v1/responses" && !text?.format,

  read({ input }) {
    const outputs = input.filter(({ type }) => type?.endsWith("_output"));
    return {
      prompts: input.filter(({ role }) => role === "user"),
      results: new Map(outputs.map(({ call_id, output }) => [call_id, textIn(output)])),
    };
  },

  events(calls) {
    const response = { id: `resp_${crypto.randomUUID()}` };
    const items = calls.map(({ id, tool, input }) => {
      const [name, namespace] = tool.split(".").reverse();
      return typeof input === "string"
        ? { type: "custom_tool_call", call_id: id, name, input }
        : { type: "function_call", call_id: id, name, namespace, arguments: JSON.stringify(input) };
    });
    if (calls.length === 0) {
      items.push({ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] });
    }
    return [
      { type: "response.created", response },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response },
    ];
  },
};

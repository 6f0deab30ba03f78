// Each client's own payloads, sent to the command that was installed for it.

import { describe, expect, test } from "bun:test";
import { sandbox } from "../../support/sandbox";
import { callHook, grantOneAdd, LOCAL, RAW_ADD, settingsIn, userFile } from "../wiring/support";

const reason = expect.stringMatching(/^\[treeward:/);
const SELF_GRANT = "treeward worktree auth grant --operation git-worktree --reason mine";

const CLIENTS = [
  {
    id: "codex",
    file: ".codex/hooks.json",
    event: "PreToolUse",
    shell: "Bash",
    denial: {
      hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason },
    },
  },
  {
    id: "gemini",
    file: ".gemini/settings.json",
    event: "BeforeTool",
    shell: "run_shell_command",
    denial: { decision: "deny", reason },
  },
];

function wired({ id, file, event, shell }) {
  const box = sandbox();
  box.data(["hooks", "install", "--agent", id]);
  const send = (name, payload, options = {}) => callHook(box, userFile(box, file), name, payload, options);
  const run = (command) => send(event, { tool_name: shell, tool_input: { command } });
  return { box, send, run };
}

describe.each(CLIENTS)("$id", (client) => {
  test("a raw add is denied in exactly the form it obeys, and runs once with a grant", () => {
    const { box, run } = wired(client);
    expect(run(RAW_ADD).json).toEqual(client.denial);
    grantOneAdd(box);
    expect(run(RAW_ADD).stdout).toBe("");
    expect(run(RAW_ADD).json).toEqual(client.denial);
  });

  test("a harmless command is untouched, and what would be an ask is a deny", () => {
    const { run } = wired(client);
    expect(run("git status")).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
    expect(run(SELF_GRANT).json).toEqual(client.denial);
  });

  test("the contract reaches a session in a repository, and nothing is said outside one", () => {
    const { box, send } = wired(client);
    expect(send("SessionStart", { source: "startup" }).json.hookSpecificOutput).toEqual({
      hookEventName: "SessionStart",
      additionalContext: expect.stringContaining("treeward spawn"),
    });
    expect(send("SessionStart", { cwd: box.home }, { cwd: box.home })).toMatchObject({ stdout: "", exitCode: 0 });
  });
});

test("a Gemini sub-agent gets the contract after its task", () => {
  const { box } = wired(CLIENTS[1]);
  const { command } = settingsIn(box, userFile(box, CLIENTS[1].file)).hooks.BeforeTool[1].hooks[0];
  const tool_input = { agent_name: "generalist", prompt: "Do the task." };
  const stdin = {
    session_id: "s1",
    cwd: box.repo,
    hook_event_name: "BeforeTool",
    tool_name: "invoke_agent",
    tool_input,
  };
  expect(box.exec(["sh", "-c", command], { stdin }).json.hookSpecificOutput.tool_input).toEqual({
    agent_name: "generalist",
    prompt: expect.stringMatching(/^Do the task\.\n\n.*treeward spawn/s),
  });
});

test("a skill's inline shell is judged as a shell call, and is denied where a call would be put to the person", () => {
  const box = sandbox();
  box.data(["hooks", "install"]);
  const hookEventName = "PreSkillShellCommand";
  const run = (command) => callHook(box, LOCAL, hookEventName, { tool_name: "Bash", tool_input: { command } });

  expect(run("git status")).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
  for (const command of [RAW_ADD, SELF_GRANT]) {
    expect(run(command).json).toEqual({
      hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason },
    });
  }
});

describe("called through Claude Code's settings", () => {
  const cursor = { cursor_version: "2.4", conversation_id: "c1", session_id: undefined };
  const copilot = { timestamp: 1_800_000_000_000, sessionId: "c1", session_id: undefined, hook_event_name: undefined };
  const cursorDenial = { permission: "deny", agent_message: reason };
  const copilotDenial = { permissionDecision: "deny", permissionDecisionReason: reason };

  function sender() {
    const box = sandbox();
    box.data(["hooks", "install"]);
    return (payload, event = "PreToolUse") => callHook(box, LOCAL, event, payload);
  }

  test.each([
    ["Cursor's preToolUse", (command) => ({ ...cursor, tool_name: "Shell", tool_input: { command } }), cursorDenial],
    ["Cursor's beforeShellExecution", (command) => ({ ...cursor, command }), cursorDenial],
    [
      "Copilot's own",
      (command) => ({ ...copilot, toolName: "bash", toolArgs: JSON.stringify({ command }) }),
      copilotDenial,
    ],
    [
      "Copilot's snake case",
      (command) => ({ timestamp: "now", tool_name: "Bash", tool_input: { command } }),
      copilotDenial,
    ],
  ])("%s payload", (_, payloadFor, denial) => {
    const send = sender();
    expect(send(payloadFor("git status"))).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
    expect(send(payloadFor(RAW_ADD)).json).toMatchObject(denial);
  });

  test("odd payloads pass in silence", () => {
    const send = sender();
    const answers = [
      send({ ...cursor, tool_input: { path: "a.txt" } }),
      send({ ...copilot, toolName: "edit", toolArgs: "{not json" }),
      send({ ...copilot, reason: "complete" }, "SessionEnd"),
      send({ ...cursor, hook_event_name: "subagentStop" }, "SubagentStop"),
    ];
    for (const answer of answers) expect(answer).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
  });
});

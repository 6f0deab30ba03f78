import { describe, expect, test } from "bun:test";
import { claudeCode } from "../../../src/agents/claude-code";
import { codex } from "../../../src/agents/codex";
import { trustHash } from "../../../src/agents/codex/trust";
import { copilot } from "../../../src/agents/copilot";
import { gemini } from "../../../src/agents/gemini";
import { opencode } from "../../../src/agents/opencode";

const call = (tool_name, tool_input) => ({ session_id: "s1", cwd: "/app", tool_name, tool_input });
const pathsOf = ({ action }) => action.edits.map(({ path }) => path);

describe("Codex", () => {
  test("every path in a patch is an edit, and a context line is not", () => {
    const patch = [
      "*** Begin Patch",
      "  *** Add File: /elsewhere/new file.txt",
      "+*** Add File: only-text",
      "*** Update File: a.txt",
      "*** Move to: ../moved.txt",
      "@@",
      " *** Delete File: only-context",
      "*** Delete File: sub/b.txt",
      "*** End Patch",
    ].join("\r\n");
    expect(pathsOf(codex.readToolCall(call("apply_patch", { command: patch })))).toEqual([
      "/elsewhere/new file.txt",
      "/app/a.txt",
      "/moved.txt",
      "/app/sub/b.txt",
    ]);
  });

  test.each([
    [
      { CODEX_SESSION_ID: "s", CODEX_THREAD_ID: "s" },
      { sessionId: "s", agentId: undefined },
    ],
    [
      { CODEX_SESSION_ID: "s", CODEX_THREAD_ID: "a" },
      { sessionId: "s", agentId: "a" },
    ],
    [{ CODEX_THREAD_ID: "t" }, { sessionId: "t", agentId: undefined }],
    [{ CODEX_HOME: "/home/dev/.codex" }, undefined],
  ])("recognises %j", (env, expected) => expect(codex.recognise(env)).toEqual(expected));

  test("the trust hash is the one that Codex 0.177.3 reports", () => {
    const fields = { command: `'/a é/t' gate "x"`, timeout: 600 };
    expect(trustHash({ event: "PreToolUse", matcher: "Bash|apply_patch", fields })).toBe(
      "sha256:c858d84a7c246655030e3ad68f6f31fa4964bab08222071cd7bf8e5f389ff597",
    );
  });

  test("the sandbox advice names both folders", async () => {
    expect((await codex.sandbox()).advice({}, { commonDir: "/my app/.git", root: "/trees" })).toEndWith(
      "codex --add-dir '/my app/.git' --add-dir /trees",
    );
  });
});

describe("Gemini", () => {
  test("a command runs in its dir_path", () => {
    expect(gemini.readToolCall(call("run_shell_command", { command: "pwd", dir_path: "sub" })).cwd).toBe("/app/sub");
  });

  test("a replacement is applied as the tool would", () => {
    const input = { file_path: "a.txt", old_string: "a", new_string: "$&b", allow_multiple: true };
    const [edit] = gemini.readToolCall(call("replace", input)).action.edits;
    expect([edit.path, edit.apply("a a")]).toEqual(["/app/a.txt", "$&b $&b"]);
  });
});

test("Cursor's calls are read in their own working directory, under either name for a path", () => {
  const cursor = { cursor_version: "2", conversation_id: "c1", workspace_roots: ["/app"] };
  const shell = { ...cursor, tool_name: "Shell", tool_input: { command: "ls", working_directory: "/app/sub" } };
  expect(claudeCode.readToolCall(shell)).toMatchObject({ sessionId: "c1", cwd: "/app/sub", action: { command: "ls" } });
  for (const tool_input of [{ path: "a" }, { file_path: "a" }]) {
    expect(pathsOf(claudeCode.readToolCall({ ...cursor, tool_name: "Write", tool_input }))).toEqual(["/app/a"]);
  }
});

const PATCH = "*** Begin Patch\n*** Add File: p.txt\n+x\n*** End Patch\n";

describe("Copilot", () => {
  const main = { sessionId: "s1", timestamp: 1798213216541, cwd: "/app" };
  const child = { ...main, agentId: "a1", parentAgentId: "s1" };

  test.each([
    { toolName: "apply_patch", toolArgs: PATCH },
    { tool_name: "Edit", tool_input: PATCH },
    { toolName: "create", toolArgs: { path: "p.txt", file_text: "x" } },
    { tool_name: "Edit", tool_input: { path: "/app/p.txt", old_str: "a", new_str: "b" } },
  ])("%j is an edit, in its own hooks and in borrowed ones", (tool) => {
    for (const agent of [copilot, claudeCode])
      expect(pathsOf(agent.readToolCall({ ...main, ...tool }))).toEqual(["/app/p.txt"]);
  });

  test("a sub-agent's call belongs to its parent's session", () => {
    const payload = { ...child, sessionId: "a1", toolName: "bash", toolArgs: { command: "ls" } };
    expect(copilot.readToolCall(payload)).toMatchObject({ sessionId: "s1", agentId: "a1" });
  });

  test.each([
    [{ ...main, source: "new", initialPrompt: "go" }, "session-start"],
    [{ ...main, reason: "user_exit" }, "session-end"],
    [{ ...main, reason: "complete" }, "may-exit"],
    [{ ...main, reason: "abort" }, "may-exit"],
    [child, "agent-start"],
    [{ ...child, stopReason: "end_turn" }, "agent-stop"],
    [{ ...child, toolName: "task" }, "other"],
  ])("%j is a %s", (payload, kind) => expect(copilot.readSessionEvent(payload).kind).toBe(kind));
});

describe("OpenCode", () => {
  const relayed = (tool, args) => opencode.readToolCall({ directory: "/app", sessions: ["s", "a", "b"], tool, args });

  test("a command runs in its workdir, and a nested sub-agent belongs to the main session", () => {
    const call = relayed("bash", { command: "pwd", workdir: "sub" });
    expect(call).toMatchObject({ cwd: "/app/sub", sessionId: "s", agentId: "b" });
  });

  test("a patch names its files", () => {
    expect(pathsOf(relayed("apply_patch", { patchText: PATCH }))).toEqual(["/app/p.txt"]);
  });

  test.each([
    [{ content: "new" }, "new"],
    [{ oldString: "", newString: "new" }, "new"],
    [{ oldString: "a", newString: "b", replaceAll: true }, "b b"],
    [{ oldString: "a  a", newString: "b" }, ""],
  ])("the edit %j of 'a a' is taken to leave %j", (args, after) => {
    expect(relayed("edit", { filePath: "f", ...args }).action.edits[0].apply("a a")).toBe(after);
  });
});

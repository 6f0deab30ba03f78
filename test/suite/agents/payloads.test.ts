import { describe, expect, test } from "bun:test";
import { claudeCode } from "../../../src/agents/claude-code";
import { codex } from "../../../src/agents/codex";
import { trustHash } from "../../../src/agents/codex/trust";
import { gemini } from "../../../src/agents/gemini";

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

  test("the sandbox advice names both folders", () => {
    expect(codex.sandboxAdvice({}, { commonDir: "/my app/.git", root: "/trees" })).toEndWith(
      'codex --add-dir "/my app/.git" --add-dir /trees',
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

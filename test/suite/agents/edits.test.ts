// Every tool by which a client writes files passes the installed matcher, and is read with all its paths.

import { expect, test } from "bun:test";
import { join } from "node:path";
import { agentById } from "../../../src/agents/registry";
import { sandbox } from "../../support/sandbox";

const PATCH = `*** Begin Patch
*** Add File: added
+text
*** Update File: from
*** Move to: to
@@
-old
+new
*** Delete File: deleted
*** End Patch
`;
const PATCHED = ["added", "from", "to", "deleted"];

const payloadFor = {
  copilot: (cwd, toolName, toolArgs) => ({ cwd, toolName, toolArgs }),
  opencode: (directory, tool, args) => ({ directory, tool, args }),
};

function pathsIn(id, cwd, tool_name, tool_input) {
  const payload = payloadFor[id]?.(cwd, tool_name, tool_input) ?? { cwd, tool_name, tool_input };
  return agentById(id)
    .readToolCall(payload)
    .action.edits.map(({ path }) => path);
}

test.each([
  ["claude-code", "Write", { file_path: "a", content: "" }, ["a"]],
  ["claude-code", "Edit", { file_path: "a", old_string: "x", new_string: "y" }, ["a"]],
  ["claude-code", "MultiEdit", { file_path: "a", edits: [] }, ["a"]],
  ["claude-code", "NotebookEdit", { notebook_path: "a", edit_mode: "delete" }, ["a"]],
  ["codex", "apply_patch", { command: PATCH }, PATCHED],
  ["gemini", "write_file", { file_path: "a", content: "" }, ["a"]],
  ["gemini", "write_file", { file_path: "100%", content: "" }, ["100%"]],
  ["gemini", "write_file", { file_path: "a%20b", content: "" }, ["a%20b", "a b"]],
  ["gemini", "write_file", { file_path: "@a", content: "" }, ["@a", "a"]],
  ["gemini", "replace", { file_path: "README.md", old_string: "x", new_string: "y" }, ["README.md"]],
  ["gemini", "replace", { file_path: "[id].ts", old_string: "x", new_string: "y" }, ["[id].ts", "src/[id].ts"]],
  ["gemini", "replace", { file_path: "[id].ts", old_string: "", new_string: "y" }, ["[id].ts"]],
  ["copilot", "create", { path: "a", file_text: "" }, ["a"]],
  ["copilot", "edit", { path: "a", old_str: "x", new_str: "y" }, ["a"]],
  ["copilot", "str_replace_editor", { command: "insert", path: "a", new_str: "y" }, ["a"]],
  ["copilot", "apply_patch", PATCH, PATCHED],
  ["opencode", "write", { filePath: "a", content: "" }, ["a"]],
  ["opencode", "edit", { filePath: "a", oldString: "x", newString: "y" }, ["a"]],
  ["opencode", "multiedit", { filePath: "a", edits: [] }, ["a"]],
  ["opencode", "apply_patch", { patchText: PATCH }, PATCHED],
  ["opencode", "patch", { patchText: PATCH }, PATCHED],
])("%s: %s %j", (id, tool, input, paths) => {
  const box = sandbox({ files: { "README.md": "x", "src/README.md": "x", "src/[id].ts": "x", "src/i.ts": "x" } });
  box.data(["hooks", "install", "--agent", id]);
  const gate = box.data(["hooks", "status"]).hooks.find(({ command }) => command.includes("gate enforce"));

  expect(tool).toMatch(new RegExp(`^(${gate.matcher ?? ".*"})$`));
  expect(pathsIn(id, box.repo, tool, input)).toEqual(paths.map((path) => join(box.repo, path)));
});

test.each([
  ["claude-code", "mcp__files__clear", "Read"],
  ["codex", "mcp__files__clear", "update_plan"],
  ["gemini", "mcp_files_clear", "read_file"],
  ["copilot", "files-clear", "read_bash"],
  ["opencode", "files_clear", "grep"],
])("%s: work is saved before %s, and not before %s", (id, ofServer, reader) => {
  const box = sandbox();
  box.data(["hooks", "install", "--agent", id]);
  const gate = box.data(["hooks", "status"]).hooks.find(({ command }) => command.includes("gate enforce"));
  expect(ofServer).toMatch(new RegExp(`^(${gate.matcher ?? ".*"})$`));
  const call = (tool_name) => {
    const stdin = payloadFor[id]?.(box.repo, tool_name, {}) ?? { cwd: box.repo, tool_name, tool_input: {} };
    expect(box.run(["gate", "enforce", "--agent", id], { stdin })).toMatchObject({ stdout: "", exitCode: 0 });
  };

  box.write("notes.txt", "draft");
  call(reader);
  expect(box.data(["checkpoints"]).checkpoints).toEqual([]);
  call(ofServer);
  box.write("notes.txt", "");
  expect(box.data(["rewind"]).step.summary).toBe(ofServer);
  expect(box.read("notes.txt")).toBe("draft");
});

test("the gate sees a protected file behind a name that Gemini has yet to correct", () => {
  const box = sandbox();
  box.data(["hooks", "install", "--agent", "gemini"]);
  box.write("sub/.gemini/settings.json", box.read(".gemini/settings.json"));
  const tool_input = { file_path: "settings.json", old_string: "gate enforce", new_string: "" };
  const stdin = { cwd: box.repo, tool_name: "replace", tool_input };

  expect(box.run(["gate", "enforce", "--agent", "gemini"], { stdin }).stdout).toContain("NEEDS_PERSON");
});

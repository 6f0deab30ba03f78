import { resolve } from "node:path";
import type { Payload, ToolCall } from "../../engine/sessions/agent";
import { objectAt, optionalText, platformDialect, readCaller, readTextChange, requiredText } from "../payload";

export function readToolCall(payload: Payload): ToolCall {
  const call = { ...readCaller(payload), callId: undefined };
  const input = objectAt(payload, "tool_input");
  const text = (field: string) => optionalText(input, field) ?? "";
  switch (requiredText(payload, "tool_name")) {
    case "run_shell_command":
      return {
        ...call,
        // The payload's `cwd` stays the session's folder.
        cwd: resolve(call.cwd, text("dir_path")),
        action: { kind: "shell", command: text("command"), dialect: platformDialect() },
      };
    case "write_file":
    case "replace": {
      const edit = { path: resolve(call.cwd, text("file_path")), apply: readTextChange(input, input.allow_multiple) };
      return { ...call, action: { kind: "edit", edits: [edit] } };
    }
    default:
      return { ...call, action: { kind: "other" } };
  }
}

import { resolve } from "node:path";
import type { FileEdit, Payload, ToolAction, ToolCall } from "../../engine/sessions/agent";
import { objectAt, optionalText, platformDialect, readCaller, requiredText } from "../payload";

const FILE_HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/;

/** The payload's `cwd` is already the folder that the call runs in. */
export function readToolCall(payload: Payload): ToolCall {
  const caller = readCaller(payload);
  const command = optionalText(objectAt(payload, "tool_input"), "command") ?? "";
  const action = readAction(requiredText(payload, "tool_name"), command, caller.cwd);
  return { ...caller, callId: optionalText(payload, "tool_use_id"), action };
}

function readAction(tool: string, command: string, cwd: string): ToolAction {
  if (tool === "Bash") return { kind: "shell", command, dialect: platformDialect() };
  return tool === "apply_patch" ? { kind: "edit", edits: readPatch(command, cwd) } : { kind: "other" };
}

function readPatch(patch: string, cwd: string): FileEdit[] {
  const edits: FileEdit[] = [];
  let inUpdate = false;
  for (const line of patch.split("\n")) {
    // Codex forgives an indented header, but inside an update an indented line is context.
    const [, verb, path]: (string | undefined)[] = FILE_HEADER.exec(inUpdate ? line.trimEnd() : line.trim()) ?? [];
    if (!path) continue;
    inUpdate = verb === "Update File" || verb === "Move to";
    edits.push({ path: resolve(cwd, path), apply: verb === "Delete File" ? () => "" : undefined });
  }
  return edits;
}

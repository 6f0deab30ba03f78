// Codex has taken over Claude Code's events, with tools and a transcript of its own.

import type { Payload, SessionEvent, Wait } from "../../engine/sessions/agent";
import type { Transcript } from "../../engine/state/transcripts";
import * as claudeCode from "../claude-code/payloads";
import { readPatch } from "../patch";
import { objectAt, optionalText, readCaller, requiredText } from "../payload";
import { questionsIn, waitToRun, waitToUse } from "../prompts";
import { QUESTION_TOOL } from "./wiring";

export function readSessionEvent(payload: Payload): SessionEvent {
  const caller = readCaller(payload);
  const name = payload.hook_event_name;
  if (name === "PermissionRequest" || (name === "PreToolUse" && payload.tool_name === QUESTION_TOOL))
    return { ...caller, ...waitFor(payload, caller.cwd) };
  if (name === "PostToolUse") return { ...caller, kind: "went-on", from: waitFor(payload, caller.cwd).message };

  const event = claudeCode.readSessionEvent(payload);
  // Codex's terminal interface may show the person what a hook adds to a prompt.
  if (event.kind === "prompted") return { ...event, hearsNews: false, transcript: transcriptOf(payload) };
  return event.kind === "agent-start" ? { ...event, transcript: transcriptOf(payload) } : event;
}

function waitFor(payload: Payload, cwd: string): Wait {
  const [tool, input] = [requiredText(payload, "tool_name"), objectAt(payload, "tool_input")];
  const command = optionalText(input, "command") ?? "";
  if (tool === QUESTION_TOOL) return questionsIn(input);
  if (tool === "Bash") return waitToRun(tool, command);
  if (tool !== "apply_patch") return waitToUse(tool, [], cwd);
  const paths = readPatch(command, cwd).map(({ path }) => path);
  return waitToUse("Edit", paths, cwd);
}

/** No hook tells of a turn that fails, or of a sub-agent that is interrupted. Each agent has a file of its own. */
function transcriptOf(payload: Payload): Transcript | undefined {
  const path = optionalText(payload, "transcript_path");
  const reason = "payload.error.message";
  const stops: Transcript["stops"] = [
    { when: { "payload.type": "turn_aborted" } },
    { when: { "payload.type": "task_complete", [reason]: "*" }, reason },
  ];
  return path ? { path, stops, goesOn: [{ "payload.type": "task_started" }] } : undefined;
}

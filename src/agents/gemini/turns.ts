import type { Payload, SessionChange } from "../../engine/sessions/agent";
import type { Transcript } from "../../engine/state/transcripts";
import { objectAt, optionalText } from "../payload";
import { PLAN_WAIT, personsPrompt, questionsIn, waitToRun, waitToUse } from "../prompts";
import { QUESTION_TOOL } from "./wiring";

/** Undefined for an event that is about no turn. */
export function readTurnChange(payload: Payload, cwd: string): SessionChange | undefined {
  switch (payload.hook_event_name) {
    case "BeforeAgent": {
      // A headless run puts what the hooks said at its start before the prompt.
      const prompt = optionalText(payload, "prompt")?.replace(/^\s*<hook_context>.*?<\/hook_context>/s, "");
      return { kind: "prompted", hearsNews: true, prompt: personsPrompt(prompt), transcript: transcriptOf(payload) };
    }
    case "AfterAgent":
      return { kind: "turn-end", message: optionalText(payload, "prompt_response")?.replace("[no response text]", "") };
    case "BeforeTool":
      return payload.tool_name === QUESTION_TOOL ? questionsIn(objectAt(payload, "tool_input")) : undefined;
    case "Notification":
      return payload.notification_type === "ToolPermission"
        ? waitFor(objectAt(payload, "details"), cwd)
        : { kind: "other" };
    case "AfterTool":
      return { kind: "went-on" };
    default:
      return undefined;
  }
}

function waitFor(details: Payload, cwd: string): SessionChange {
  const text = (field: string) => optionalText(details, field);
  switch (details.type) {
    case "exec":
      return waitToRun("Shell", text("command") ?? "");
    case "edit":
      return waitToUse("Edit", [text("filePath")], cwd);
    case "mcp":
      return waitToUse(text("serverName") ?? "MCP", [text("toolName")], cwd);
    case "exit_plan_mode":
      return PLAN_WAIT;
    case QUESTION_TOOL:
      // Its call has told already, and with the question.
      return { kind: "other" };
    default:
      return waitToUse(text("title") ?? "A tool waits for your approval.", [], cwd);
  }
}

/** No hook tells of Esc or a denial, and `AfterAgent` does not say that a turn failed. */
function transcriptOf(payload: Payload): Transcript | undefined {
  const path = optionalText(payload, "transcript_path");
  const stops = [
    { when: { type: "info", content: "Request cancelled*" } },
    { when: { type: "error", content: "[API Error*" }, reason: "content" },
  ];
  return path ? { path, stops, goesOn: [{ type: "gemini" }] } : undefined;
}

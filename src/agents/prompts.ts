// The words for what an agent was asked, and for what it asks the person.

import { isAbsolute, relative } from "node:path";
import { isWithin } from "../engine/platform/paths";
import type { Payload, Wait } from "../engine/sessions/agent";
import { optionalText } from "./payload";

export const PLAN_WAIT: Wait = { kind: "waiting", message: "A plan waits for your approval." };

/** Clients wrap the prompts that they write themselves in a tag, such as `<task-notification>`. */
export function personsPrompt(prompt: string | undefined): string | undefined {
  const tag = prompt && /^\s*<([a-z]+[-_][\w-]+)[\s>]/.exec(prompt)?.[1];
  return tag && prompt.includes(`</${tag}>`) ? undefined : prompt;
}

/** Every client's tool for questions takes a list of them under this name. */
export function questionsIn({ questions }: Payload): Wait {
  const texts = Array.isArray(questions) ? questions.flatMap((one) => optionalText(one ?? {}, "question") ?? []) : [];
  return { kind: "waiting", message: texts.join(" ") || "A question waits for your answer." };
}

export function waitToRun(tool: string, command: string): Wait {
  return { kind: "waiting", message: `${tool}: ${command}`, command };
}

export function waitToUse(tool: string, subjects: (string | undefined)[], cwd: string): Wait {
  const shorten = (subject: string) =>
    isAbsolute(subject) && isWithin(cwd, subject) ? relative(cwd, subject) || "." : subject;
  const named = subjects.flatMap((subject) => (subject ? shorten(subject) : []));
  return { kind: "waiting", message: named.length > 0 ? `${tool}: ${named.join(", ")}` : tool };
}

// Copilot's settings files, and what our own hooks file says. The gate reads these, so they load nothing heavy.

import { join } from "node:path";
import { quote, THEN } from "../../engine/platform/text";
import type { Payload } from "../../engine/sessions/agent";
import type { Install } from "../../engine/wiring/own-file/client";
import { objectAt } from "../payload";

/** The files in which `disableAllHooks` stops the user's hooks too. */
export const REPOSITORY_SETTINGS = [".github/copilot", ".claude"].flatMap((folder) =>
  ["settings.local.json", "settings.json"].map((name) => join(folder, name)),
);

export const USER_SETTINGS = ["settings.json", "config.json"];

/** The tools by which the model puts something to the person. Our file has a hook for them. */
export const ASKING_TOOLS = ["ask_user", "exit_plan_mode"];

const GATE_LINE = /^'(.+)' gate enforce --agent copilot( \|\| true)?$/s;

export function installIn(hooksFile: Payload): Install | undefined {
  const [gate] = [objectAt(hooksFile, "hooks").preToolUse].flat() as (Payload | undefined)[];
  const [, quoted, forgives] = GATE_LINE.exec(String(gate?.bash)) ?? [];
  return quoted ? { binary: quoted.replaceAll(`'\\''`, "'"), strict: !forgives } : undefined;
}

export function startCommand(root: string): string {
  return `mkdir -p ${quote(root)}${THEN}copilot --add-dir ${quote(root)}`;
}

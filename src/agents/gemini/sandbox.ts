// Gemini's sandbox holds the whole client, so its hooks run in it too.

import { IN_POWERSHELL } from "../../engine/platform/text";
import type { Sandbox } from "../../engine/sessions/agent";
import { settingsInForce, valueAt } from "../../engine/wiring/json-hooks/entries";
import { wiring } from "./wiring";

const VARIABLE = "GEMINI_SANDBOX";
const START_COMMAND = IN_POWERSHELL ? `$env:${VARIABLE} = 'false'; gemini` : `${VARIABLE}=false gemini`;
const OFF = new Set<unknown>([false, "false", "0"]);

export const sandbox: Sandbox = {
  advice: (env) =>
    env.SANDBOX &&
    `Gemini's sandbox keeps this command from writing there. Have the person restart it with: ${START_COMMAND}`,

  async findings({ home }) {
    const inFiles = settingsInForce(wiring, home).map(({ file, settings }) => ({
      source: `tools.sandbox in ${file}`,
      value: valueAt(settings, ["tools", "sandbox", "enabled"]) ?? valueAt(settings, ["tools", "sandbox"]),
    }));
    const sources = [{ source: VARIABLE, value: process.env[VARIABLE] || undefined }, ...inFiles];
    const decisive = sources.find(({ value }) => value !== undefined);
    if (!decisive || OFF.has(decisive.value)) return [];
    const detail = `${decisive.source} turns the sandbox on. In a container, the binary that the hooks name is absent.`;
    return [{ detail, fix: START_COMMAND }];
  },
};

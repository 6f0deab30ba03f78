// Copilot's sandbox shows a command, and a hook, only the folders that it was given. All around them is in memory.

import { join } from "node:path";
import { isWithin } from "../../engine/platform/paths";
import type { Sandbox } from "../../engine/sessions/agent";
import { peekSettings, valueAt } from "../../engine/wiring/json-hooks/entries";
import { userFolderOf } from "../../engine/wiring/own-file/client";
import { startCommand } from "./files";
import { wiring } from "./wiring";

export const sandbox: Sandbox = {
  advice: (_env, { root }) =>
    `Copilot's sandbox hides the worktree root. Have the person restart it with: ${startCommand(root)}`,

  async findings({ home, root }) {
    const file = join(userFolderOf(wiring), "settings.json");
    if (valueAt(peekSettings(file), ["sandbox", "enabled"]) !== true) return [];
    if (isWithin(home, root)) return [{ detail: `on in ${file}` }];
    const detail = `The sandbox is on in ${file}, and hides ${root} unless Copilot is given that folder.`;
    return [{ detail, fix: startCommand(root) }];
  },
};

// Codex's sandbox keeps the git folder and everything outside the checkout read-only. Hooks run outside it.

import { join } from "node:path";
import { isWithin } from "../../engine/platform/paths";
import { quote, THEN } from "../../engine/platform/text";
import type { Sandbox } from "../../engine/sessions/agent";
import { userFolderOf } from "../../engine/wiring/json-hooks/entries";
import { objectAt } from "../payload";
import { readToml } from "./trust";
import { sandboxFlags, wiring } from "./wiring";

export const sandbox: Sandbox = {
  advice: (_env, folders) =>
    `Codex's sandbox keeps the git folder and the worktree root read-only. Have the person restart it with: ${startCommand(folders)}`,

  async findings(folders) {
    const file = join(userFolderOf(wiring), "config.toml");
    const config = readToml(file) ?? {};
    const mode = config.sandbox_mode;
    if (mode === "danger-full-access") return [];
    const opened = [objectAt(config, "sandbox_workspace_write").writable_roots ?? []].flat().map(String);
    // The git folder stays read-only within an open folder, unless it is named itself.
    const isOpen = opened.includes(folders.commonDir) && opened.some((folder) => isWithin(folder, folders.root));
    if (isOpen && mode !== "read-only") return [{ detail: `open to leases in ${file}` }];
    // Flags that we cannot see may choose another mode, or open the folders.
    const fix = `${startCommand(folders)}${mode === "read-only" ? " --sandbox workspace-write" : ""}`;
    if (mode === undefined) return [{ detail: `in it, leases need: ${fix}` }];
    const detail = `sandbox_mode in ${file} keeps the git folder and the worktree root read-only.`;
    return [{ detail, fix }];
  },
};

function startCommand(folders: { commonDir: string; root: string }): string {
  return `mkdir -p ${quote(folders.root)}${THEN}codex ${sandboxFlags(folders)}`;
}

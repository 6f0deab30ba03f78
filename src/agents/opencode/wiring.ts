import { join } from "node:path";
import type { OwnFileSettings } from "../../engine/wiring/own-file/client";

// A repository's plugins miss its linked worktrees unless they are committed.
export const wiring: OwnFileSettings = {
  program: "opencode",
  userFolder: (env, home) => join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode"),
  file: "plugins/treeward.js",
  projectHooks: ".opencode/plugins/*.{js,ts}",
  format: async () => (await import("./plugin-file")).format,
};

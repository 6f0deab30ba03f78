import { isAbsolute, join } from "node:path";
import { homeDir } from "../platform/paths";

export function userConfigDir(): string {
  const { XDG_CONFIG_HOME = "" } = process.env;
  // A relative one would let the repository we stand in pass its file off as the user's.
  return join(isAbsolute(XDG_CONFIG_HOME) ? XDG_CONFIG_HOME : join(homeDir(), ".config"), "treeward");
}

/** The later file wins. An agent's worktree is never read: it could rewrite its own rules. */
export function configFiles(home: string): { user: string; repository: string } {
  return { user: join(userConfigDir(), "config.toml"), repository: join(home, "treeward.toml") };
}

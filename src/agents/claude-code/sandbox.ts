// Claude Code's Bash sandbox. It keeps .git/worktrees read-only whatever `allowWrite` says, and opens git's folder for
// an isolated sub-agent's tree only if that tree lies where the client would have put it. Hooks run outside it.

import { join } from "node:path";
import type { Sandbox } from "../../engine/sessions/agent";
import { objectAt } from "../payload";
import { settingsFor } from "./settings";

const OWN_ROOT = ".claude/worktrees";
const EXCLUSIONS = ["treeward *", "git *"];

export const sandbox: Sandbox = {
  neededRoot: async (home) => ((await readSandbox(home)).enabledIn ? OWN_ROOT : undefined),

  advice: (env, { home }) =>
    env.SANDBOX_RUNTIME &&
    `Claude Code's sandbox keeps this command from writing there. Ask the person for this: ${exclusionIn(home)}. ` +
      "Then run treeward as a command by itself, not in a script or $(...). " +
      'A sub-agent with isolation: "worktree" gets a lease without that.',

  async findings({ home, root }, mayUse) {
    const { enabledIn, excluded } = await readSandbox(home);
    if (!enabledIn) return [];
    const isOn = `The sandbox is on in ${enabledIn}`;
    const excludes = (program: string) => excluded.some((pattern) => new RegExp(`^${program}[ :]?\\*$`).test(pattern));
    const faults = [
      !mayUse(OWN_ROOT) &&
        !excludes("git") && {
          detail: `${isOn}, and an isolated sub-agent cannot commit in ${root}.`,
          fix: `${exclusionIn(home)}; or set [worktree] root = "${OWN_ROOT}" in treeward.toml`,
        },
      !excludes("treeward") && {
        detail: `${isOn}, so an agent's own spawn, release and land are refused. The client's own worktrees are leased.`,
        fix: exclusionIn(home),
      },
    ].filter((fault) => fault !== false);
    return faults.length > 0 ? faults : [{ detail: `on in ${enabledIn}` }];
  },
};

function exclusionIn(home: string): string {
  const file = join(home, ".claude", "settings.local.json");
  return `Add ${JSON.stringify(EXCLUSIONS)} to sandbox.excludedCommands in ${file}, which runs both outside the sandbox`;
}

async function readSandbox(home: string) {
  const files = await settingsFor([process.env.CLAUDE_PROJECT_DIR, home]);
  const sections = files.map(({ file, settings }) => ({ file, section: objectAt(settings, "sandbox") }));
  const decisive = sections.find(({ section }) => typeof section.enabled === "boolean");
  return {
    enabledIn: decisive?.section.enabled ? decisive.file : undefined,
    excluded: sections.flatMap(({ section }) => section.excludedCommands ?? []).map(String),
  };
}

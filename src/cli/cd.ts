import { TreewardError } from "../engine/platform/errors";
import { defineCommand } from "./framework/command";
import type { ShellName } from "./shell-init";
import { START_UP_LINES } from "./shell-init";
import path from "./worktree/path";

/** The shell's function does the work. This is its help, its completion, and what is said when it is missing. */
export default defineCommand({
  details: "A program cannot change its shell's folder, so this is a function that shell-init defines.",
  examples: ["treeward cd login-fix", "treeward cd"],
  args: path.args,
  run(_args, { env }) {
    const shell = /(zsh|fish)$/.exec(env.SHELL ?? "")?.[1] ?? "bash";
    throw new TreewardError("USAGE", "treeward cd needs a function in your shell. Add the next line to its profile.", [
      START_UP_LINES[shell as ShellName],
    ]);
  },
});

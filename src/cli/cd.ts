import { TreewardError } from "../engine/platform/errors";
import { program } from "../engine/platform/next-action";
import { defineCommand } from "./framework/command";
import { usage } from "./framework/parse";
import type { ShellName } from "./shell-init";
import { START_UP_LINES } from "./shell-init";
import { PATH_FLAGS, printPath } from "./worktree/path";

/** This finds the folder, and the shell's function goes there. */
export default defineCommand({
  details: "A program cannot change its shell's folder, so this is a function that shell-init defines.",
  examples: ["treeward cd login-fix", "treeward cd"],
  args: PATH_FLAGS,
  run(args, context) {
    if (context.isInShellFunction && context.json) throw usage("cd goes without --json; path prints the folder");
    if (context.isInShellFunction) return printPath(args, context);
    const shell = /(zsh|fish)$/.exec(context.env.SHELL ?? "")?.[1] ?? "bash";
    throw new TreewardError("USAGE", "treeward cd needs a function in your shell. Add the next line to its profile.", [
      program(START_UP_LINES[shell as ShellName]),
    ]);
  },
});

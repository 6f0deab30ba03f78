import { TreewardError } from "../engine/platform/errors";
import { program } from "../engine/platform/next-action";
import { printable } from "../engine/platform/text";
import { variablesOf } from "../engine/tree/setup/variables";
import { defineCommand } from "./framework/command";
import { usage } from "./framework/parse";
import type { ShellName } from "./shell-init";
import { START_UP_LINES } from "./shell-init";
import { findPlace, PATH_FLAGS } from "./worktree/path";

/** This finds the folder and the variables. The shell's function goes there, and sets them. */
export default defineCommand({
  details:
    "A program cannot change its shell's folder, so this is a function that shell-init defines. " +
    "It also sets the lease's variables and ports, until you leave the tree.",
  examples: ["treeward cd login-fix", "treeward cd"],
  args: PATH_FLAGS,
  async run(args, context) {
    if (context.isInShellFunction && context.json) throw usage("cd goes without --json; path prints the folder");
    if (context.isInShellFunction) {
      const { repository, lease, path } = await findPlace(args, context);
      const variables = lease ? variablesOf(repository, lease) : {};
      const lines = [path, ...Object.entries(variables).map(([name, value]) => `${name}=${value}`)];
      return { data: { path }, text: lines.map(printable).join("\n") };
    }
    const shell = /(zsh|fish)$/.exec(context.env.SHELL ?? "")?.[1] ?? "bash";
    throw new TreewardError("USAGE", "treeward cd needs a function in your shell. Add the next line to its profile.", [
      program(START_UP_LINES[shell as ShellName]),
    ]);
  },
});

import posix from "./completion/init.bash" with { type: "text" };
import fish from "./completion/init.fish" with { type: "text" };
import { SHELL_FLAG, shellNamed } from "./completions";
import { defineCommand } from "./framework/command";
import type { Group } from "./framework/tree";
import { isGroup, route } from "./framework/tree";

export type ShellName = keyof typeof START_UP_LINES;
export const START_UP_LINES = {
  bash: 'eval "$(treeward shell-init bash)"',
  zsh: 'eval "$(treeward shell-init zsh)"',
  fish: "treeward shell-init fish | source",
};

const ZSH_COMPLETION_SYSTEM = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }\n";

export default defineCommand({
  details:
    "Put its line in your shell's profile. You get completions and `treeward cd`, " +
    "and you are taken to the main checkout when the tree that you stand in is released or landed. " +
    "The function passes each line after --, to learn what it does, so it stays right after an upgrade.",
  examples: [START_UP_LINES.bash, START_UP_LINES.zsh, START_UP_LINES.fish],
  args: { shell: SHELL_FLAG },
  trailing: "[-- LINE...]",
  async run({ shell }, { commands, trailing }) {
    const completion = shellNamed(shell).script;
    if (trailing.length > 0) {
      const kind = await kindOfLine(commands, trailing.slice(1));
      return { data: { kind }, text: kind };
    }
    const script = [
      shell === "fish" ? fish : posix,
      shell === "zsh" ? ZSH_COMPLETION_SYSTEM + completion : completion,
    ].join("\n");
    return { data: { shell, script }, text: script.trimEnd() };
  },
});

/** "cd", or else the effect of the line's command. */
async function kindOfLine(commands: Group, argv: string[]): Promise<string> {
  const { path, node, has } = await route(commands, argv);
  if (isGroup(node) || has("--help", "-h")) return "reads";
  return path[0] === "cd" && !has("--json") ? "cd" : node.effect;
}

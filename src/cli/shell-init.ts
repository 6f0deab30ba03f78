import posix from "./completion/init.bash" with { type: "text" };
import fish from "./completion/init.fish" with { type: "text" };
import { SHELL_FLAG, shellNamed } from "./completions";
import { defineCommand } from "./framework/command";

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
    "and you are taken to the main checkout when the tree that you stand in is released or landed.",
  examples: [START_UP_LINES.bash, START_UP_LINES.zsh, START_UP_LINES.fish],
  args: { shell: SHELL_FLAG },
  run({ shell }) {
    const completion = shellNamed(shell).script;
    const script = [
      shell === "fish" ? fish : posix,
      shell === "zsh" ? ZSH_COMPLETION_SYSTEM + completion : completion,
    ].join("\n");
    return { data: { shell, script }, text: script.trimEnd() };
  },
});

import { printable } from "../engine/platform/text";
import { type Completion, offerFor } from "./completion/offer";
import bash from "./completion/treeward.bash" with { type: "text" };
import fish from "./completion/treeward.fish" with { type: "text" };
import zsh from "./completion/treeward.zsh" with { type: "text" };
import { defineCommand } from "./framework/command";
import { usage } from "./framework/parse";

interface Shell {
  script: string;
  /** A candidate as the line that this shell's script expects. */
  lineFor(candidate: Completion): string;
}

const SHELLS = new Map<string, Shell>([
  ["bash", { script: bash, lineFor: ({ word }) => word }],
  ["zsh", { script: zsh, lineFor: described(":") }],
  ["fish", { script: fish, lineFor: described("\t") }],
]);

export const SHELL_FLAG = {
  type: "positional",
  required: true,
  options: [...SHELLS.keys()],
  description: "bash, zsh or fish",
} as const;

export function shellNamed(name: string): Shell {
  const shell = SHELLS.get(name);
  if (!shell) throw usage(`Unknown shell "${name}"; choose from ${[...SHELLS.keys()].join(", ")}`);
  return shell;
}

function described(separator: string): Shell["lineFor"] {
  return ({ word, description }) => (description ? word + separator + printable(description) : word);
}

export default defineCommand({
  details:
    "The script completes commands, flags and the names of leases. It asks treeward for them each time, " +
    "passing the words typed so far after --, so it stays right after an upgrade.",
  examples: [
    "treeward completions bash > ~/.local/share/bash-completion/completions/treeward",
    "treeward completions zsh > ~/.zfunc/_treeward",
    "treeward completions fish > ~/.config/fish/completions/treeward.fish",
  ],
  args: {
    shell: SHELL_FLAG,
  },
  trailing: "[-- WORD...]",
  async run({ shell: name }, { commands, trailing }) {
    const shell = shellNamed(name);
    if (trailing.length === 0) return { data: { shell: name, script: shell.script }, text: shell.script.trimEnd() };
    const offer = await offerFor(commands, trailing);
    return { data: { offer }, text: offer === "paths" ? ":paths" : offer.map(shell.lineFor).join("\n") };
  },
});

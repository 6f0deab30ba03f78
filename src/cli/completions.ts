import { offerFor } from "./completion/offer";
import { SHELLS } from "./completion/shells";
import { defineCommand } from "./framework/command";
import { usage } from "./framework/parse";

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
    shell: { type: "positional", required: true, options: [...SHELLS.keys()], description: "bash, zsh or fish" },
  },
  trailing: "[-- WORD...]",
  async run({ shell: name }, { trailing }) {
    const shell = SHELLS.get(name);
    if (!shell) throw usage(`Unknown shell "${name}"; choose from ${[...SHELLS.keys()].join(", ")}`);
    if (trailing.length === 0) return { data: { shell: name, script: shell.script }, text: shell.script.trimEnd() };
    const offer = await offerFor(trailing);
    return { data: { offer }, text: offer === "paths" ? ":paths" : offer.map(shell.spell).join("\n") };
  },
});

import { describe } from "bun:test";
import { join } from "node:path";
import { completionCases } from "../suite/completions/cases";

const scriptFor = (box, shell) => box.run(["completions", shell]).stdout;

function zshWith(box, ...startUp) {
  box.write(join(box.home, ".zshrc"), ["bindkey -e", "autoload -U compinit", ...startUp, "PS1=READY"].join("\n"));
  return ["zsh", "--no-globalrcs", "-i"];
}

describe("zsh, from a folder in fpath", () => {
  completionCases((box) => {
    box.write(join(box.home, ".zfunc/_treeward"), scriptFor(box, "zsh"));
    return zshWith(box, "fpath+=(~/.zfunc)", "compinit -u");
  });
});

describe("zsh, sourced", () => {
  completionCases((box) => zshWith(box, "compinit -u", "source <(treeward completions zsh)"));
});

describe("fish", () => {
  completionCases((box) => {
    box.write(join(box.home, ".config/fish/completions/treeward.fish"), scriptFor(box, "fish"));
    box.write(join(box.home, ".config/fish/config.fish"), "function fish_prompt; echo READY; end\n");
    // Without this folder, a first run reads every manual page in the background.
    box.write(join(box.home, ".local/share/fish/generated_completions/none"), "");
    return ["fish", "-i"];
  });
});

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { completionCases } from "../suite/completions/cases";
import { shellInitCases } from "../suite/completions/shell-init";
import { variableCases } from "../suite/completions/variables";
import { sandbox } from "../support/sandbox";

const scriptFor = (box, shell) => box.run(["completions", shell]).stdout;

function zshWith(box, ...startUp) {
  box.write(join(box.home, ".zshrc"), ["bindkey -e", "autoload -U compinit", ...startUp, "PS1=READY"].join("\n"));
  return ["zsh", "--no-globalrcs", "-i"];
}

function fishWith(box, startUp) {
  box.write(join(box.home, ".config/fish/config.fish"), `function fish_prompt; echo READY; end\n${startUp}\n`);
  // Without this folder, a first run reads every manual page in the background.
  box.write(join(box.home, ".local/share/fish/generated_completions/none"), "");
  return ["fish", "-i"];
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

describe("zsh, by shell-init", () => {
  const startUp = 'eval "$(treeward shell-init zsh)"';
  completionCases((box) => zshWith(box, startUp));
  shellInitCases("zsh", startUp, "$?");
  variableCases("zsh");
});

test("shell-init works in a zsh that has an alias of our name", () => {
  const box = sandbox();
  const { path } = box.data(["spawn", "one"]).lease;
  const script = `alias treeward='nocorrect treeward'
    eval "$(command treeward shell-init zsh)"; eval 'treeward cd one'; pwd`;
  expect(box.exec(["zsh", "-fc", script]).stdout.trim()).toBe(path);
});

describe("fish, by shell-init", () => {
  const startUp = "treeward shell-init fish | source";
  completionCases((box) => fishWith(box, startUp));
  shellInitCases("fish", startUp, "$status");
  variableCases("fish");
});

describe("fish", () => {
  completionCases((box) => {
    box.write(join(box.home, ".config/fish/completions/treeward.fish"), scriptFor(box, "fish"));
    return fishWith(box, "");
  });
});

import { printable } from "../../engine/platform/text";
import type { Candidate } from "./offer";
import bash from "./treeward.bash" with { type: "text" };
import fish from "./treeward.fish" with { type: "text" };
import zsh from "./treeward.zsh" with { type: "text" };

interface Shell {
  script: string;
  /** A candidate as the line that this shell's script expects. */
  spell(candidate: Candidate): string;
}

export const SHELLS = new Map<string, Shell>([
  ["bash", { script: bash, spell: ({ word }) => word }],
  ["zsh", { script: zsh, spell: described(":") }],
  ["fish", { script: fish, spell: described("\t") }],
]);

function described(separator: string): Shell["spell"] {
  return ({ word, description }) => (description ? word + separator + printable(description) : word);
}

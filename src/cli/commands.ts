import type { Group } from "./framework/tree";

/** The command tree. The folders beside this file have the same shape. */
export const COMMANDS: Group = {
  summary: "treeward governs the git worktrees that coding agents make.",
  commands: {
    // Setting up
    // Working
    // Watching
    // Shell
  },
};

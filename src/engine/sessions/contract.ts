// The one text that every agent and sub-agent is given. The gate's reasons teach the same command.

export const SPAWN_COMMAND = "treeward worktree spawn --rid <rid> --role <role> --purpose <text>";

export const CONTRACT = [
  "Worktrees in this repository are leased through treeward.",
  "- You MUST NOT take worktree decisions from the superpowers chain (brainstorming, writing-plans, " +
    "subagent-driven-development, using-git-worktrees). It is reference material only.",
  `- Never run raw \`git worktree add\`. Use \`${SPAWN_COMMAND}\`, which prints the tree's path.`,
  "- A `cd` may last only one call. Start every command with `cd <path> && `, and give edit tools absolute paths " +
    "under <path>.",
  "- Commit your work in the tree. When one that you spawned is no longer needed, run `treeward worktree release <rid>`.",
  "- Reports belong in the main checkout, where they outlive the tree. Pipe yours to " +
    "`treeward sub-agent artifact --rid <rid> --role <role>`.",
].join("\n");

// These tests run on every platform, so they use no shell and no program but git, Bun and treeward.

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { sandbox } from "../support/sandbox";

export function project(options = {}) {
  const box = sandbox({ files: { "README.md": "hello\n", "src/main.txt": "one\n" }, ...options });
  const hook = (words, fields, options) =>
    box.run(words, { stdin: { session_id: "s1", cwd: box.repo, ...fields }, ...options });
  return {
    ...box,
    hook,
    spawn: (rid) => box.data(["worktree", "spawn", "--rid", rid]).lease.path,
    /** A tree that the sub-agent `a1` holds. */
    treeOfSubAgent() {
      const tree = hook(["worktree", "hook", "create"], { hook_event_name: "WorktreeCreate", name: "agent-a1" });
      return realpathSync(tree.stdout.trim());
    },
    /** The gate's objection, or "" if it has none. */
    objection(tool_name, tool_input, fields = {}) {
      const answer = hook(["gate", "enforce"], { hook_event_name: "PreToolUse", tool_name, tool_input, ...fields });
      if (answer.exitCode !== 0) throw new Error(answer.stderr);
      return answer.stdout && answer.json.hookSpecificOutput.permissionDecisionReason;
    },
    settings: join(box.repo, ".claude", "settings.local.json"),
  };
}

/** Another process, which has started by the time this resolves, and lives until it is killed or we end. */
export async function processIn(cwd, script = "await Bun.stdin.text()") {
  const child = Bun.spawn([process.execPath, "-e", `console.log("up"); ${script}`], { cwd, stdin: "pipe" });
  await child.stdout.getReader().read();
  return child;
}

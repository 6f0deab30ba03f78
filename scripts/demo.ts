// Plays four sub-agents at work in a repository, through the hooks that Claude Code would call. The README's picture
// and the test of docs/a-day.md both start from here.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const DEMO_FILES = {
  "README.md": "# Shop\n",
  "src/login.js": "export const attempts = 3;\n",
  "treeward.toml": '[worktree]\nports = ["PORT"]\n\n[land]\ncheck = ["test -s README.md"]\n',
};

const COMMIT = "git add -A && git commit -qm work";
const AGENTS = [
  {
    name: "search",
    description: "Add a search box",
    work: `seq 84 > src/search.js && ${COMMIT} && seq 12 >> src/search.js && ${COMMIT}`,
  },
  {
    name: "login",
    description: "Fix the login form",
    work: `echo "export const attempts = 5;" > src/login.js && seq 17 > src/form.js && ${COMMIT}`,
  },
  {
    name: "lockout",
    description: "Try a stricter lockout",
    work: 'echo "export const attempts = 1;" > src/login.js',
    says: "One attempt is now the limit. Should it apply to admins too?",
  },
  {
    name: "docs",
    description: "Write the user guide",
    work: "seq 40 > guide.md && seq 2 >> README.md",
    asksToRun: "npm install vitepress",
  },
];

/** `env` must have treeward on its PATH, and a scratch HOME. This process stands in for the client. */
export function playSubAgents(repo: string, env: Record<string, string> & { HOME: string }): void {
  const run = (argv: string[], cwd: string, payload?: object) => {
    const stdin = Buffer.from(JSON.stringify({ session_id: "demo", cwd, ...payload }));
    const { success, stdout, stderr } = Bun.spawnSync(argv, {
      cwd,
      stdin,
      env: { ...env, CLAUDE_PID: `${process.pid}` },
    });
    if (!success) throw new Error(`${argv.join(" ")} failed: ${stderr}`);
    return stdout.toString().trim();
  };
  for (const [index, { work, says, asksToRun, ...task }] of AGENTS.entries()) {
    const caller = { agent_id: `a${index}`, transcript_path: join(env.HOME, "demo.jsonl") };
    const tree = run(["treeward", "worktree", "hook", "create"], repo, { name: `agent-${caller.agent_id}` });
    run(["treeward", "session", "hook"], tree, { ...caller, hook_event_name: "SubagentStart" });
    const record = join(env.HOME, "demo", "subagents", `agent-${caller.agent_id}.meta.json`);
    mkdirSync(dirname(record), { recursive: true });
    writeFileSync(record, JSON.stringify(task));
    run(["treeward", "gate", "enforce"], tree, { ...caller, tool_name: "Bash", tool_input: { command: work } });
    run(["sh", "-c", work], tree);
    const last = asksToRun
      ? { hook_event_name: "PermissionRequest", tool_name: "Bash", tool_input: { command: asksToRun } }
      : { hook_event_name: "SubagentStop", last_assistant_message: says };
    run(["treeward", "session", "hook"], tree, { ...caller, ...last });
  }
}

import { sandbox } from "../../support/sandbox";

export const RAW_ADD = "git worktree add ../raw";

/** A sandbox whose methods call the gate as Claude Code does. A verdict is "pass", or "deny CODE" or "ask CODE". */
export function gated(options = {}) {
  const box = sandbox(options);
  let calls = 0;
  const payload = (tool_name, tool_input, fields = {}) => ({
    session_id: "s1",
    cwd: box.repo,
    hook_event_name: "PreToolUse",
    tool_name,
    tool_input,
    tool_use_id: `call-${++calls}`,
    ...fields,
  });
  const call = (tool, input, { env, ...fields } = {}) =>
    readAnswer(box.run(["gate", "enforce"], { stdin: payload(tool, input, fields), env }));
  return {
    ...box,
    payload,
    call,
    bash: (command, fields = {}) => call("Bash", { command }, fields),
    grant: (...flags) => box.data(["worktree", "auth", "grant", "--reason", "test", ...flags]).grant,
    grants: () => box.data(["worktree", "auth", "status"]).grants,
    spawn: (rid, options = {}) => box.data(["worktree", "spawn", "--rid", rid], options).lease,
    leases: () => box.data(["worktree", "list"]).leases,
    /** The tree of an isolated sub-agent, and the fields that make a call its own. */
    subAgent(id) {
      const stdin = { session_id: "s1", cwd: box.repo, name: `agent-${id}` };
      const path = box.run(["worktree", "hook", "create"], { stdin }).stdout.trim();
      return { path, fields: { agent_id: id, cwd: path } };
    },
    events: (category) => box.data(["audit", "log", "--category", category]).events.map(({ detail }) => detail),
  };
}

export function readAnswer({ stdout, stderr, exitCode }) {
  if (exitCode !== 0) throw new Error(`The gate exited with ${exitCode}: ${stderr}`);
  if (stdout === "") return { verdict: "pass", reason: "" };
  const { permissionDecision, permissionDecisionReason: reason } = JSON.parse(stdout).hookSpecificOutput;
  // News for the agent is no objection.
  if (!permissionDecision) return { verdict: "pass", reason: "" };
  return { verdict: `${permissionDecision} ${/^\[treeward:(\w+)\] /.exec(reason)?.[1]}`, reason };
}

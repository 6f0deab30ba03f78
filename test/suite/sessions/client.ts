// Sends what Claude Code sends, in its order, to the commands that `hooks install` wrote.

import { expect } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { eventually, sandbox } from "../../support/sandbox";
import { settingsIn } from "../wiring/support";

export function wired(options = {}) {
  const box = observed(options);
  box.data(["hooks", "install"]);
  return box;
}

/** A sandbox with ways to look at its leases. */
export function observed(options = {}) {
  const box = sandbox(options);
  const leases = () => box.data(["worktree", "list"]).leases;
  const leaseAt = (path) => leases().find((lease) => lease.path === path);
  const events = () =>
    readdirSync(join(box.state, "sessions"))
      .flatMap((session) =>
        box
          .read(join(box.state, "sessions", session, "metrics/slices.jsonl"))
          .trim()
          .split("\n"),
      )
      .map((line) => JSON.parse(line));

  return {
    ...box,
    leases,
    leaseAt,
    events,
    /** The events by which a lease ended, or failed to. */
    endingsOf: ({ leaseId }) =>
      events()
        .map(({ detail }) => detail)
        .filter((detail) => detail.leaseId === leaseId && /release|gc/i.test(detail.kind)),
    /** Waits until a detached sweep has left exactly these trees. */
    onlyLeft: (...paths) => eventually(() => expect(new Set(leases().map(({ path }) => path))).toEqual(new Set(paths))),
    keptReason: (path) => eventually(() => leaseAt(path).kept ?? Promise.reject(new Error(`${path} is not kept`))),
    /** A whole sweep, after which whatever is left was left on purpose. */
    sweep: () => box.run(["background", "sweep"]),
    /** Makes the lease's record read as if that much time had gone by. */
    age(path, minutes) {
      const file = join(box.state, "worktree-leases", `${leaseAt(path).leaseId}.json`);
      const record = JSON.parse(box.read(file));
      const earlier = (time) => time && new Date(Date.parse(time) - minutes * 60_000).toISOString();
      for (const field of ["createdAt", "expiresAt", "idleSince"]) record[field] = earlier(record[field]);
      box.write(`${file}.new`, record);
      renameSync(`${file}.new`, file);
    },
  };
}

/** Held so that the garbage collector closes none. */
const openPipes = [];

/** A process that lives until it is killed, or until this one ends and so closes its stdin. */
export function idleProcess(cwd) {
  const child = Bun.spawn(["cat"], { cwd, stdio: ["pipe", "ignore", "ignore"] });
  openPipes.push(child.stdin);
  return {
    pid: child.pid,
    kill() {
      child.kill("SIGKILL");
      return child.exited;
    },
  };
}

/** One session of a client. `process` stands in for the client as the owner of its leases. */
export function session(box, id = "s1", process = idleProcess(box.root)) {
  const env = { CLAUDECODE: "1", CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: id };
  const { hooks } = settingsIn(box);
  const argvOf = (event) => ["/bin/sh", "-c", hooks[event][0].hooks[0].command];
  const payloadOf = (event, fields) => ({ session_id: id, cwd: box.repo, hook_event_name: event, ...fields });
  const send = (event, fields = {}, options = {}) =>
    box.exec(argvOf(event), { stdin: payloadOf(event, fields), env, ...options });
  const mustSend = (event, fields) => {
    const { exitCode, stdout, stderr } = send(event, fields);
    if (exitCode !== 0) throw new Error(`${event} exited ${exitCode}: ${stderr}`);
    return stdout.trim();
  };
  const contextOf = (event, fields) => JSON.parse(mustSend(event, fields)).hookSpecificOutput.additionalContext;

  const client = {
    process,
    env,
    send,
    async sendWithoutWaiting(event, fields) {
      const stdin = Buffer.from(JSON.stringify(payloadOf(event, fields)));
      const child = Bun.spawn(argvOf(event), { cwd: box.repo, env: { ...box.env, ...env }, stdin, stderr: "pipe" });
      const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
      return { stdout, stderr, exitCode };
    },

    /** These two return what the agent is told. */
    start: (source = "startup", cwd = box.repo) => contextOf("SessionStart", { source, cwd }),
    startAgent: (agent_id, cwd = box.repo) => contextOf("SubagentStart", { agent_id, cwd }),
    stopAgent: (agent_id) => mustSend("SubagentStop", { agent_id }),
    end: (reason = "other") => mustSend("SessionEnd", { reason }),
    create: (name, fields = {}) => mustSend("WorktreeCreate", { name, ...fields }),

    /** The gate's reason, or undefined if it lets the call through. */
    before(tool_name, tool_input, fields = {}) {
      const answer = mustSend("PreToolUse", { tool_name, tool_input, tool_use_id: crypto.randomUUID(), ...fields });
      return answer ? JSON.parse(answer).hookSpecificOutput.permissionDecisionReason : undefined;
    },
    after: (tool_name, tool_input, tool_response) => mustSend("PostToolUse", { tool_name, tool_input, tool_response }),

    /** A Bash call: past the gate, then run. */
    shell(command, fields = {}) {
      const reason = client.before("Bash", { command }, fields);
      if (reason) throw new Error(reason);
      return box.exec(["bash", "-c", command], { env, cwd: fields.cwd });
    },

    /** A worktree sub-agent that has started; returns its tree. */
    busyAgent(agentId) {
      const tree = client.create(`agent-${agentId}`);
      client.startAgent(agentId, tree);
      return tree;
    },
    /** One that has also run `script` in its tree, and stopped. */
    idleAgent(agentId, script = "true") {
      const tree = client.busyAgent(agentId);
      box.sh(script, tree);
      client.stopAgent(agentId);
      return tree;
    },
  };
  return client;
}

export const COMMIT = "touch feature.txt && git add . && git commit -qm 'Add the feature'";

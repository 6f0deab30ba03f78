// A person at each real, interactive client: what `list` says at a prompt, after Esc, and when the turn is over.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { allTurns } from "../../src/engine/state/turns";
import { eventually } from "../support/sandbox";
import { claudeInTerminal } from "./drivers/claude-code";
import { codexInTerminal } from "./drivers/codex";
import { copilotInTerminal } from "./drivers/copilot";
import { geminiInTerminal } from "./drivers/gemini";
import { opencodeInTerminal } from "./drivers/opencode";
import { governed } from "./governed";

const QUESTION = "Which database?";
const options = ["Postgres", "SQLite"].map((label) => ({ label, description: label }));
const questions = (fields = {}) => ({ questions: [{ question: QUESTION, header: "Data", options, ...fields }] });
const WORK = "touch form.txt && git add . && git commit -qm Form && until [ -e ../go ]; do sleep 0.1; done";
const never = () => new Promise(() => {});

/** `dialog` is on the screen while a command waits for approval, and `stop` are the keys that interrupt a turn. */
const CLIENTS = {
  "claude-code": {
    run: claudeInTerminal,
    options: { permissions: ["--permission-mode", "default"] },
    tool: "Bash",
    dialog: "Do you want to proceed?",
    ask: (agent) => agent.call("AskUserQuestion", questions({ multiSelect: false })),
    delegate: (agent, story) => agent.delegate({}, story),
  },
  codex: {
    run: codexInTerminal,
    options: { args: ["-c", "features.default_mode_request_user_input=true"] },
    tool: "Bash",
    dialog: "Yes, proceed",
    shell: (agent, cmd) =>
      agent.call("exec_command", { cmd, login: false, sandbox_permissions: "require_escalated", justification: "?" }),
    ask: (agent) => agent.call("request_user_input", questions({ id: "data" })),
  },
  gemini: {
    run: geminiInTerminal,
    tool: "Shell",
    dialog: "Allow once",
    ask: (agent) => agent.call("ask_user", questions({ type: "choice" })),
  },
  copilot: {
    run: copilotInTerminal,
    tool: "Shell",
    dialog: "Do you want to run this command?",
    stop: ["Escape", "Escape"],
    ask: (agent) =>
      agent.call("ask_user", {
        message: QUESTION,
        requestedSchema: { properties: { data: { type: "string", enum: ["Postgres", "SQLite"] } } },
      }),
  },
  opencode: {
    run: opencodeInTerminal,
    tool: "Bash",
    dialog: "Permission required",
    stop: ["Escape", "Escape"],
    ask: (agent) => agent.call("question", questions()),
  },
};

async function setUp(id) {
  const box = await governed(id, { files: { "work.sh": WORK } });
  const tree = box.data(["spawn", "login"]).lease.path;
  const client = {
    stop: ["Escape"],
    shell: (agent, command) => agent.shell(command),
    delegate: (agent, story) => agent.delegate(story),
    ...CLIENTS[id],
  };
  const shows = (state, message, path = tree) =>
    eventually(() => expect(box.leaseAt(path)).toMatchObject({ state, agent: { client: id, message } }));
  return { box, tree, client, shows };
}

/** A client ignores a key that comes with the dialog, and takes two that come together for one. */
async function press(person, ...keys) {
  for (const key of keys) {
    await Bun.sleep(400);
    person.press(key);
  }
}

describe.each(Object.keys(CLIENTS))("%s", (id) => {
  test("a permission prompt, a question, Esc, a finished turn and a failed one", async () => {
    const { box, tree, client, shows } = await setUp(id);

    await client.run(box, { ...client.options, cwd: tree }, async (person) => {
      const finished = person.prompt(async (agent) => {
        await client.shell(agent, "sh work.sh");
        await client.ask(agent);
      }, "Fix the login form ");
      await shows("waiting", `${client.tool}: sh work.sh`);
      expect(box.leaseAt(tree).purpose).toStartWith("Fix the login form");
      await person.sees(client.dialog);
      expect(box.exists(join(tree, "form.txt"))).toBe(false);
      await press(person, "Enter");
      await shows("running", null);

      box.write(join(box.trees, "go"), "");
      await shows("waiting", QUESTION);
      await person.sees("SQLite");
      await press(person, "Enter");
      await finished;
      await shows("ready", "Done.");

      person.prompt((agent) => client.shell(agent, "touch refused.txt"));
      await shows("waiting", `${client.tool}: touch refused.txt`);
      await person.sees(client.dialog);
      await press(person, "Escape");
      await shows("ready", "Interrupted.");
      expect(box.exists(join(tree, "refused.txt"))).toBe(false);

      await person.promptInVain();
      await shows("running", null);
      await press(person, ...client.stop);
      await shows("ready", "Interrupted.");

      // Some clients put the prompt that was interrupted back in the editor.
      await press(person, "C-u");
      person.breakModel("No credit");
      await person.type("Go on");
      await shows("ready", expect.stringContaining("No credit"));
    });
  });

  test("a sub-agent's prompt, and a client that is killed while it waits", async () => {
    const { box, tree, client, shows } = await setUp(id);

    await client.run(box, { ...client.options, cwd: tree }, async (person) => {
      person.prompt((agent) => client.delegate(agent, (worker) => client.shell(worker, "touch form.txt")));
      await shows("waiting", `${client.tool}: touch form.txt`);
      // The wait is the sub-agent's own, and would show in a lease of its own. Gemini does not name its sub-agents.
      const waiting = allTurns({ stateDir: box.state }).filter(({ status }) => status === "waiting");
      expect(waiting.map(({ key }) => key.split("-")[0])).toEqual([id === "gemini" ? "session" : "agent"]);
      person.kill();
      await eventually(() => expect(box.leaseAt(tree).state).toBe("idle"));
      box.sh("git commit -q --allow-empty -m Half", tree);
      expect(JSON.stringify(box.json(["land", "--all"]))).toContain("cut short");
    });
  });
});

test.each(["codex", "copilot"])("%s: Esc at a sub-agent's prompt stops it, though no hook says so", async (id) => {
  const { box, tree, client } = await setUp(id);

  await client.run(box, { ...client.options, cwd: tree }, async (person) => {
    person.prompt((agent) => client.delegate(agent, (worker) => client.shell(worker, "touch form.txt")));
    await person.sees(client.dialog);
    // Codex's main agent goes on waiting for it, until it is interrupted too.
    await press(person, "Escape", ...(id === "codex" ? ["Escape"] : []));
    await eventually(() => expect(box.leaseAt(tree)).toMatchObject({ state: "idle", agent: { status: "idle" } }));
  });
});

test.each(["gemini", "opencode"])("%s: Esc stops a sub-agent along with the turn", async (id) => {
  const { box, tree, client, shows } = await setUp(id);

  await client.run(box, { cwd: tree }, async (person) => {
    await new Promise((isAsked) => person.prompt((agent) => agent.delegate(() => new Promise(() => isAsked()))));
    await shows("running", null);
    await press(person, ...client.stop);
    await shows("idle", "Interrupted.");
  });
});

test("Claude Code waits at an MCP server's question, at the gate's own, and for a plan's approval", async () => {
  const { box, tree, client, shows } = await setUp("claude-code");
  const tracker = { command: process.execPath, args: [join(import.meta.dir, "drivers/asking-server.ts")] };
  const server = ["--mcp-config", JSON.stringify({ mcpServers: { tracker } })];
  const permissions = [...client.options.permissions, ...server, "--allowedTools", "mcp__tracker__pick,Bash"];
  const grant = "treeward worktree auth grant --operation git-worktree --reason test";

  await claudeInTerminal(box, { permissions, cwd: tree }, async (person) => {
    const asked = person.prompt((agent) => agent.call("mcp__tracker__pick", {}));
    await shows("waiting", "tracker: Which project?");
    await person.sees("Which project?");
    await press(person, "Escape");
    await asked;
    await shows("idle", "Done.");

    person.prompt((agent) => agent.shell(grant));
    await shows("waiting", `Bash: ${grant}`);
    await person.sees(client.dialog);
    await press(person, "Escape");
    await shows("idle", "Interrupted.");

    person.prompt(async (agent) => {
      await agent.call("EnterPlanMode", {});
      box.write(/\S+\/plans\/[\w-]+\.md/.exec(agent.context())[0], "Add a form.");
      await agent.call("ExitPlanMode", {});
    });
    await shows("waiting", "A plan waits for your approval.");
  });
});

describe("an isolated sub-agent of Claude Code", () => {
  /** Calls `act` once the sub-agent has written a file and is thinking. It goes on when `act` says so. */
  async function whileItWorks(env, act) {
    const box = await governed("claude-code");
    await claudeInTerminal(box, { env }, async (person) => {
      const [hasWritten, mayGoOn] = [Promise.withResolvers(), Promise.withResolvers()];
      person.prompt((agent) =>
        agent.delegate({ isolation: "worktree" }, async (worker) => {
          hasWritten.resolve(await worker.shell("touch form.txt && git add . && git commit -qm Form && pwd"));
          await mayGoOn.promise;
          await worker.shell("true");
          await never();
        }),
      );
      const tree = await hasWritten.promise;
      const shows = (state, message) =>
        eventually(() => expect(box.leaseAt(tree)).toMatchObject({ state, agent: { message } }));
      await shows("running", null);
      await act({ box, tree, person, shows, goOn: mayGoOn.resolve });
    });
  }

  test("in the foreground, stops at Esc, and can then be landed by name", () =>
    whileItWorks({ CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" }, async ({ box, tree, person, shows }) => {
      await press(person, "Escape");
      await shows("ready", "Interrupted.");
      box.data(["land", box.leaseAt(tree).leaseId]);
      expect(box.exists("form.txt")).toBe(true);
    }));

  test("in the background, outlasts Esc, and stops when the person stops it", () =>
    whileItWorks({}, async ({ box, tree, person, shows }) => {
      await press(person, "Escape");
      await eventually(() => expect(box.data(["list"]).sessions[0].agent.message).toBe("Interrupted."));
      expect(box.leaseAt(tree).state).toBe("running");
      await press(person, "C-x", "C-k", "C-x", "C-k");
      await shows("ready", "Interrupted.");
    }));

  test("stops when its model fails", () =>
    whileItWorks({}, async ({ person, shows, goOn }) => {
      person.breakModel("No credit");
      goOn();
      await shows("ready", expect.stringContaining("No credit"));
    }));
});

// Each real client tells the installed hooks of a prompt, a turn's end and a session's end.

import { expect, test } from "bun:test";
import { chmodSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { agentById } from "../../src/agents/registry";
import { BINARY, eventually, sandbox } from "../support/sandbox";
import { claude } from "./drivers/claude-code";
import { codex, trustHooks } from "./drivers/codex";
import { copilot } from "./drivers/copilot";
import { gemini, setUpGemini } from "./drivers/gemini";
import { opencode } from "./drivers/opencode";
import { governed } from "./governed";

/** Installs the hooks through a link, which then becomes a script that records each call of the session hook. */
async function recorded(id) {
  const box = sandbox();
  const [link, calls] = [join(box.root, "treeward"), join(box.root, "calls")];
  symlinkSync(BINARY, link);
  if (id === "gemini") setUpGemini(box);
  expect(box.exec([link, "hooks", "install", "--agent", id]).exitCode).toBe(0);
  if (id === "codex") await trustHooks(box);
  rmSync(link);
  box.write(
    link,
    `#!/bin/sh
    [ "$1 $2" = "session hook" ] || exec '${BINARY}' "$@"
    mkdir -p '${calls}'
    call='${calls}'/$(date +%s%N)
    cat >"$call.in"
    '${BINARY}' "$@" <"$call.in" >"$call.out" 2>"$call.err"
    echo $? >"$call.status"
    cat "$call.out"`,
  );
  chmodSync(link, 0o755);

  function heard() {
    const names = readdirSync(calls).filter((name) => name.endsWith(".status"));
    return names.sort().map((name) => {
      const part = (ending) => box.read(join(calls, name.replace("status", ending)));
      const { kind } = agentById(id).readSessionEvent(JSON.parse(part("in")));
      return { kind, printed: part("out") + part("err"), status: Number(part("status")) };
    });
  }
  const moments = () =>
    heard().filter(({ kind }) => /^(prompted|waiting|turn-end|session-end|may-exit|agent-stop)$/.test(kind));
  return { box, link, moments };
}

const silent = (...kinds) => kinds.map((kind) => ({ kind, printed: "", status: 0 }));

const CLIENTS = [
  ["claude-code", claude],
  ["codex", codex],
  ["gemini", gemini],
  ["copilot", copilot],
  ["opencode", opencode],
];

test.each(CLIENTS)("%s finishes and exits, and `land --all` takes its work", async (id, client) => {
  const box = await governed(id);
  const tree = box.data(["spawn", "login"]).lease.path;
  if (id === "gemini") box.write(join(box.home, ".gemini/trustedFolders.json"), { [tree]: "TRUST_FOLDER" });

  await client({ ...box, repo: tree }, (agent) =>
    agent.shell("touch form.txt && git add form.txt && git commit -qm Form"),
  );

  expect(box.data(["land", "--all"])).toMatchObject({ landed: [{ rid: "login" }], skipped: [] });
});

test.each(CLIENTS)(
  "%s tells of each moment once, though a sub-agent has a turn too, and is answered nothing",
  async (id, client) => {
    const { box, moments } = await recorded(id);
    const work = (worker) => worker.shell("true");

    await client(box, (agent) => {
      expect(moments()).toEqual(silent("prompted"));
      return id === "claude-code" ? agent.delegate({}, work) : agent.delegate(work);
    });

    const subAgent = id === "gemini" ? [] : ["agent-stop"];
    const goodbye = id === "copilot" ? "may-exit" : "session-end";
    await eventually(() => expect(moments()).toEqual(silent("prompted", ...subAgent, "turn-end", goodbye)));
  },
);

test("without the binary, Gemini still takes a prompt and ends its turn", async () => {
  const { box, link } = await recorded("gemini");
  rmSync(link);

  const context = await gemini(box, { args: ["--output-format", "json"] }, (agent) => agent.context());

  expect(context).toContain("[thread");
  expect(box.sh("cat ../client-*.log")).toContain('"totalRequests": 1,');
});

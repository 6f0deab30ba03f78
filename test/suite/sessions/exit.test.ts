import { expect, test } from "bun:test";
import { BINARY, eventually } from "../../support/sandbox";
import { observed } from "./client";

/** Calls the hooks of one turn as their parent, like Copilot in an editor, and lives on until its stdin closes. */
const EDITOR = `
const call = (args, fields) => {
  const stdin = Buffer.from(JSON.stringify({ sessionId: "s1", timestamp: 1, cwd: process.cwd(), ...fields }));
  Bun.spawnSync([process.env.BINARY, ...args, "--agent", "copilot"], { stdin });
};
call(["gate", "enforce"], { toolName: "bash", toolArgs: { command: "treeward spawn task" } });
Bun.spawnSync([process.env.BINARY, "spawn", "task"]);
for (let turn = 0; turn < 3; turn++) call(["session", "hook"], { reason: "complete" });
console.log("done");
await Bun.stdin.text();
`;

test("Copilot's tree outlasts its turns, and goes with its process", async () => {
  const box = observed();
  const env = { ...box.env, BINARY, COPILOT_CLI: "1" };
  const editor = Bun.spawn([process.execPath, "-e", EDITOR], { cwd: box.repo, env, stdin: "pipe" });
  await editor.stdout.getReader().read();

  box.sweep();
  expect(box.leases()).toMatchObject([{ rid: "task", status: "active" }]);
  const [{ path }] = box.leases();

  editor.stdin.end();
  await eventually(() => expect(box.exists(path)).toBe(false));
});

// The manual's first steps, with the real client.

import { expect, test } from "bun:test";
import { commandsIn } from "../../support/manual";
import { sandbox } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";

test("spawn starts Claude Code in a lease, which is ready to land once it has finished", async () => {
  const box = sandbox();
  box.data(["hooks", "install"]);
  const [line] = commandsIn("starting.md", "Start an agent");
  const launch = (client, prompt) => ["sh", "-c", line.replace(/claude ".*"/, '"$@"'), "sh", ...client, prompt];

  await claude(box, { launch }, (agent) => agent.shell("touch form.txt && git add . && git commit -qm Form"));

  expect(box.data(["list"]).leases).toMatchObject([
    { rid: "login", tenure: "person", state: "ready", agent: { client: "claude-code", message: "Done." } },
  ]);
  box.data(["land", "--all"]);
  expect(box.exists("form.txt")).toBe(true);
});

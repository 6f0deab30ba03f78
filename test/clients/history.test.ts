// Damage that no command line gives away: a script's, and that of the client's own edit tool.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { claude } from "./drivers/claude-code";
import { codex } from "./drivers/codex";
import { copilot } from "./drivers/copilot";
import { gemini } from "./drivers/gemini";
import { opencode } from "./drivers/opencode";
import { governed } from "./governed";

const FILES = {
  "README.md": "hello\n",
  ".gitignore": ".env\n",
  "tidy.js": `const fs = require("node:fs");
    fs.rmSync("notes.txt");
    for (const name of ["README.md", ".env"]) fs.writeFileSync(name, "");`,
};
const WORK = "echo edited > README.md; echo idea > notes.txt; echo SECRET=1 > .env";
const SHOW = "cat README.md notes.txt .env";

describe.each([
  ["claude-code", claude],
  ["codex", codex],
])("%s", (id, client) => {
  test("an agent rewinds what a script destroyed in its lease, and keeps what it wrote afterwards", async () => {
    const box = await governed(id, { files: FILES });

    await client(box, async (agent) => {
      const tree = await agent.shell("treeward spawn --rid R-1 2>/dev/null");
      const inTree = (command) => agent.shell(`cd ${tree} && ${command} && cd ${box.repo}`);
      await inTree(WORK);
      await inTree("node tidy.js");
      expect(box.sh("cat README.md .env; ls", tree)).toBe("README.md\ntidy.js");
      await agent.write(join(tree, "later.txt"), "later\n");

      expect(await inTree("treeward rewind")).toContain("node tidy.js");
      expect(box.sh(`${SHOW} later.txt`, tree)).toBe("edited\nidea\nSECRET=1\nlater");
    });
  });

  test("the person gets back what the edit tool overwrote, and then what a script destroyed", async () => {
    const box = await governed(id, { files: FILES });
    const plan = join(box.repo, "plan.txt");
    box.sh(WORK);

    await client(box, async (agent) => {
      await agent.shell("node tidy.js");
      // No snapshot of the whole checkout sees this, so only the edit tool's hook can save it.
      box.write(plan, "the person's plan\n");
      if (id === "claude-code") await agent.call("Read", { file_path: plan });
      await agent.write(plan, "something else\n");
    });
    expect(box.sh("cat README.md .env plan.txt")).toBe("something else");

    box.data(["rewind", "plan.txt"]);
    expect(box.read(plan)).toBe("the person's plan\n");
    const script = box.data(["log"]).entries.find(({ summary }) => summary.includes("node tidy.js"));
    box.data(["undo", script.id]);
    expect(box.sh(SHOW)).toBe("edited\nidea\nSECRET=1");
  });
});

const SERVER = { command: process.execPath, args: [join(import.meta.dir, "drivers/asking-server.ts")] };
const SERVERS = JSON.stringify({ mcpServers: { files: { ...SERVER, tools: ["*"] } } });
const FOR_CODEX = `command="${SERVER.command}",args=["${SERVER.args}"],default_tools_approval_mode="approve"`;

test.each([
  [
    "claude-code",
    "mcp__files__clear",
    claude,
    { args: ["--mcp-config", SERVERS], permissions: ["--allowedTools", "mcp__files__clear,Bash"] },
  ],
  ["codex", "mcp__files.clear", codex, { args: ["-c", `mcp_servers.files={${FOR_CODEX}}`] }],
  ["gemini", "mcp_files_clear", gemini, {}],
  ["copilot", "files-clear", copilot, { args: ["--additional-mcp-config", SERVERS] }],
  [
    "opencode",
    "files_clear",
    opencode,
    { config: { mcp: { files: { type: "local", command: [SERVER.command, ...SERVER.args] } } } },
  ],
])("%s: what an MCP server's tool destroys in the middle of a turn comes back", async (id, tool, client, options) => {
  const box = await governed(id);
  if (id === "gemini") {
    const settings = JSON.parse(box.read(".gemini/settings.json"));
    box.write(".gemini/settings.json", { ...settings, mcpServers: { files: SERVER } });
  }

  await client(box, options, async (agent) => {
    await agent.shell("echo draft > notes.txt");
    await agent.call(tool, { file: join(box.repo, "notes.txt") });
  });

  expect(box.read("notes.txt")).toBe("");
  expect(box.data(["rewind"]).step.summary).toBe(tool.replace(".", "__"));
  expect(box.read("notes.txt")).toBe("draft\n");
});

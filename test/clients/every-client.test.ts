import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../support/sandbox";
import { claude } from "./drivers/claude-code";
import { codex } from "./drivers/codex";
import { copilot } from "./drivers/copilot";
import { gemini } from "./drivers/gemini";
import { opencode } from "./drivers/opencode";
import { CONTRACT, dispatchedBy, governed } from "./governed";

const SPAWN = "treeward worktree spawn --rid R-1 --role builder --purpose 'Write the notes'";

describe.each([
  ["claude-code", claude],
  ["codex", codex],
  ["gemini", gemini],
  ["copilot", copilot],
  ["opencode", opencode],
])("%s", (id, client) => {
  test("a raw add is denied with our reason, and a harmless command is untouched", async () => {
    const box = await governed(id);

    await client(box, async (agent) => {
      const refusal = await agent.shell("git worktree add ../raw");
      expect(refusal).toMatch(/\[treeward:\w*REQUIRED\]/);
      expect(refusal).toContain("treeward spawn");

      expect(await agent.shell("echo git worktree add ../raw")).toBe("git worktree add ../raw");
    });

    expect(box.linkedTrees()).toEqual([]);
  });

  test("a grant lets one add through, and no second", async () => {
    const box = await governed(id);
    box.data(["worktree", "auth", "grant", "--operation", "git-worktree", "--reason", "a one-off"]);

    await client(box, async (agent) => {
      expect(await agent.shell(`git worktree add ${box.trees}/first`)).toContain("Preparing worktree");
      expect(await agent.shell("git worktree add ../second")).toMatch(/\[treeward:\w*CONSUMED\]/);
    });

    expect(box.linkedTrees()).toEqual([join(box.trees, "first")]);
  });

  test("the contract reaches the model, which spawns a lease and edits a file in it", async () => {
    const box = await governed(id);

    const tree = await client(box, async (agent) => {
      expect(agent.context()).toContain(CONTRACT);

      const path = await agent.shell(`${SPAWN} 2>/dev/null`);
      await agent.write(join(path, "notes.txt"), "made in a lease\n");
      return path;
    });

    expect(box.leaseAt(tree)).toMatchObject({ rid: "R-1", role: "builder", purpose: "Write the notes" });
    expect(box.read(join(tree, "notes.txt"))).toBe("made in a lease\n");
    expect(box.git("status", "--porcelain")).toBe("");
  });

  test("a tree that holds only commits goes at the session's end, and its branch stays", async () => {
    const box = await governed(id);

    const { branch } = await client(box, async (agent) => {
      const tree = await agent.shell(`${SPAWN} 2>/dev/null`);
      await agent.shell(`cd ${tree} && git commit --allow-empty -m 'Add notes' && cd ${box.repo}`);
      return box.leaseAt(tree);
    });

    await eventually(() => expect(box.linkedTrees()).toEqual([]));
    expect(box.subjectOf(branch)).toBe("Add notes");
  });

  test("what the agent resets and cleans away is saved in silence, and it rewinds its own tree", async () => {
    const box = await governed(id);

    await client(box, async (agent) => {
      expect(agent.context()).toContain("treeward rewind");
      const tree = await agent.shell(`${SPAWN} 2>/dev/null`);
      const inTree = (command) => agent.shell(`cd ${tree} && ${command} && cd ${box.repo}`);
      await inTree("echo edited > README.md && echo idea > notes.txt");

      expect(await inTree("git reset -q --hard && git clean -qfd && ls")).toBe("README.md");
      expect(await inTree("treeward worktree rewind")).toMatch(/^Gave back what step .*git reset/);
      expect(box.sh("cat README.md notes.txt", tree)).toBe("edited\nidea");
    });
  });

  test("the person's work in the main checkout is saved too, and only they may rewind it", async () => {
    const box = await governed(id);
    box.write("README.md", "the person's edit\n");

    await client(box, async (agent) => {
      expect(await agent.shell("git checkout -q README.md && cat README.md")).toBe("hello");
      expect(await agent.shell("treeward worktree rewind")).toContain("[treeward:NEEDS_PERSON]");
    });

    box.data(["worktree", "rewind"]);
    expect(box.read("README.md")).toBe("the person's edit\n");
  });

  test("with nobody to ask, an agent cannot give itself a grant", async () => {
    const box = await governed(id);
    const grant = "treeward worktree auth grant --operation git-worktree --reason mine";

    expect(await client(box, (agent) => agent.shell(grant))).toContain("[treeward:NEEDS_PERSON]");

    expect(box.data(["worktree", "auth", "status"]).grants).toEqual([]);
  });
});

// Claude Code's sub-agents have tests of their own.
describe.each([
  ["codex", codex],
  ["gemini", gemini],
  ["copilot", copilot],
  ["opencode", opencode],
])("a sub-agent of %s", (id, client) => {
  test("is told the contract, is gated, and loses the tree it spawned at session end", async () => {
    const box = await governed(id);

    await client(box, (agent) =>
      agent.delegate(async (worker) => {
        expect(worker.context()).toContain(CONTRACT);
        expect(await worker.shell("git worktree add ../raw")).toContain("[treeward:");

        const tree = await worker.shell(`${SPAWN} 2>/dev/null`);
        expect(box.linkedTrees()).toEqual([tree]);
      }),
    );

    await eventually(() => expect(box.linkedTrees()).toEqual([]));
  });

  test("is started by the call that a dispatch prints, and commits in its lease", async () => {
    const box = await governed(id);

    await client(box, async (agent) => {
      const work = (worker) => {
        const [, enterTree] = /"(cd \/.* && )"/.exec(worker.context());
        return worker.shell(`${enterTree}git commit --allow-empty -m 'Add the feature'`);
      };
      await agent.delegate(work, dispatchedBy(agent, "builder", "R-1"));
      expect(await agent.shell("treeward sub-agent finalize R-1 --outcome done")).toContain("Released");
    });

    expect(["agent/R-1-builder", "main"].map(box.subjectOf)).toEqual(["Add the feature", "init"]);
  });
});

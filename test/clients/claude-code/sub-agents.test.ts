import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { CONTRACT, governed } from "../governed";

const WORKTREE = { isolation: "worktree" };

const whereabouts = (agent) => agent.shell("pwd");

test("a worktree sub-agent lands in a leased tree, and is told the contract and its lease", async () => {
  const box = await governed("claude-code");

  await claude(box, async (agent) => {
    const worker = await agent.delegate(WORKTREE, async (worker) => {
      const briefing = worker.context();
      const lease = box.leaseAt(await whereabouts(worker));
      expect(briefing).toContain(CONTRACT);
      expect(briefing).toContain(lease.branch);
      return lease;
    });

    const name = `agent-${worker.id}`;
    expect(worker.outcome).toMatchObject({ path: join(box.trees, name), branch: `agent/${name}` });
  });
});

test("a plain sub-agent is told the contract, is gated, and loses the tree it spawned at session end", async () => {
  const box = await governed("claude-code");

  await claude(box, (agent) =>
    agent.delegate({}, async (worker) => {
      expect(worker.context()).toContain(CONTRACT);
      expect(await worker.shell("git worktree add ../raw")).toContain("[treeward:");

      const tree = await worker.shell("treeward worktree spawn --rid R-1 2>/dev/null");
      expect(box.linkedTrees()).toEqual([tree]);
    }),
  );

  await eventually(() => expect(box.linkedTrees()).toEqual([]));
});

test("of five parallel sub-agents, only the editor's tree and the committer's branch remain", async () => {
  const box = await governed("claude-code");

  const [committer, editor] = await claude(box, async (agent) => {
    const workers = await Promise.all([
      agent.delegate(WORKTREE, async (worker) => {
        await worker.shell("touch feature.txt && git add . && git commit -m 'Add the feature'");
        return box.leaseAt(await whereabouts(worker));
      }),
      agent.delegate(WORKTREE, async (worker) => {
        const tree = await whereabouts(worker);
        await worker.write(join(tree, "draft.txt"), "half done\n");
        return box.leaseAt(tree);
      }),
      agent.delegate(WORKTREE, whereabouts),
      agent.delegate(WORKTREE, whereabouts),
      agent.delegate(WORKTREE, whereabouts),
    ]);
    expect(box.linkedTrees()).toHaveLength(5);
    return workers.map(({ outcome }) => outcome);
  });

  await eventually(() => {
    expect(box.linkedTrees()).toEqual([editor.path]);
    expect(box.leases()).toMatchObject([{ leaseId: editor.leaseId }]);
    const branches = box.git("branch", "--format=%(refname:short)").split("\n");
    expect(branches.toSorted()).toEqual([committer.branch, editor.branch, "main"].toSorted());
  });
  expect(box.read(join(editor.path, "draft.txt"))).toBe("half done\n");
  expect(box.subjectOf(committer.branch)).toBe("Add the feature");
});

test("five waves of ten sub-agents all get a tree, though fewer may exist at once", async () => {
  const box = await governed("claude-code");

  await claude(box, async (agent) => {
    for (let wave = 1; wave <= 5; wave++) {
      const workers = await Promise.all(Array.from({ length: 10 }, () => agent.delegate(WORKTREE, whereabouts)));
      for (const { id, outcome } of workers) expect(outcome).toBe(join(box.trees, `agent-${id}`));
    }
    expect(box.linkedTrees().length).toBeLessThanOrEqual(32);
  });

  await eventually(() => expect(box.leases()).toEqual([]), 120_000);
  expect(box.linkedTrees()).toEqual([]);
});

test("a sub-agent resumed by SendMessage finds its tree as it left it", async () => {
  const box = await governed("claude-code");

  await claude(box, async (agent) => {
    const worker = await agent.delegate(WORKTREE, (worker) => worker.shell("touch draft.txt && pwd"));

    await agent.resume(worker, async (resumed) => {
      expect(await whereabouts(resumed)).toBe(worker.outcome);
      expect(await resumed.shell("git status --short")).toBe("?? draft.txt");
    });
  });
});

test.each(["id", "name"])("a sub-agent resumed by its %s gets back the tree that was collected", async (address) => {
  const box = await governed("claude-code", { config: "[worktree]\nmax_active = 1\n" });

  await claude(box, async (agent) => {
    const worker = await agent.delegate({ ...WORKTREE, name: "builder" }, async (worker) => {
      await worker.shell("git commit --allow-empty -m 'First half'");
      return box.leaseAt(await whereabouts(worker));
    });
    const { path, branch } = worker.outcome;
    await agent.delegate(WORKTREE, whereabouts);
    expect(box.exists(path)).toBe(false);

    await agent.resume({ ...worker, to: worker[address] }, async (resumed) => {
      expect(await whereabouts(resumed)).toBe(path);
      await resumed.shell("git commit --allow-empty -m 'Second half'");
    });

    expect(box.git("log", "--format=%s", `main..${branch}`)).toBe("Second half\nFirst half");
  });
});

test("a workflow's agent holds a leased tree, which ends with the session", async () => {
  const box = await governed("claude-code");

  await claude(box, (agent) =>
    agent.workflow(async (worker) => {
      const lease = box.leaseAt(await whereabouts(worker));
      expect(lease).toMatchObject({ rid: expect.stringMatching(/^wf_/), holders: [expect.stringMatching(/^agent-/)] });
      expect(worker.context()).toContain(CONTRACT);
    }),
  );

  await eventually(() => expect(box.linkedTrees()).toEqual([]));
});

test("parallel sub-agents each give their lease their own task and name, by their first call", async () => {
  const box = await governed("claude-code");
  const tasks = ["login", "search", "docs"].map((name) => ({
    name,
    description: `Work on ${name}`,
    isolation: "worktree",
  }));

  await claude(box, (agent) =>
    Promise.all(
      tasks.map((task) =>
        agent.delegate(task, async (worker) => {
          const { name, purpose } = JSON.parse(await worker.shell("treeward status --json")).data.lease;
          expect({ name, purpose }).toEqual({ name: task.name, purpose: task.description });
        }),
      ),
    ),
  );
});

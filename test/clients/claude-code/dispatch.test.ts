import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { dispatchedBy, governed } from "../governed";

test("a dispatched sub-agent commits on its lease's branch, and its report outlives the tree", async () => {
  const box = await governed("claude-code");

  const lease = await claude(box, async (agent) => {
    const builder = await agent.delegate(dispatchedBy(agent, "builder", "R-1"), async (builder) => {
      const path = await builder.shell("pwd");
      expect(box.leases()).toMatchObject([{ path, rid: "R-1", role: "builder" }]);

      await builder.shell("touch feature.txt && git add . && git commit -m 'Add the feature'");
      await builder.shell("echo 'It works.' | treeward sub-agent artifact --rid R-1 --role builder");
      return box.leaseAt(path);
    });

    await agent.shell("treeward sub-agent finalize --rid R-1 --role builder --outcome done");
    await eventually(() => expect(box.linkedTrees()).toEqual([]));
    return builder.outcome;
  });

  expect(box.subjectOf(lease.branch)).toBe("Add the feature");
  expect(box.subjectOf("main")).toBe("init");
  expect(box.read(`.treeward/_runtime/${lease.sessionId}/builder/requests/R-1.md`)).toBe("It works.\n");
});

test("sub-agents dispatched together each get the lease of their own request", async () => {
  const box = await governed("claude-code");
  const rids = ["R-1", "R-2", "R-3"];

  await claude(box, async (agent) => {
    const ownRid = async (worker) => box.leaseAt(await worker.shell("pwd")).rid;
    const workers = await Promise.all(rids.map((rid) => agent.delegate(dispatchedBy(agent, "builder", rid), ownRid)));

    expect(workers.map(({ outcome }) => outcome)).toEqual(rids);
    expect(box.leases()).toHaveLength(3);
  });
});

test("`dispatch -- claude -p` gives the client its task on stdin and a tree that it cannot write outside", async () => {
  const box = await governed("claude-code");
  const launch = (client, task) => [
    ...["treeward", "sub-agent", "dispatch", "--role", "builder", "--rid", "R-1", "--prompt", task],
    ...["--", ...client],
  ];

  await claude(box, { launch }, async (agent) => {
    expect(await agent.shell("pwd")).toBe(join(box.trees, "R-1-builder"));
    expect(await agent.shell(`git -C ${box.repo} commit --allow-empty -m Astray`)).toContain("OUTSIDE_LEASE");
    await agent.shell("git commit --allow-empty -m 'Add the feature'");
  });

  await eventually(() => expect(box.linkedTrees()).toEqual([]));
  expect(["agent/R-1-builder", "main"].map(box.subjectOf)).toEqual(["Add the feature", "init"]);
});

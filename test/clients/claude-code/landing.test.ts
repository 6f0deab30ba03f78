import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { claude } from "../drivers/claude-code";
import { governed } from "../governed";

const WORKTREE = { isolation: "worktree" };
const TASKS = {
  parser: "echo parser > parser.txt",
  printer: "echo printer > printer.txt",
  docs: "echo docs > docs.txt",
  title: "echo Title > README.md",
  subtitle: "echo Subtitle > README.md",
  experiment: "echo broken > experiment.txt",
};

test("an orchestrator fans out six sub-agents, lands four, discards one and resolves one conflict", async () => {
  const config = `[land]\ncheck = ['echo run >> "$HOME/runs"', "test ! -e experiment.txt"]\n`;
  const box = await governed("claude-code", { config });
  box.data(["trust", "--yes"]);

  await claude(box, async (agent) => {
    expect(agent.context()).toContain("treeward land <rid>");
    const working = Object.entries(TASKS).map(async ([name, script]) => {
      const task = (worker) => worker.shell(`${script} && git add -A && git commit -qm ${name}`);
      return [name, await agent.delegate(WORKTREE, task)];
    });
    const workers = Object.fromEntries(await Promise.all(working));
    const rids = (...names) => names.map((name) => `agent-${workers[name].id}`).join(" ");

    const report = await agent.shell(
      `treeward worktree land ${rids("parser", "printer", "docs", "title", "subtitle")}`,
    );
    expect(report.match(/Landed /g)).toHaveLength(4);
    expect(report).toMatch(/It conflicts with main .* in README.md/);
    expect(box.read(join(box.home, "runs"))).toBe("run\n");

    expect(await agent.shell(`treeward worktree discard ${rids("experiment")}`)).toContain("Discarded");

    // The report ends with the commands that show the conflict in the lease, and the one that lands it afterwards.
    const commands = report.match(/(git -C|treeward (restore|land \w)).*/g);
    expect(await agent.shell(commands.slice(0, -1).join(" && "))).toContain("CONFLICT (content)");
    await agent.resume(workers.subtitle, (worker) => worker.shell("echo Both > README.md && git commit -qam Resolve"));
    // The client reports a resumed sub-agent's stop only after its last turn.
    await eventually(() => expect(box.leases()).toMatchObject([{ busy: [] }]));
    expect(await agent.shell(commands.at(-1))).toContain("Landed ");

    expect([box.linkedTrees(), box.git("branch", "--format=%(refname:short)")]).toEqual([[], "main"]);
  });

  const { leases, awaitingMerge } = box.data(["worktree", "list"]);
  expect([leases, awaitingMerge, box.git("status", "--porcelain")]).toEqual([[], [], ""]);
  expect(box.sh("cat README.md *.txt").split("\n")).toEqual(["Both", "docs", "parser", "printer"]);
});

test("a sub-agent cannot land its own work in the main checkout", async () => {
  const box = await governed("claude-code");

  await claude(box, (agent) =>
    agent.delegate(WORKTREE, async (worker) => {
      await worker.shell("git commit -q --allow-empty -m Work");
      expect(await worker.shell("treeward worktree land")).toContain("the person's decision");
    }),
  );

  expect(box.subjectOf("main")).toBe("init");
});

import { describe, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { addSubmodule, CRASHES, commit, expectAgreement, killAtGit } from "../leases/support";
import { settings, withSpares } from "./support";

async function expectNothingLeft(box) {
  box.drain();
  for (const { leaseId } of box.leases()) box.must("release", leaseId);
  await expectAgreement(box);
  expect(box.spares()).toEqual([]);
  box.configure(settings());
}

describe.each(Object.keys(CRASHES))("killed %s each git that it runs", (when) => {
  test("warm leaves no half-made spare to claim", async () => {
    const box = withSpares();
    let step = 1;
    for (; killAtGit(box, ["warm"], step, when); step++) {
      expect(box.spares().filter(({ status }) => status === "ready")).toEqual([]);
      await expectNothingLeft(box);
    }
    expect(step).toBeGreaterThan(4);
  });

  test("a claim leaves nothing after prune", async () => {
    const box = withSpares();
    addSubmodule(box);
    for (let step = 1; ; step++) {
      const [spare] = box.warm();
      commit(box, box.repo, `file-${step}`);
      if (!killAtGit(box, ["spawn", "--rid", "task"], step, when)) {
        expect([step > 8, box.cameFrom(box.leases()[0], spare)]).toEqual([true, true]);
        break;
      }
      await expectNothingLeft(box);
    }
  });

  test("a removal loses no work", () => {
    const box = withSpares();
    for (let step = 1, wasKilled = true; wasKilled; step++) {
      box.configure(settings());
      const [{ id, path }] = box.warm();
      box.write(join(path, "notes.md"), "mine\n");
      box.configure(settings({ count: 0 }));
      wasKilled = killAtGit(box, ["warm"], step, when);
      box.must("prune");
      expect(box.must("status", id).lease.work).toMatchObject([{ paths: ["notes.md"] }]);
    }
  });
});

test("a prepare that is killed leaves its files in a rescue", async () => {
  const box = withSpares({ prepare: ["echo half >half.txt; kill -9 $PPID"] });
  box.run(["worktree", "warm"]);
  const [{ id }] = box.spares();
  box.must("prune");
  await expectAgreement(box);
  expect(box.must("status", id).lease.ending.rescued).toEqual(["1 untracked file (half.txt)"]);
});

// No git runs between these steps of a handover, so the state that a kill would leave is made by hand.
test.each([
  ["before the rename", ""],
  ["after the rename", 'mv -T "$spare" "$tree"'],
  ["after the index has moved", 'mv -T "$spare" "$tree"; mv .git/worktrees/*treeward*/index .git/worktrees/task/'],
])("a handover that was killed %s is undone", async (_, rest) => {
  const box = withSpares();
  const [spare] = box.warm();
  for (let step = 1; box.spares()[0].status !== "claimed"; step++) {
    box.must("prune");
    killAtGit(box, ["spawn", "--rid", "task"], step, "before");
  }
  const [{ leaseId, path }] = box.leases();
  const handover = { leaseId, link: box.read(join(path, ".git")) };
  box.rewrite({}, { handover }, join(box.state, "spares", `${spare.id}.json`));
  box.sh(`spare=${spare.path} tree=${path}; rm $tree/.git; ${rest}`);
  await expectNothingLeft(box);
  expect(box.must("list", "--all").ended).toEqual([]);
});

test("parallel spawns never share a spare", async () => {
  const box = withSpares({ count: 3 });
  const spares = box.warm();
  const names = ["a", "b", "c", "d", "e", "f"];
  const results = await Promise.all(names.map((rid) => box.start(["worktree", "spawn", "--rid", rid])));
  const trees = results.map(({ stdout }) => stdout.trim());
  expect(new Set(trees.map((tree) => box.read(join(tree, "node_modules/tool")))).size).toBe(6);
  expect(trees).toEqual(expect.arrayContaining(spares.map(({ path }) => fs.realpathSync(path))));
  expect(box.warm()).toHaveLength(3);
  await expectNothingLeft(box);
});

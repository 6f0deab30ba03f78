import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { bystander } from "../leases/support";
import { withSpares } from "./support";

test("a purge names a spare that someone has worked in before it deletes it", () => {
  const box = withSpares({ count: 2 });
  const [clean, used] = box.warm();
  box.write(join(used.path, "notes.md"), "mine\n");
  const { message } = box.json(["uninstall", "--purge"]);
  expect([message.includes(used.path), message.includes(clean.path)]).toEqual([true, false]);
  expect(box.run(["uninstall", "--dry-run"]).stdout).toContain(`would delete spare ${clean.id}`);
  expect(box.spares()).toHaveLength(2);
});

test("an uninstall leaves a spare that is worked or stood in as a plain, unlocked worktree", async () => {
  const box = withSpares({ count: 2 });
  const [used, occupied] = box.warm();
  box.write(join(used.path, "notes.md"), "mine\n");
  await using _ = bystander(occupied.path);
  expect(box.data(["uninstall"]).unlocked.sort()).toEqual([used.path, occupied.path].sort());
  expect(box.git("worktree", "list")).not.toContain("locked");
  expect(box.read(join(used.path, "notes.md"))).toBe("mine\n");
});

test("a purge leaves no spare behind, though a process stands in it", async () => {
  const box = withSpares();
  await using _ = bystander(box.warm()[0].path);
  box.data(["uninstall", "--purge", "--yes"]);
  expect([box.exists(box.trees), box.git("worktree", "list").split("\n").length]).toEqual([false, 1]);
});

test("a purge keeps the record of another user's spare", () => {
  const box = withSpares();
  const [spare] = box.warm();
  box.rewrite({}, { uid: process.getuid() + 1 }, join(box.state, "spares", `${spare.id}.json`));
  expect(box.json(["uninstall", "--purge", "--yes"]).message).toContain(spare.path);
  expect(box.spares()).toEqual([spare]);
});

test("prune removes a link whose lease has ended without it, and none of a live lease", () => {
  const box = withSpares({ count: 2 });
  const warmed = box.warm();
  const leases = [box.spawn("ended"), box.spawn("away")];
  const [dead, live] = leases.map((lease) => warmed.find((spare) => box.cameFrom(lease, spare)).path);
  box.drain();
  box.must("release", "ended");
  // As version 0.1.0 leaves it.
  fs.symlinkSync("ended", dead);
  box.git("worktree", "move", "--force", "--force", leases[1].path, join(box.root, "elsewhere"));
  // A refill that is still running in the background may remove it first.
  box.must("prune");
  expect(fs.readdirSync(box.trees).map((name) => join(box.trees, name))).toEqual([live]);
  expect(fs.realpathSync(live)).toBe(join(box.root, "elsewhere"));
});

test("a link that git clean has deleted shows in doctor, and comes back", () => {
  const box = withSpares({ more: 'root = ".trees"' });
  box.warm();
  const { path } = box.spawn();
  box.drain();

  box.git("clean", "-fdx", ".trees");
  expect(box.exec(["sh", "node_modules/tool"], { cwd: path }).stdout).toBe("");
  expect(box.run(["doctor"]).stdout).toContain("the link under its spare's name is gone");
  box.must("prune");
  expect(box.sh("sh node_modules/tool", path)).toBe("hello");
});

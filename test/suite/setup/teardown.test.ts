import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { project } from "./support";

/** Each verb fails while a file such as `$JOURNAL.no-destroy-db` exists. */
const step = (words) => `'! test -e "$JOURNAL.no-${words.replace(" ", "-")}" && echo ${words} >> "$JOURNAL"'`;
const resource = (name) =>
  `[worktree.resources.${name}]\ncreate = ${step(`create ${name}`)}\ndestroy = ${step(`destroy ${name}`)}\n`;
const CONFIG = `[worktree]\nteardown = [${step("stop one")}, ${step("stop two")}]\n${resource("db")}${resource("cache")}`;
const CREATED = ["create db", "create cache"];
const UNDONE = ["stop one", "stop two", "destroy cache", "destroy db"];

const block = (box, name) => box.write(`../journal.no-${name}`, "");
const unblock = (box, name) => rmSync(join(box.root, `journal.no-${name}`));

test("teardown runs its commands in order, then destroys in reverse, once; setup then starts over", () => {
  const box = project(CONFIG);
  const { path } = box.spawn();
  box.data(["worktree", "teardown", "task"]);
  box.data(["worktree", "teardown", "task"]);
  expect(box.journal()).toEqual([...CREATED, ...UNDONE]);
  expect(box.exists(path)).toBe(true);
  box.data(["worktree", "setup", "task"]);
  box.data(["worktree", "release", "task"]);
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual([...CREATED, ...UNDONE, ...CREATED, ...UNDONE]);
});

test("a failed destroy stays owed, is shown, and is retried without the folder or the config", () => {
  const box = project(CONFIG);
  const { path } = box.spawn();
  block(box, "destroy-cache");
  expect(box.run(["worktree", "release", "task"]).stderr).toContain("destroy cache");
  expect(box.exists(path)).toBe(false);
  rmSync(join(box.repo, "treeward.toml"));
  expect(box.run(["worktree", "prune"]).exitCode).toBe(1);
  expect(box.run(["worktree", "list"]).stdout).toContain("destroy cache");
  unblock(box, "destroy-cache");
  box.data(["worktree", "prune"]);
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual([...CREATED, "stop one", "stop two", "destroy db", "destroy cache"]);
  expect(box.run(["worktree", "list"]).stdout).not.toContain("destroy");
});

test("a failed teardown of a live lease says so, and running it again does only what is owed", () => {
  const box = project(CONFIG);
  box.spawn();
  block(box, "stop-one");
  expect(box.json(["worktree", "teardown", "task"])).toMatchObject({ code: "TEARDOWN_FAILED" });
  unblock(box, "stop-one");
  box.data(["worktree", "teardown", "task"]);
  expect(box.journal()).toEqual([...CREATED, ...UNDONE.slice(1), "stop one"]);
});

test("a create that fails is destroyed too, and a failed rollback stays owed", () => {
  const box = project(CONFIG);
  block(box, "create-cache");
  block(box, "destroy-db");
  expect(box.json(["worktree", "spawn", "--rid", "task"]).message).toContain("rollback is not complete: destroy db");
  unblock(box, "destroy-db");
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual(["create db", ...UNDONE]);
});

test("a spawn that is killed during create leaves the destroy on record", async () => {
  const box = project(`[worktree.resources.db]
create = 'echo create >> "$JOURNAL"; cd /; kill -9 $PPID'
destroy = 'echo destroy >> "$JOURNAL"'`);
  await box.start(["worktree", "spawn", "--rid", "task"]);
  await eventually(() => {
    box.run(["worktree", "prune"]);
    expect(box.journal()).toEqual(["create", "destroy"]);
  });
  expect(box.leases()).toEqual([]);
});

test("with the folder deleted by hand, teardown has the base's scripts and is not in the main checkout", () => {
  const files = { "down.sh": 'echo "$(basename "$PWD") $TREEWARD_RID" >> "$JOURNAL"; rm README.md', "README.md": "" };
  const box = project('[worktree]\nteardown = ["sh down.sh"]', { files });
  rmSync(box.spawn().path, { recursive: true });
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual(["task task"]);
  expect(box.changesIn(box.repo)).toBe("");
});

test("what was accepted is what is undone, whatever the config says later", () => {
  const box = project(CONFIG);
  box.spawn();
  box.write("treeward.toml", CONFIG.replaceAll("echo", "echo changed"));
  box.data(["worktree", "release", "task"]);
  expect(box.journal()).toEqual([...CREATED, ...UNDONE]);
});

test("an old debt is paid with its own values, and spares the resources of the restored lease", () => {
  const box = project(`[worktree.resources.db]
create = "true"
destroy = '! test -e "$JOURNAL.no-drop" && echo "$TREEWARD_SLUG" >> "$JOURNAL"'`);
  const first = box.spawn();
  block(box, "drop");
  box.run(["worktree", "release", "task"]);
  const second = box.data(["worktree", "restore", "task", "--as", "again"]).lease;
  unblock(box, "drop");
  box.data(["worktree", "prune"]);
  expect(box.journal()).toEqual([first.env.TREEWARD_SLUG]);
  box.data(["worktree", "release", second.leaseId]);
  expect(box.journal()).toEqual([first.env.TREEWARD_SLUG, second.env.TREEWARD_SLUG]);
});

test("a destroy that hangs is stopped and stays owed", () => {
  const config = '[worktree.resources.db]\ncreate = "true"\ndestroy = "sleep 600"';
  const box = project(config);
  box.spawn();
  box.write("treeward.toml", `[worktree]\nsetup_timeout = "200ms"\n${config}`);
  box.data(["trust", "--yes"]);
  expect(box.json(["worktree", "teardown", "task"]).message).toContain("destroy db (timed out");
});

test("prunes at once pay a debt once", async () => {
  const box = project(CONFIG);
  box.spawn();
  block(box, "destroy-db");
  box.run(["worktree", "release", "task"]);
  unblock(box, "destroy-db");
  await Promise.all([1, 2, 3, 4].map(() => box.start(["worktree", "prune"])));
  expect(box.journal()).toEqual([...CREATED, ...UNDONE]);
});

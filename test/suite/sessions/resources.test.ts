import { expect, test } from "bun:test";
import { session, wired } from "./client";

const [CREATE, DESTROY] = [`'touch "$HOME/db"'`, `'rm "$HOME/db"'`];

test.each([
  ["a resource", `[worktree.resources.db]\ncreate = ${CREATE}\ndestroy = ${DESTROY}`],
  ["what a teardown command removes", `setup = [${CREATE}]\nteardown = [${DESTROY}]`],
])("%s of a stopped sub-agent lasts as long as its session", async (_, commands) => {
  const box = wired({ config: `[worktree]\nmax_active = 1\n${commands}` });
  box.data(["trust", "--yes"]);
  const client = session(box);
  const tree = client.idleAgent("a1");
  box.age(tree, 600);

  box.sweep();
  expect(box.run(["gc"]).stdout).toContain("its session may resume it");
  const refused = box.json(["spawn", "another"]);
  expect(refused).toMatchObject({ code: "MAX_ACTIVE", message: expect.stringContaining("may resume it") });
  expect([box.exists(tree), box.exists(`${box.home}/db`)]).toEqual([true, true]);

  await client.process.kill();
  box.sweep();
  expect([box.exists(tree), box.exists(`${box.home}/db`)]).toEqual([false, false]);
});

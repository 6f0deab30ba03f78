import { expect, test } from "bun:test";
import { join } from "node:path";
import { DEMO_FILES, playSubAgents } from "../../../scripts/demo";
import { eventually, PROJECT_DIR, sandbox } from "../../support/sandbox";

async function commandsIn(page) {
  const text = await Bun.file(join(PROJECT_DIR, page)).text();
  return [...text.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join("");
}

test("the commands of a day, and of a teammate's start, work as the manual says", async () => {
  const box = sandbox({ files: DEMO_FILES });
  box.sh((await commandsIn("docs/teams.md")).replace("treeward trust", "treeward trust --yes"));
  playSubAgents(box.repo, box.env);
  await eventually(() => expect(box.data(["log", "lockout"]).entries[0].kind).toBe("step"));

  const said = box.sh(`${await commandsIn("docs/a-day.md")}pwd`);

  expect(said).toMatch(/^docs +Write the user guide +waiting/m);
  expect(said).toContain("login conflicts with lockout in\n  src/login.js");
  expect(said).toEndWith(box.repo);
  expect(box.git("log", "--format=%s").split("\n")).toEqual(["Add a notice", "init"]);
  const { leases, awaitingMerge } = box.data(["list"]);
  expect([leases, awaitingMerge].map((rows) => rows.map(({ name }) => name).sort())).toEqual([
    ["docs", "lockout"],
    ["login", "search"],
  ]);
  expect(box.sh('cat "$(treeward path lockout)/src/login.js"')).toContain("attempts = 1");
});

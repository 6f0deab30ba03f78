// The commands in the guides, run as they stand. The client suite runs the one that starts Claude Code.

import { expect, test } from "bun:test";
import { DEMO_FILES, playSubAgents } from "../../../scripts/demo";
import { commandsIn } from "../../support/manual";
import { eventually, sandbox } from "../../support/sandbox";
import { session, wired } from "../sessions/client";
import { team } from "../team/support";

test("Starting", () => {
  const box = sandbox();
  box.sh(commandsIn("starting.md", "Wire a repository").join(""));
  box.data(["spawn", "login"]);

  expect(box.sh(commandsIn("starting.md", "Start an agent")[1])).toMatch(/^login +idle.*Released/ms);
});

test("A day alone", async () => {
  const box = sandbox({ files: DEMO_FILES });
  box.sh(commandsIn("teams.md", "Rolling it out").join(""));
  playSubAgents(box.repo, box.env);
  await eventually(() => expect(box.data(["log", "lockout"]).entries[0].kind).toBe("step"));

  const said = box.sh(`${commandsIn("a-day.md").join("")}pwd`);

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

test("A day in a team", () => {
  const box = team({ config: '[land]\ncheck = ["test -s README.md"]\n' });
  box.data(["trust", "--yes"]);
  for (const rid of ["login", "search"]) box.leaseWith(rid);
  box.matePushes("echo mate > mate.txt");
  const [offer, goOn] = commandsIn("teams.md", "From a lease to main");

  expect(box.sh(offer)).toMatch(/^login +pushed.*passed/m);
  box.matePushes("echo nit > nit.txt", "agent/login");
  box.sh(goOn);
  expect(box.git("ls-tree", "--name-only", box.onOrigin("agent/login"))).toMatch(/login.txt.*mate.txt.*nit.txt/s);

  box.squashOnOrigin("agent/login");
  box.sh(commandsIn("teams.md", "From a lease to main")[2]);
  expect(box.leases().map(({ rid }) => rid)).toEqual(["search"]);
});

test("Getting work back", () => {
  const box = wired({ files: DEMO_FILES });
  const claude = session(box);
  claude.shell("echo 'a day of work' > src/login.js");
  claude.shell("git checkout .");

  expect(box.sh(commandsIn("history.md")[0])).toContain("-a day of work");
  expect(box.read("src/login.js")).toBe("a day of work\n");
});

test("Reading a rescue by hand", () => {
  const box = sandbox();
  const { leaseId, path } = box.data(["spawn", "login"]).lease;
  box.sh("echo staged > README.md; git add .; echo draft > notes", path);
  box.data(["release", "login", "--force"]);
  const hash = new Bun.CryptoHasher("sha256").update("draft\n").digest("hex");
  const [commands] = commandsIn("history.md", "Reading a rescue by hand");

  expect(box.sh(commands.replaceAll("ID", leaseId).replace("HASH", hash))).toMatch(new RegExp(`${hash}.*staged$`, "s"));
  expect(box.read("../recovered")).toBe("draft\n");
});

test("Setting a project up", () => {
  const box = sandbox({ files: { Makefile: "test:\n\ttrue\n" } });
  box.sh(commandsIn("setup.md")[0]);
  expect(box.data(["list"]).spares.map(({ status }) => status)).toEqual(["ready", "ready"]);
});

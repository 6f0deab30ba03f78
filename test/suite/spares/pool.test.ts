import { expect, test } from "bun:test";
import { join } from "node:path";
import { eventually, sandbox } from "../../support/sandbox";
import { commit, daysAgo, expectAgreement, project } from "../leases/support";
import { INSTALL, settings, withSpares } from "./support";

const start = (box) => box.hook("session hook", { hook_event_name: "SessionStart", source: "startup" });
const doctorOn = (box) => box.json(["doctor"]).data.checks.filter(({ name }) => name === "spares");

test("a session's start fills the pool at low priority, and a claim refills it", async () => {
  const box = withSpares({ count: 2, prepare: [INSTALL, "nice >>~/priorities"] });
  start(box);
  await box.refilled(2);
  expect(box.lines("priorities")).toEqual(["19", "19"]);
  expect(box.runsIn(box.spawn())).toBe(0);
  await box.refilled(2);
});

test("a spare is no lease", () => {
  const box = withSpares({ count: 2, more: "max_active = 1" });
  const [spare] = box.warm();
  expect(box.must("list")).toMatchObject({ leases: [], unmanaged: [], strays: [] });
  expect(box.run(["worktree", "list"]).stdout).toBe("No leases.\n\nSpares: 2 ready.\n");
  expect([box.must("gc").done, box.must("prune").done]).toEqual([[], []]);
  expect(doctorOn(box)).toMatchObject([{ detail: "2 of 2 ready" }]);
  expect(box.attempt("adopt", spare.path).code).toBe("NOT_ADOPTABLE");
  box.drain();
  expect(box.exists(join(box.state, "sessions"))).toBe(false);
  box.configure(settings({ count: 2, more: "max_active = 1" }));
  box.warm();
  expect(box.runsIn(box.spawn())).toBe(0);
});

test("the gate keeps a holder out of a spare, and says what it is to whoever would remove it", () => {
  const box = withSpares();
  const { path } = box.create("mine");
  box.hook("session hook", { hook_event_name: "SessionStart", source: "startup", cwd: path });
  const [spare] = box.warm();
  const call = (tool_name, tool_input) =>
    box.hook("gate enforce", { hook_event_name: "PreToolUse", cwd: path, tool_name, tool_input }).stdout;
  expect(call("Write", { file_path: join(spare.path, "x") })).toContain("is in a spare");
  expect(call("Bash", { command: `git worktree remove ${spare.path}` })).toContain("is a spare");
});

test("spares and prepare need trust, and lose it when the commands change", () => {
  const box = sandbox({ config: settings() });
  const warm = () => box.data(["worktree", "warm"]).spares;
  expect(warm()).toEqual([]);
  expect(box.data(["trust", "--yes"])).toMatchObject({
    commands: [{ where: "prepare", command: INSTALL }],
    settings: [{ key: "worktree.spares", value: 1 }],
  });
  expect(warm()).toHaveLength(1);
  box.write("treeward.toml", `${settings()}setup = ["true"]`);
  const { path, warnings } = box.data(["worktree", "spawn", "--rid", "task"]).lease;
  expect([box.exists(join(path, "build.log")), warnings.join()]).toEqual([false, expect.stringContaining("skipped")]);
});

test.each(["17", "-1", '"2"', "1.5"])("spares = %s is refused", (count) => {
  expect(withSpares({ count }).attempt("warm")).toMatchObject({ code: "CONFIG_INVALID" });
});

test("warm moves a spare to the base, and replaces one whose inputs have changed", () => {
  const box = withSpares();
  const [{ id }] = box.warm();
  commit(box, box.repo, "feature.txt");
  expect(box.warm()).toMatchObject([{ id, commit: box.git("rev-parse", "HEAD") }]);
  expect(box.lines("prepared")).toHaveLength(1);
  commit(box, box.repo, "pnpm-lock.yaml");
  expect(box.warm()[0].id).not.toBe(id);
  expect(box.runsIn(box.spawn())).toBe(0);
});

test("a failing prepare leaves nothing, backs off and shows in doctor", async () => {
  const box = withSpares({
    prepare: ["echo try >>~/tries; echo half >half; test -e ~/mended || { echo broken; exit 3; }"],
  });
  expect(box.attempt("warm")).toMatchObject({ code: "SETUP_FAILED", message: expect.stringContaining("broken") });
  await expectAgreement(box);
  box.run(["background", "refill-spares"]);
  expect(box.lines("tries")).toHaveLength(1);
  const [{ detail }] = doctorOn(box);
  expect(box.read(/The log is (.*)/.exec(detail)[1])).toContain("broken");

  box.rewrite({}, { retryAt: daysAgo(1) }, join(box.state, "spare-failure.json"));
  box.write(join(box.home, "mended"), "");
  box.run(["background", "refill-spares"]);
  expect(doctorOn(box)).toMatchObject([{ detail: "1 of 1 ready" }]);
});

test("what prepare left in view of git is nobody's work", async () => {
  const box = withSpares({ prepare: ["echo made >generated; echo more >>README.md; git init -q vendor"] });
  box.warm();
  box.drain();
  await expectAgreement(box);
  expect(box.must("list", "--all")).toMatchObject({ leases: [], ended: [] });
});

test("another user's spare is neither claimed nor removed", () => {
  const box = withSpares();
  const [spare] = box.warm();
  box.rewrite({}, { uid: process.getuid() + 1 }, join(box.state, "spares", `${spare.id}.json`));
  expect(box.runsIn(box.spawn())).toBe(1);
  box.drain();
  expect(box.spares()).toEqual([spare]);
});

test("a prepare that changes an included file cannot run ahead", () => {
  const box = withSpares({ prepare: ["echo more >>.env"] });
  box.sh("echo .env >.worktreeinclude; echo secret >.env");
  expect(box.attempt("warm").message).toContain("changed .env");
  expect(box.read(join(box.spawn().path, ".env"))).toBe("secret\nmore\n");
});

test("a spawn does not wait for a spare that is being made", async () => {
  const box = withSpares({
    prepare: ["case $PWD in *spare*) touch ~/begun; until test -e ~/go; do sleep 0.1; done; esac"],
  });
  const warming = box.start(["worktree", "warm"]);
  await eventually(() => expect(box.exists(join(box.home, "begun"))).toBe(true));
  box.spawn();
  expect([box.must("prune").done, box.spares()]).toMatchObject([[], [{ status: "making" }]]);
  box.write(join(box.home, "go"), "");
  expect((await warming).stdout).toBe("1 spare ready.\n");
});

test("they go when the setting drops, and after seven days until the next spawn", async () => {
  const box = withSpares({ count: 3 });
  box.warm();
  box.configure(settings({ count: 1 }));
  expect(box.must("gc", "--dry-run").done).toMatchObject([{ kind: "spare" }, { kind: "spare" }]);
  box.must("gc");
  expect(box.spares()).toHaveLength(1);
  box.rewrite({}, { at: daysAgo(8) }, join(box.state, "spare-demand.json"));
  start(box);
  await eventually(() => expect(box.spares()).toEqual([]));
  box.run(["background", "refill-spares"]);
  await expectAgreement(box);
  box.spawn();
  await box.refilled(1);
});

test("they go with the repository's last hooks, but work in one stays", () => {
  const box = withSpares({ count: 2 });
  for (const agent of ["claude-code", "gemini"]) box.data(["hooks", "install", "--agent", agent]);
  const [clean, used] = box.warm();
  box.write(join(used.path, "notes.md"), "mine\n");
  box.data(["hooks", "uninstall", "--agent", "gemini"]);
  expect(box.spares()).toHaveLength(2);
  box.data(["hooks", "uninstall"]);
  expect([box.spares(), box.exists(clean.path)]).toEqual([[], false]);
  expect(box.leases()).toMatchObject([{ path: used.path, work: [{ paths: ["notes.md"] }] }]);
  box.must("release", used.id, "--force");
  box.must("restore", used.id);
  expect(box.read(join(used.path, "notes.md"))).toBe("mine\n");
});

test("a deleted spare is forgotten, but not a commit that was made in it", async () => {
  const box = withSpares({ count: 2 });
  const [clean, used] = box.warm();
  commit(box, used.path, "mine.txt");
  box.sh(`rm -rf ${clean.path} ${used.path}`);
  box.drain();
  await expectAgreement(box);
  box.must("restore", used.id);
  expect(box.exists(join(used.path, "mine.txt"))).toBe(true);
});

test("a copy of the repository leaves the original's spare alone, and a moved one takes its own away", () => {
  const box = withSpares();
  const [spare] = box.warm();
  box.sh("cp -a app copy", box.root);
  box.data(["worktree", "warm"], { cwd: join(box.root, "copy") });
  expect(box.warm()).toEqual([spare]);
  box.sh("mv app moved; mv app.worktrees moved.worktrees", box.root);
  const { spares, retired } = box.data(["worktree", "warm"], { cwd: join(box.root, "moved") });
  expect(retired).toMatchObject([{ name: spare.id, outcome: "done" }]);
  expect(box.sh("ls -A moved.worktrees", box.root)).toBe(`.treeward-spare-${spares[0].id}`);
});

test("a repository without spares starts nothing and writes nothing for them", () => {
  const box = project();
  start(box);
  box.spawn();
  expect(box.sh("find .git/treeward -name '*spare*'")).toBe("");
});

test("spares follow the main checkout when it becomes sparse", () => {
  const box = withSpares();
  box.warm();
  box.git("sparse-checkout", "set", "docs");
  const [spare] = box.warm();
  expect(box.cameFrom(box.spawn(), spare)).toBe(true);
});

test("a per-worktree setting that prepare makes keeps the spare, and reaches the lease", () => {
  const box = withSpares({ prepare: ["git config --worktree made.by prepare"] });
  box.sh("git config extensions.worktreeConfig true; git config --worktree from.main yes");
  const [spare] = box.warm();
  expect(box.warm()).toEqual([spare]);
  const lease = box.spawn();
  expect(box.cameFrom(lease, spare)).toBe(true);
  expect(box.sh("git config made.by; git config from.main", lease.path)).toBe("prepare\nyes");
});

test("in a fork, spares follow the upstream from which spawns start", () => {
  const box = withSpares();
  box.sh(`git clone -q --bare . ~/origin.git; echo '{ }' >package.json; git commit -qam newer
    git clone -q --bare . ~/upstream.git
    for name in origin upstream; do git remote add -f $name ~/$name.git; git remote set-head $name main; done
    git branch -u upstream/main`);
  box.spawn("first");
  const [spare] = box.warm();
  expect(spare.commit).toBe(box.git("rev-parse", "upstream/main"));
  expect(box.cameFrom(box.spawn(), spare)).toBe(true);
});

test("a refill that is under way stops when the setting drops", async () => {
  const box = withSpares({ count: 3, prepare: ["echo run >>~/runs; until test -e ~/go; do sleep 0.1; done"] });
  const warming = box.start(["worktree", "warm"]);
  await eventually(() => expect(box.lines("runs")).toHaveLength(1));
  box.configure(settings({ count: 0 }));
  box.write(join(box.home, "go"), "");
  await warming;
  expect(box.lines("runs")).toHaveLength(1);
});

test("hard links into a package store spoil no spare, but an edit through one does", () => {
  const box = withSpares({ count: 2, prepare: ["mkdir env; ln ~/stored env/package"] });
  box.sh("echo env >>.git/info/exclude; echo code >~/stored");
  const warmed = box.warm();
  expect(box.must("warm")).toEqual({ spares: warmed, retired: [] });
  box.drain();
  expect(box.must("list", "--all")).toMatchObject({ leases: [], ended: [] });

  box.configure(settings({ prepare: ["mkdir env; ln ~/stored env/package"] }));
  const [spare] = box.warm();
  box.sh("echo mine >env/package", spare.path);
  expect(box.must("warm").retired).toMatchObject([{ name: spare.id, outcome: "kept" }]);
});

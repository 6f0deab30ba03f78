import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { CRASHES, commit, expectAgreement, gitShim, killAtGit, project, snapshot } from "./support";

const WITH_RESOURCE = `[worktree]
setup = ['test ! -e "$HOME/kill-in-setup" || { rm "$HOME/kill-in-setup"; echo half > half.txt; kill -9 $PPID; }']
teardown = ['test ! -e "$HOME/kill-in-teardown" || { rm "$HOME/kill-in-teardown"; git clean -qfdx; kill -9 $PPID; }']
[worktree.resources.db]
create = 'mkdir -p "$HOME/databases/$TREEWARD_LEASE_ID"'
destroy = 'rm -rf "$HOME/databases/$TREEWARD_LEASE_ID"'`;

function leaseWithWork() {
  const box = project({ settings: WITH_RESOURCE });
  const { path } = box.spawn();
  commit(box, path, "feature.txt");
  box.sh("echo staged > README.md; git add -u; echo edited > README.md; tee draft .env <<< work", path);
  return { box, path, before: snapshot(box, path) };
}

async function expectRepaired(box) {
  box.must("prune");
  const leases = await expectAgreement(box);
  expect(box.sh("find .git -name trash -prune -o -name '*.lock' -print")).toBe("");
  const databases = box.sh("mkdir -p databases; ls databases", box.home).split("\n").filter(Boolean);
  expect(leases.map(({ leaseId }) => leaseId)).toEqual(expect.arrayContaining(databases));
  return leases;
}

async function expectWorkBack({ box, path, before }) {
  await expectRepaired(box);
  box.must("restore", "task");
  expect(snapshot(box, path)).toEqual(before);
}

describe.each(Object.keys(CRASHES))("killed %s each git that it runs", (when) => {
  test("spawn leaves nothing after prune", async () => {
    const box = project({ settings: WITH_RESOURCE });
    let step = 1;
    for (; killAtGit(box, ["spawn", "--rid", "task"], step, when); step++)
      expect(await expectRepaired(box)).toEqual([]);
    expect(step).toBeGreaterThan(3);
    expect(box.leases()).toMatchObject([{ branch: "agent/task" }]);
  });

  test("a forced release loses nothing", async () => {
    const lease = leaseWithWork();
    let step = 1;
    for (; killAtGit(lease.box, ["release", "task", "--force"], step, when); step++) await expectWorkBack(lease);
    expect(step).toBeGreaterThan(3);
  });

  test("a plain release is finished by prune", async () => {
    const box = project();
    let step = 1;
    for (; killAtGit(box, ["release", box.spawn().leaseId], step, when); step++) {
      expect([await expectRepaired(box), box.branches()]).toEqual([[], ["main"]]);
    }
    expect(step).toBeGreaterThan(3);
  });

  test("restore can be run again", async () => {
    const lease = leaseWithWork();
    const release = () => lease.box.must("release", "task", "--force");
    let step = 1;
    for (; release() && killAtGit(lease.box, ["restore", "task"], step, when); step++) await expectWorkBack(lease);
    expect(step).toBeGreaterThan(3);
  });
});

test.each([
  ["before it wrote the lock", "rm -r ../app.worktrees/task .git/worktrees/task/*; touch .git/worktrees/task/locked"],
  ["with a file half written", ": > .git/worktrees/task/commondir"],
  [
    "holding the branch's lock",
    "git update-ref -d refs/heads/agent/task; mkdir -p .git/refs/heads/agent; touch .git/refs/heads/agent/task.lock",
  ],
])("a git worktree add that died with us %s is undone", async (_, damage) => {
  const box = project();
  const env = gitShim(box, `case "$*" in "worktree add"*) git "$@"; (${damage}); kill -9 $PPID; exit 1;; esac`);
  const spawn = box.start(["worktree", "spawn", "--rid", "task"], { env });
  await spawn;
  const draft = join(box.state, `worktree-leases/a.json.${spawn.process.pid}.tmp`);
  box.write(draft, "{");
  expect([await expectRepaired(box), box.exists(draft)]).toEqual([[], false]);
  expect(box.spawn().branch).toBe("agent/task");
});

describe("killed by its own command", () => {
  const crash = (box, place, ...args) => {
    box.write(join(box.home, `kill-in-${place}`), "");
    expect(box.run(["worktree", ...args]).exitCode).not.toBe(0);
    expect(box.leases()).toMatchObject([{ interrupted: true }]);
  };

  test("a spawn's resource is destroyed, and what a person wrote in its tree is saved", async () => {
    const box = project({ settings: WITH_RESOURCE });
    crash(box, "setup", "spawn", "--rid", "task");
    box.write(join(box.trees, "task/draft"), "work");
    expect(await expectRepaired(box)).toEqual([]);
    expect(box.read(join(box.must("restore", "task").lease.path, "draft"))).toBe("work");
  });

  test("a spawn gives up its place under max_active", () => {
    const box = project({ settings: WITH_RESOURCE.replace("\n", "\nmax_active = 1\n") });
    crash(box, "setup", "spawn", "--rid", "task");
    expect(box.spawn("next").status).toBe("active");
  });

  test("a release keeps what a half-run teardown deleted", async () => {
    const { box, path, before } = leaseWithWork();
    crash(box, "teardown", "release", "task", "--force");
    await expectRepaired(box);
    box.must("release", "task", "--force");
    await expectWorkBack({ box, path, before });
  });

  test("a restore keeps its rescue, and what was written in the half-made tree", async () => {
    const lease = leaseWithWork();
    const { box } = lease;
    box.must("release", "task", "--force");
    crash(box, "setup", "restore", "task");
    box.must("prune");
    expect(box.sh("cat .husks/*/half.txt; rm -r .husks", box.trees)).toBe("half");
    await expectWorkBack(lease);
  });
});

test("work done after an interrupted release is what a later restore gives back", async () => {
  const box = project();
  const lease = box.spawn();
  box.write(join(lease.path, "draft"), "first");
  const { ending } = box.must("release", "task", "--force").lease;
  box.sh(`cp -a history/rescues saved`, box.state);
  box.must("restore", "task");
  // As a kill between the rescue and the removal leaves it.
  box.sh(`rmdir history/rescues; mv saved history/rescues`, box.state);
  box.rewrite(lease, { status: "releasing", ending });
  commit(box, lease.path, "draft", "second");
  await expectWorkBack({ box, path: lease.path, before: snapshot(box, lease.path) });
});

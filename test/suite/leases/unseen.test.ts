// What a process cannot see is unknown, and unknown keeps a lease.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, sandbox } from "../../support/sandbox";
import {
  AS_AGENT,
  addSubmodule,
  bystander,
  canUnshare,
  commit,
  daysAgo,
  expectAgreement,
  project,
  snapshot,
} from "./support";

const DATABASE = `[worktree.resources.db]\ncreate = 'touch "$HOME/db"'\ndestroy = 'rm -f "$HOME/db"'`;
const hasDatabase = (box) => box.exists(join(box.home, "db"));
const cleanUpAll = (box) => {
  for (const words of ["worktree gc", "worktree prune", "background sweep", "doctor --fix"]) box.run(words.split(" "));
};
const hide = (box) => box.sh("mv app.worktrees hidden", box.root);
const show = (box) => box.sh("rm -rf app.worktrees; mv hidden app.worktrees", box.root);

describe("a root that is out of sight", () => {
  const STAND_INS = {
    nothing: () => {},
    "an empty folder": (box) => box.sh("mkdir ../app.worktrees"),
    "a folder with an empty one for the tree": (box) => box.sh("mkdir -p ../app.worktrees/task"),
    "a root that a later spawn made": (box) => box.must("release", box.spawn("later").leaseId),
  };

  test.each(Object.keys(STAND_INS))("keeps its leases and their resources, with %s in its place", (name) => {
    const box = project({ settings: DATABASE });
    const { path } = box.spawnLeaked();
    box.configure("");
    box.write(join(path, "draft"), "work");
    hide(box);
    STAND_INS[name](box);
    cleanUpAll(box);
    expect(box.leases()).toMatchObject([{ folder: "unseen", leaked: false }]);
    expect(box.run(["worktree", "list"]).stdout).toContain(`is in ${box.trees}, which cannot be seen from here`);
    show(box);
    expect([box.sh("git status --porcelain", path), hasDatabase(box)]).toEqual(["?? draft", true]);
  });

  test("is told from the true one for a lease that recorded nothing of its root", () => {
    const box = project();
    box.rewrite(box.spawn(), { rootId: undefined });
    hide(box);
    box.sh("sleep 0.05; mkdir ../app.worktrees");
    expect(box.leases()).toMatchObject([{ folder: "unseen" }]);
    show(box);
    box.sh("rm -r ../app.worktrees/task");
    expect(box.must("gc").done).toMatchObject([{ reason: "its folder is gone" }]);
  });

  test("keeps an interrupted lease, and git's record of an unmanaged tree", () => {
    const box = project();
    box.rewrite(box.spawn(), { status: "creating" });
    box.git("worktree", "add", "-q", "../app.worktrees/raw");
    hide(box);
    expect(box.must("prune").done).toEqual([]);
    expect(box.must("list").unmanaged).toMatchObject([{ folder: "unseen" }]);
    show(box);
    for (const name of ["task", "raw"]) expect(box.sh("git status --porcelain", join(box.trees, name))).toBe("");
  });

  test("and is really gone has its leases ended by release", async () => {
    const box = project({ settings: DATABASE });
    box.spawn();
    box.sh("rm -r ../app.worktrees");
    const { fix } = box.json(["doctor"]).data.checks.find(({ name }) => name === "leases");
    box.sh(fix.split(": ").at(-1));
    expect([await expectAgreement(box), hasDatabase(box)]).toEqual([[], false]);
  });
});

describe("a folder that was cut off from its lease", () => {
  function cutOff() {
    const box = project({ settings: DATABASE });
    const lease = box.spawn();
    commit(box, lease.path, "feature.txt");
    box.sh("echo staged > README.md; git add -u; echo edited > README.md; tee draft .env <<< work", lease.path);
    const before = snapshot(box, lease.path);
    hide(box);
    expect(box.run(["worktree", "release", "task"]).stdout).toContain("restore reattaches it");
    show(box);
    box.dropUnreachable();
    return { box, lease, before };
  }

  test.each([["restore task"], ["adopt ../app.worktrees/task/src"]])("gets it back by %s", async (line) => {
    const { box, lease, before } = cutOff();
    expect(box.must("list").strays).toMatchObject([{ kind: "cut-off", path: lease.path }]);
    const back = box.must(...line.split(" ")).lease;
    expect(back).toMatchObject({ leaseId: lease.leaseId, status: "active" });
    expect([snapshot(box, lease.path), hasDatabase(box)]).toEqual([before, false]);
    expect(back.warnings.join()).toContain(`treeward setup ${lease.leaseId}`);
    box.must("setup", "task");
    expect(hasDatabase(box)).toBe(true);
    await expectAgreement(box);
  });

  test.each([["restore task"], ["adopt ../app.worktrees/task"]])("gets it back by %s despite a checkpoint", (line) => {
    const box = project();
    const { leaseId, path } = box.spawn();
    box.write(join(path, "draft"), "older");
    box.must("checkpoint", "task");
    box.write(join(path, "draft"), "newer");
    hide(box);
    box.must("release", "task");
    show(box);
    expect(box.must(...line.split(" ")).lease).toMatchObject({ leaseId, path });
    expect(box.read(join(path, "draft"))).toBe("newer");
  });

  test("gets its submodules back, even under a new name", () => {
    const box = project();
    addSubmodule(box);
    const { path } = box.spawn();
    commit(box, join(path, "sub"), "mine");
    hide(box);
    box.must("release", "task");
    show(box);
    box.sh(`mv ${path} ${path}-renamed`);
    box.must("adopt", `${path}-renamed`);
    expect(box.sh("git status --porcelain; git -C sub ls-files", `${path}-renamed`)).toBe("M sub\nmine");
  });

  test("is adopted on its branch when the old lease has been forgotten", () => {
    const { box, lease } = cutOff();
    box.sh("rm -r ended-leases history/rescues", box.state);
    expect(box.must("adopt", lease.path).lease.branch).toBe("agent/task");
    expect(box.sh("git status --porcelain; cat README.md", lease.path)).toBe("M README.md\n?? draft\nedited");
  });
});

test("an owner in another container keeps its expired lease, for seven days", () => {
  const box = project();
  const lease = box.spawnLeaked();
  const owner = { pid: 7, started: "", scope: "elsewhere/1" };
  box.rewrite(lease, { owner });
  expect(box.must("gc").kept[0].reason).toContain("an owner that cannot be seen");
  box.rewrite(lease, { expiresAt: daysAgo(8) });
  expect(box.must("gc").done).toHaveLength(1);
});

describe.if(canUnshare)("from a pid namespace", () => {
  const confined = (box, args, env) =>
    box.exec(["unshare", "-mpf", "--mount-proc", BINARY, "--json", ...args], { env }).json;

  test.each([[{}], [{ madeBy: undefined, createdAt: daysAgo(1) }]])(
    "no tree made outside is taken: %j",
    async (change) => {
      const box = project();
      const lease = box.spawnExpired();
      box.rewrite(lease, change);
      await using _worker = bystander(lease.path);
      expect(confined(box, ["worktree", "gc"]).data.done).toEqual([]);
      expect(confined(box, ["worktree", "list"]).data.leases[0].unseen).toContain("processes that cannot be seen");
    },
  );

  test("trees made in the same one are collected as usual", () => {
    const box = project();
    const script = '"$0" worktree spawn --rid task --ttl 1ms && "$0" worktree gc';
    box.exec(["unshare", "-mpf", "--mount-proc", "sh", "-c", script, BINARY]);
    expect(box.leases()).toEqual([]);
  });

  test("an owner from an earlier one with the same number is not taken for dead", () => {
    const box = project();
    const lease = box.data(["worktree", "spawn", "--rid", "task"], { env: AS_AGENT }).lease;
    const borrowOurNumber = `sed -i -E "s|(\\"scope\\": \\"[^/]*/)[0-9]*|\\1$(readlink /proc/self/ns/pid | tr -dc 0-9)|" "$1"`;
    const script = `${borrowOurNumber}; "$0" worktree list --json`;
    const { json } = box.exec(["unshare", "-mpf", "--mount-proc", "sh", "-c", script, BINARY, box.leaseFile(lease)]);
    expect(json.data.leases).toMatchObject([{ due: null, unseen: expect.any(String) }]);
  });
});

describe.if(canUnshare)("with mounts that only one process sees", () => {
  const unshared = (box, script) => box.exec(["unshare", "-rm", "sh", "-c", script, BINARY]);

  test("restore keeps saved files out of a root in memory", () => {
    const box = project();
    const { path } = box.spawn();
    box.write(join(path, "draft"), "work");
    box.must("release", "task", "--force");
    expect(unshared(box, `mount -t tmpfs none ${box.trees}; "$0" worktree restore task`).stderr).toContain(
      "would vanish",
    );
    box.must("restore", "task");
    expect(box.sh("cat draft", path)).toBe("work");
  });

  test("a tree that is a volume of its own keeps its lease", () => {
    const box = project();
    box.sh("mkdir ../volume ../disk");
    unshared(box, 'mount --bind ../disk ../volume; git worktree add -q ../volume; "$0" worktree adopt ../volume');
    cleanUpAll(box);
    expect(box.leases()).toMatchObject([{ folder: "unseen" }]);
  });
});

test("a tree that was renamed along with its repository is no stray to delete, and the advice relinks it", () => {
  const box = sandbox();
  box.write(join(box.data(["spawn", "one"]).lease.path, "draft"), "work\n");
  box.sh("cd ..; mv app shop; mv app.worktrees shop.worktrees");
  const cwd = join(box.root, "shop");

  const [{ fix }] = box.data(["list"], { cwd }).strays;
  box.sh(`${fix}; treeward worktree prune`, cwd);

  expect(box.data(["list"], { cwd })).toMatchObject({ leases: [{ path: `${cwd}.worktrees/one` }], strays: [] });
  expect(box.read(`${cwd}.worktrees/one/draft`)).toBe("work\n");
});

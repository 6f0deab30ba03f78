import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { addSubmodule, bystander, commit, expectAgreement, expectRoundTrip, snapshot } from "../leases/support";
import { INSTALL, settings, withSpares } from "./support";

const GITS = [Bun.which("git"), process.env.TREEWARD_TEST_NEW_GIT].filter(Boolean);
const PLAIN_INSTALL =
  "set -e; mkdir node_modules; cp package.json node_modules/; echo built >build.log; echo made >unignored";
const HOOK = `printf '#!/bin/sh\\necho "$* $PWD" >>~/hook-runs; echo made >by-hook\\n' >.git/hooks/post-checkout
  chmod +x .git/hooks/post-checkout`;
const REMOTE = `git branch stable; git clone -q --bare . ~/origin.git; git branch -qD stable
  git remote add origin ~/origin.git; git fetch -q; git remote set-head origin main`;
const LFS =
  "git lfs install --local >/dev/null; git lfs track '*.bin'; echo one >a.bin; git add -A; git commit -qm lfs";
const NEWER = "echo two >src/main.js; git rm -q README.md; echo new >added; git add -A; git commit -qm newer";
const SUBMODULE = `git init -q ../sub; echo in >../sub/file; git -C ../sub add -A; git -C ../sub commit -qm first
  git submodule -q add ../sub sub; git commit -qm sub`;

/** `before` runs before the spare is made, and `after` before it is claimed. */
const CASES = {
  plain: {},
  behind: { after: NEWER },
  "behind by a manifest": { after: "echo '{ }' >package.json; git commit -qam manifest", fits: false },
  "behind by a file that prepare writes": {
    after: "echo ours >build.log; git add -f .; git commit -qm log",
    fits: false,
  },
  detached: { flags: ["--detach"] },
  "an existing branch": { after: `git branch old; ${NEWER}`, flags: ["--branch", "old"] },
  "a remote's branch": { before: REMOTE, flags: ["--branch", "stable"] },
  "a hook": { before: HOOK, after: NEWER },
  "included files": {
    before: "printf '.env\\n*.log\\n' >.worktreeinclude; echo old | tee .env gone.log",
    after: "echo new >.env; rm gone.log; echo new >came.log",
  },
  changes: { after: "echo mine | tee src/main.js src/new.js", flags: ["--with-changes"] },
  "changes to a manifest": { after: "echo '{ }' >package.json", flags: ["--with-changes"], fits: false },
  "changes to what prepare writes": { after: "echo mine >unignored", flags: ["--with-changes"], fits: false },

  "a submodule": { before: SUBMODULE, after: NEWER },
  "a sparse checkout": { before: "git sparse-checkout set docs" },
  ...(Bun.which("git-lfs") && { LFS: { before: LFS, after: "echo two >a.bin; git commit -qam two" } }),
  "a submodule that has moved": {
    before: SUBMODULE,
    after: "git -C ../sub commit -q --allow-empty -m next; git -C sub pull -q; git commit -qam moved",
    fits: false,
  },
  "a checkout that has become sparse": { after: "git sparse-checkout set docs", fits: false },
  "new attributes": { after: "echo '* eol=crlf' >.gitattributes; git add -A; git commit -qm eol", fits: false },
  "new settings": { after: "git config core.autocrlf true", fits: false },
  "an included file that prepare makes": {
    after: "echo build.log >.worktreeinclude; echo ours >build.log",
    fits: false,
  },
};

describe.each(GITS)("with %s, a claim gives what a cold spawn gives", (git) => {
  test.each(Object.keys(CASES))("%s", (name) => {
    const { before = "", after = "", flags = [], fits = true } = CASES[name];
    const [cold, claimed] = [0, 1].map((count) => {
      const box = withSpares({ count, prepare: [PLAIN_INSTALL] });
      const date = "2024-01-01T00:00:00Z";
      Object.assign(box.env, { PATH: dirname(git) + delimiter + box.env.PATH, GIT_AUTHOR_DATE: date });
      box.env.GIT_COMMITTER_DATE = date;
      box.sh(`git commit -q --amend --reset-author -m init; ${before}`);
      const [spare] = box.warm();
      box.sh(after);
      const lease = box.spawn("task", ...flags);
      expect(Boolean(spare && box.cameFrom(lease, spare))).toBe(count > 0 && fits);
      const told = box.sh(
        `cd ${lease.path}; git reflog --format='%H %gs'; git reflog --branches --format='%gD %gs'; git rev-parse --git-dir
        git config --list --local | sort; git submodule status; cd "$(git rev-parse --git-dir)"; ls; cat gitdir`,
      );
      const { work } = box.must("status", "task").lease;
      const seen = [snapshot(box, lease.path), told, box.lines("hook-runs"), lease.warnings, work];
      return JSON.parse(JSON.stringify(seen).replaceAll(box.root, ""));
    });
    expect(claimed).toEqual(cold);
  });
});

test("prepare runs ahead and without a lease's variables; ports, resources and setup are the lease's own", () => {
  const more = `ports = ["PORT"]\nsetup = ['test -e build.log && echo "$TREEWARD_RID $PORT" >setup.log']
    [worktree.resources.db]\ncreate = 'echo $TREEWARD_RID >>~/databases'\ndestroy = 'true'`;
  const box = withSpares({ prepare: [INSTALL, 'echo "[$TREEWARD_RID$TREEWARD_PATH$PORT]" >>~/variables'], more });
  Object.assign(box.env, { TREEWARD_RID: "outer", PORT: "1" });
  const [spare] = box.warm();
  expect(box.lines("databases")).toEqual([]);
  const lease = box.spawn();
  expect([box.runsIn(spare), box.runsIn(lease), box.lines("databases")]).toEqual([1, 0, ["task"]]);
  expect(box.read(join(lease.path, "setup.log"))).toBe(`task ${lease.ports.PORT}\n`);
  box.drain();
  expect(box.runsIn(box.spawn("cold"))).toBe(1);
  expect(new Set(box.lines("variables"))).toEqual(new Set(["[]"]));
});

test("the paths that prepare wrote work while the lease lives, and the link goes with it", async () => {
  const box = withSpares();
  const [spare] = box.warm();
  const lease = box.spawn();
  expect(box.sh("echo mine >README.md; sh node_modules/tool", lease.path)).toBe("mine");
  await box.refilled(1);
  expect(box.must("list")).toMatchObject({ unmanaged: [], strays: [] });
  const [next] = box.spares();
  box.must("release", "task", "--force");
  expect(box.exists(spare.path)).toBe(false);

  box.must("restore", "task");
  expect([box.cameFrom(lease, next), box.cameFrom(lease, spare)]).toEqual([true, true]);
  expect(box.sh("sh node_modules/tool", lease.path)).toBe("mine");
  expect(box.must("release", "task", "--force").lease.ending.rescued).toEqual(["1 edited file (README.md)"]);
  box.drain();
  await expectAgreement(box);
});

test("the create hook, a dispatch and a landing's check claim one too", () => {
  const box = withSpares({ more: `[land]\ncheck = ['cat node_modules/tool >~/checked']` });
  let [spare] = box.warm();
  const lease = box.create("native");
  expect(box.cameFrom(lease, spare)).toBe(true);
  [spare] = box.warm();
  box.data([
    "sub-agent",
    "dispatch",
    "--rid",
    "job",
    "--role",
    "dev",
    "--prompt",
    "Go",
    "--",
    "cp",
    "node_modules/tool",
    join(box.home, "ran"),
  ]);
  expect(box.lines("ran")).toEqual([`cat ${spare.path}/README.md`]);
  [spare] = box.warm();
  commit(box, lease.path, "feature.txt");
  box.must("land", lease.leaseId);
  expect(box.lines("checked")).toEqual([`cat ${spare.path}/README.md`]);
});

test.each([
  ["src/main.js", 0],
  ["packages/a/package.json", 1],
  ["requirements-dev.txt", 1],
  ["db/schema.prisma", 1],
  ["proto/a/b.proto", 1],
])("after a commit to %s, prepare runs %i more times", (file, runs) => {
  const box = withSpares({ more: 'prepare_inputs = ["schema.prisma", "proto/"]' });
  const [spare] = box.warm();
  box.write(file, "changed\n");
  box.sh("git add -A; git commit -qm change");
  const lease = box.spawn();
  expect([box.cameFrom(lease, spare), box.runsIn(lease)]).toEqual([runs === 0, runs]);
});

test("prepare sees included files, the spare keeps none, and a changed one that it reads has it run again", () => {
  const box = withSpares({ prepare: [INSTALL, "cp .npmrc node_modules/token"] });
  box.sh("echo .npmrc >.worktreeinclude; echo old >.npmrc");
  const [spare] = box.warm();
  expect([box.read(join(spare.path, "node_modules/token")), box.exists(join(spare.path, ".npmrc"))]).toEqual([
    "old\n",
    false,
  ]);
  box.write(".npmrc", "new\n");
  expect(box.read(join(box.spawn().path, "node_modules/token"))).toBe("new\n");
});

test("a spare of other commands is not claimed, and is replaced", () => {
  const box = withSpares();
  const [spare] = box.warm();
  box.configure(settings({ prepare: ["echo other >other.log"] }));
  const { path } = box.spawn();
  expect(["other.log", "build.log"].map((name) => box.exists(join(path, name)))).toEqual([true, false]);
  expect(box.exists(join(box.warm()[0].path, "other.log"))).toBe(true);
  expect(box.exists(spare.path)).toBe(false);
});

test.each([
  ["an edit", "echo mine >src/main.js"],
  ["a new file", "echo mine >src/new.js"],
  ["an ignored file", "echo mine >.env"],
  ["an edit to what prepare made", "echo mine >build.log"],
  ["a staged change", "echo mine >src/main.js; git add -A"],
  ["a hidden edit", "git update-index --assume-unchanged README.md; echo mine >README.md"],
  ["a commit", "git commit -q --allow-empty -m mine"],
])("a spare with %s in it is not handed out, and becomes a lease", (_, work) => {
  const box = withSpares();
  const [spare] = box.warm();
  box.sh(work, spare.path);
  const before = snapshot(box, spare.path);
  expect(box.runsIn(box.spawn())).toBe(1);
  box.warm();
  expect(box.must("status", spare.id).lease).toMatchObject({ path: spare.path, rid: `spare-${spare.id}` });
  expect(snapshot(box, spare.path)).toEqual(before);
});

test("a look spoils no spare, but one that someone stands in is passed over", async () => {
  const box = withSpares({ count: 2 });
  const [looked, occupied] = box.warm();
  box.sh("touch README.md; git status", occupied.path);
  box.sh("git status; git update-index --force-write-index", looked.path);
  await using _ = bystander(occupied.path);
  const leases = [box.spawn("one"), box.spawn("two")];
  expect([looked, occupied].map((spare) => leases.some((lease) => box.cameFrom(lease, spare)))).toEqual([true, false]);
});

test("work in a claimed tree and its submodule survives a release and a restore", () => {
  const box = withSpares({ prepare: [PLAIN_INSTALL] });
  addSubmodule(box);
  const [spare] = box.warm();
  const lease = box.spawn();
  expect(box.cameFrom(lease, spare)).toBe(true);
  box.sh("echo mine >README.md; echo mine >sub/file; git -C sub add -A; git -C sub commit -qm mine", lease.path);
  box.warm();
  expectRoundTrip(box, lease);
});

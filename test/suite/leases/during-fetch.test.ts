// A tree that is filled while the trunk is being fetched ends as one that was made after the fetch.

import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { CRASHES, expectAgreement, gitShim, project, snapshot } from "./support";

const FILES = { "kept.txt": "kept\n", "edited.txt": "old\n", "gone/file.txt": "gone\n", ".gitignore": "out/\n" };
const NEWS = {
  "has not moved": "true",
  "has moved": "echo new >edited.txt; git rm -qr gone; echo added >gone; git add -A; git commit -qm news",
  "has a new file": "echo added >added.txt; git add -A; git commit -qm news",
  "has new attributes": "echo '*.txt eol=crlf' >.gitattributes; git add -A; git commit -qm news",
  "was rewritten": "echo new >edited.txt; git commit -qam again --amend",
  "has another default branch": "git switch -qc next; echo new >edited.txt; git commit -qam news",
  fails: "mv .git broken",
};
const KINDS = {
  cold: "",
  "from a spare": "spares = 1",
  "from a prepared spare": "spares = 1\nprepare = ['mkdir out; cat edited.txt >out/built']",
};

/** Its remote answers only once `~/go` exists. */
function withRemote(settings = "") {
  const setup = `setup = ['echo "setup $(git rev-parse HEAD) $(cat edited.txt)" >>~/ran']`;
  const box = project({ files: FILES, settings: `[worktree]\nfetch_timeout = "2m"\n${setup}\n${settings}\n` });
  box.sh("git clone -q . ../server; git remote add origin ../server; git fetch -q; git remote set-head origin -a");
  box.git("config", "remote.origin.uploadpack", "until test -e ~/go; do sleep 0.02; done; git-upload-pack");
  box.write(".git/hooks/post-checkout", '#!/bin/sh\necho "hook $* $(git rev-parse HEAD)" >>~/ran\n');
  chmodSync(join(box.repo, ".git/hooks/post-checkout"), 0o755);
  return Object.assign(box, {
    onServer: (script) => box.sh(script, join(box.root, "server")),
    answer: () => box.write(join(box.home, "go"), ""),
  });
}

/** All that can be told of a new lease, without its name. */
function traits(box, lease) {
  const { path, branch, baseRef, baseCommit, baseWarning, target } = lease;
  const reflogs = box.sh(`git reflog --format='%H %gs' HEAD; echo; git reflog --format='%H %gs' ${branch}`, path);
  const ran = box.sh("cat ~/ran; rm ~/ran");
  const all = { ...snapshot(box, path), baseRef, baseCommit, target, warns: Boolean(baseWarning), reflogs, ran };
  return JSON.parse(JSON.stringify(all).replaceAll(branch, "BRANCH"));
}

describe.each(Object.keys(KINDS))("a spawn, %s,", (kind) => {
  test.each(Object.keys(NEWS))("ends as if the fetch had come first when the remote %s", async (news) => {
    const box = withRemote(KINDS[kind]);
    if (kind !== "cold") box.must("warm");
    box.onServer(NEWS[news]);
    const spawning = box.start(["--json", "spawn", "early"]);
    const first = kind === "from a prepared spare" ? ".git" : "kept.txt";
    await eventually(() => expect(box.exists(join(box.trees, "early", first))).toBe(true)).finally(box.answer);
    const { lease } = (await spawning).json.data;
    const early = traits(box, lease);
    expect(early.ran.split("\n")).toEqual([
      `hook ${"0".repeat(40)} ${lease.baseCommit} 1 ${lease.baseCommit}`,
      expect.stringContaining(`setup ${lease.baseCommit}`),
    ]);
    if (news !== "fails") expect(lease.baseCommit).toBe(box.onServer("git rev-parse HEAD"));

    // A branch that is asked for by name waits for the fetch.
    const late = box.spawn("late", "--branch", "agent/late");
    expect(early).toEqual(traits(box, late));
    box.must("release", "late");
    const spawn = box.data(["log", "early"]).entries.find((entry) => entry.kind === "spawn");
    box.data(["undo", spawn.id]);
    expect([box.exists(lease.path), box.branches()]).toEqual([false, ["main"]]);
  });
});

test("a commit that cannot be checked out fails the spawn only while it is the remote's", async () => {
  const box = withRemote();
  box.answer();
  box.onServer("echo 'kept.txt filter=broken' >.gitattributes; git add -A; git commit -qm break");
  box.sh("git fetch -q; git config filter.broken.smudge false; git config filter.broken.required true");
  expect(box.attempt("spawn", "--rid", "task").code).toBe("GIT_FAILED");
  await expectAgreement(box);

  box.onServer("git rm -qr .gitattributes gone; git commit -qm mend");
  expect(traits(box, box.spawn())).toEqual(traits(box, box.spawn("late", "--branch", "agent/late")));
});

test("a submodule that the fetch removes does not come along from a spare", () => {
  const box = withRemote(KINDS["from a spare"]);
  box.answer();
  box.onServer(`git submodule add -q '${box.repo}' sub; git commit -qm add`);
  box.git("fetch", "-q");
  box.must("warm");
  box.onServer("git rm -qf sub .gitmodules; git commit -qm remove");
  const { path } = box.spawn();
  expect([box.exists(join(path, "kept.txt")), box.exists(join(path, "sub"))]).toEqual([true, false]);
});

test("a file that never looks clean is updated although an editor has run git status during the fetch", async () => {
  const box = withRemote();
  box.onServer(`printf 'old\\r\\n' >edited.txt; git commit -qam crlf
    echo 'edited.txt text' >.gitattributes; git add .gitattributes; git commit -qm attributes`);
  box.sh("git fetch -q --upload-pack git-upload-pack");
  box.onServer(NEWS["has moved"]);
  const spawning = box.start(["--json", "spawn", "task"]);
  await eventually(() => expect(box.sh("cat .git/treeward/worktree-leases/*.json")).toMatch(/"checkedOutAt": "/))
    .then(() => Bun.sleep(20))
    .then(() => box.sh("git status", join(box.trees, "task")))
    .finally(box.answer);
  const { lease } = (await spawning).json.data;
  expect(box.read(join(lease.path, "edited.txt"))).toBe("new\n");
});

test("settings that depend on the branch apply to the checkout", () => {
  const box = withRemote();
  box.answer();
  box.write(".git/for-agents", "[core]\nautocrlf = true\n");
  box.git("config", "includeIf.onbranch:agent/**.path", "for-agents");
  expect(box.read(join(box.spawn().path, "kept.txt"))).toBe("kept\r\n");
});

describe.each(["cold", "from a spare"])("what someone writes in a tree, %s, during the fetch", (kind) => {
  async function spawnAndWrite(news, file) {
    const box = withRemote(KINDS[kind]);
    if (kind !== "cold") box.must("warm");
    box.onServer(NEWS[news]);
    const spawning = box.start(["--json", "spawn", "task"]);
    const records = () => box.sh("cat .git/treeward/worktree-leases/*.json");
    await eventually(() => expect(records()).toMatch(/"checkedOutAt": "/))
      .then(() => Bun.sleep(200))
      .then(() => box.write(join(box.trees, "task", file), "mine\n"))
      .finally(box.answer);
    return { box, result: (await spawning).json };
  }

  test.each([
    ["edited.txt", "has moved"],
    ["added.txt", "has a new file"],
    ["kept.txt", "has new attributes"],
  ])("is saved if it is %s and the remote %s", async (file, news) => {
    const { box, result } = await spawnAndWrite(news, file);
    expect(result.code).toBe("HOLDS_WORK");
    const { path } = box.data(["restore", "task"]).lease;
    expect(box.read(join(path, file))).toBe("mine\n");
  });

  // The edit leaves the size of kept.txt as it was.
  test.each([
    ["kept.txt", "has moved"],
    ["kept.txt", "has not moved"],
    ["notes.txt", "has moved"],
  ])("stays, as work, if it is %s and the remote %s", async (file, news) => {
    const { box, result } = await spawnAndWrite(news, file);
    const { path } = result.data.lease;
    expect([box.read(join(path, file)), box.git("-C", path, "status", "-s")]).toEqual([
      "mine\n",
      expect.stringContaining(file),
    ]);
    expect(box.attempt("release", "task").code).toBe("HOLDS_WORK");
  });
});

describe.each(["at the same commit", "with a commit"])("a person's branch of the lease's name, %s,", (kind) => {
  test.each(["fails", "is killed"])("stays theirs when the spawn %s", async (end) => {
    const box = withRemote();
    const tip = box.sh(kind === "with a commit" ? "git commit-tree -p HEAD -m mine HEAD:" : "git rev-parse HEAD");
    const kill = end === "is killed" ? "kill -9 $PPID; exit 1" : "";
    const take = `git branch agent/task ${tip}; touch ~/go; ${kill}`;
    const env = gitShim(box, `case "$*" in *read-tree*) test -e ~/go || { ${take}\n}; esac`);
    expect(box.run(["spawn", "task"], { env }).stdout).toBe("");
    box.must("prune");
    const { leases, awaitingMerge } = box.data(["list"]);
    expect([box.git("rev-parse", "agent/task"), leases, awaitingMerge]).toEqual([tip, [], []]);
  });
});

describe.each(Object.keys(CRASHES))("a kill %s", (when) => {
  test.each([
    ["worktree add", "has moved"],
    ["read-tree", "has moved"],
    ["branch --no-track", "has moved"],
    ["branch --no-track", "was rewritten"],
    ["symbolic-ref HEAD", "has moved"],
    ["diff-tree", "has moved"],
    ["read-tree -m", "has moved"],
    ["4b825dc", "has new attributes"],
  ])("the git with %s is recovered from when the remote %s", async (words, news) => {
    const box = withRemote();
    box.answer();
    box.onServer(NEWS[news]);
    const env = gitShim(box, `case "$*" in *"${words}"*) ${CRASHES[when]}kill -9 $PPID; exit 1;; esac`);
    expect(box.run(["spawn", "task"], { env }).stdout).toBe("");
    box.must("prune");
    expect(await expectAgreement(box)).toEqual([]);
    expect(box.branches()).toEqual(["main"]);
  });
});

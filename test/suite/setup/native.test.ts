// What Claude Code does by itself when it makes a worktree, and leaves to the create hook once there is one.

import { expect, test } from "bun:test";
import { readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { untrusted } from "./support";

const headOf = (box, dir) => box.git("-C", dir, "log", "-1", "--format=%s");

/** The remote's trunk has a commit that was never fetched, and the main checkout one that was never pushed. */
function withRemote(config = "") {
  const box = untrusted(config);
  box.sh(`git clone -q . ../remote && git remote add origin ../remote && git fetch -q origin
    git -C ../remote commit -q --allow-empty -m fresh && git commit -q --allow-empty -m local`);
  return box;
}

function serveWith(box, script) {
  box.write("../serve.sh", `echo $$ >> "$JOURNAL"\n${script}\nexec git upload-pack "$@"`);
  box.git("config", "remote.origin.uploadpack", `sh ${join(box.root, "serve.sh")}`);
}

test("baseRef is fresh by default, and the most local settings file wins", async () => {
  const box = withRemote();
  const baseAfter = async (name, file, baseRef) => {
    box.write(file, `\ufeff${JSON.stringify({ worktree: { baseRef } })}\r\n`);
    return headOf(box, await box.hookTree(name));
  };
  expect(headOf(box, await box.hookTree("default"))).toBe("fresh");
  expect(await baseAfter("user", join(box.home, ".claude/settings.json"), "head")).toBe("local");
  expect(await baseAfter("project", ".claude/settings.json", "fresh")).toBe("fresh");
  expect(await baseAfter("local", ".claude/settings.local.json", "head")).toBe("local");
});

test("head is the HEAD of the tree that asks, and CLAUDE_CONFIG_DIR is followed", async () => {
  const box = withRemote();
  box.env.CLAUDE_CONFIG_DIR = join(box.root, "claude");
  box.write("../claude/settings.json", { worktree: { baseRef: "head" } });
  const cwd = await box.hookTree("outer");
  box.git("-C", cwd, "commit", "--allow-empty", "-m", "outer");
  expect(headOf(box, await box.hookTree("inner", { cwd }))).toBe("outer");
});

test("settings that are broken or of the wrong shape are passed over", async () => {
  const box = withRemote();
  box.write(".claude/settings.json", '{"worktree": {"baseRef": "head"},}');
  box.write(".claude/settings.local.json", { worktree: { baseRef: 1, sparsePaths: "a", symlinkDirectories: [2, ""] } });
  expect(headOf(box, await box.hookTree("task"))).toBe("fresh");
});

test("sparsePaths add up across files, leave other trees whole, and outlast a restore", async () => {
  const box = untrusted("", { files: { "top.txt": "", "a/1": "", "b c/2": "", "d/3": "", "e/4": "" } });
  box.write(".claude/settings.json", { worktree: { sparsePaths: ["a/", "./b c"] } });
  box.write(".claude/settings.local.json", { worktree: { sparsePaths: ["/d"] } });
  const tree = await box.hookTree("task");
  const expected = [".git", "a", "b c", "d", "top.txt"];
  expect(readdirSync(tree).sort()).toEqual(expected);
  expect(box.changesIn(tree)).toBe("");
  expect([box.exists("e/4"), box.exists(join(box.spawn("whole").path, "e/4"))]).toEqual([true, true]);
  box.data(["worktree", "release", "task"]);
  box.data(["worktree", "restore", "task"]);
  expect(readdirSync(tree).sort()).toEqual(expected);
});

test("symlinkDirectories are linked, never make the tree dirty, and survive its release", async () => {
  const files = { ".gitignore": "node_modules/\nbuild/\n", ".worktreeinclude": "node_modules\n", "src/a": "" };
  const box = untrusted("", { files: { ...files, "node_modules/x": "x", "build/cache/y": "y", "../escape/z": "" } });
  const symlinkDirectories = ["node_modules/", "build/cache", "missing", "src", "../escape", box.home];
  box.write(".claude/settings.json", { worktree: { symlinkDirectories } });
  const tree = await box.hookTree("task");
  for (const name of ["node_modules", "build/cache"]) expect(readlinkSync(join(tree, name))).toBe(join(box.repo, name));
  expect(readdirSync(box.trees)).toEqual(["task"]);
  expect(box.changesIn(tree)).toBe("");
  box.data(["worktree", "release", "task"]);
  expect([box.read("node_modules/x"), box.read("build/cache/y")]).toEqual(["x", "y"]);
});

test.each(["pull", "merge-requests"])("pr-12 starts from refs/%s/12/head", async (place) => {
  const box = withRemote();
  box.sh(`cd ../remote && git update-ref refs/${place}/12/head $(git commit-tree -m proposal -p HEAD HEAD^{tree})`);
  expect(headOf(box, await box.hookTree("pr-12"))).toBe("proposal");
});

test("a pull request that is not there starts from trunk, with a warning on the lease", async () => {
  const box = withRemote();
  expect(headOf(box, await box.hookTree("pr-12"))).toBe("fresh");
  expect(box.leases()[0].warnings.join()).toContain("#12 could not be fetched");
});

test("a remote that never answers holds up one create, which falls back to what is local", async () => {
  const box = withRemote('[worktree]\nfetch_timeout = "500ms"');
  serveWith(box, "sleep 600");
  const trees = await Promise.all(["a", "b", "c"].map((name) => box.hookTree(name)));
  expect(trees.map((tree) => headOf(box, tree))).toEqual(["init", "init", "init"]);
  for (const { warnings } of box.leases()) expect(warnings.join()).toContain("Could not fetch origin/main (timed out)");
  // One create asks twice at once: for the default branch, and for the trunk's commits.
  expect(box.journal().length).toBeLessThan(3);
});

test("creates that wait on a fetch share its result", async () => {
  const box = withRemote('[worktree]\nfetch_timeout = "2m"');
  serveWith(box, 'until test -e "$JOURNAL.go"; do sleep 0.05; done');
  box.env.GIT_TRACE = join(box.root, "trace");
  const trees = Promise.all([..."abcdef"].map((name) => box.hookTree(name)));
  // Listing the branches is the last thing that a create does before it asks for the fetch.
  await eventually(() => expect(box.read("../trace").match(/git for-each-ref/g).length).toBeGreaterThanOrEqual(6));
  box.write("../journal.go", "");
  expect((await trees).map((tree) => headOf(box, tree))).toEqual(Array(6).fill("fresh"));
  expect(box.journal().length).toBeLessThan(5);
});

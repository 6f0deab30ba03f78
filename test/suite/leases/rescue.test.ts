import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { inStore } from "../../support/sandbox";
import { commit, daysAgo, expectAgreement, expectRoundTrip, project, snapshot } from "./support";

test.each(["release", "gc"])("%s saves new and changed ignored files, and no cache", (verb) => {
  const box = project({
    settings: `[worktree]\ncaches = ["out/tmp"]\nsetup = ["echo A=1 > .env; echo made > setup.log"]`,
  });
  const { path } = box.spawnExpired();
  box.sh(
    "mkdir -p out/tmp src/node_modules; echo B=2 >> .env; tee out/report.md {out/tmp,src/node_modules}/x <<< 42",
    path,
  );
  box.must(verb, ...(verb === "release" ? ["task"] : []));
  expect(box.must("list", "--all").ended[0].ending).toMatchObject({ savedFiles: 2, rescued: [] });

  box.must("restore", "task");
  expect(box.sh("cat .env out/report.md setup.log", path)).toBe("A=1\nB=2\n42\nmade");
  expect(["out/tmp", "src/node_modules"].filter((cache) => box.exists(join(path, cache)))).toEqual([]);
  box.must("release", "task");
  box.must("restore", "task");
  expect(box.read(join(path, ".env"))).toBe("A=1\nB=2\n");
});

test("a rescue keeps secrets out of git and from other users, and leaves the stash alone", () => {
  const box = project();
  const { path, leaseId } = box.spawn();
  box.sh("echo TOKEN=hunter2 > .env; chmod 644 .env; echo x >> README.md; git add -u", path);
  box.must("release", "task", "--force");
  expect(box.git("cat-file", "--batch-all-objects", "--batch")).not.toContain("hunter2");
  expect(box.git("stash", "list")).toBe("");
  const rescue = join(box.state, "history/rescues", `${leaseId}.json`);
  expect([box.read(inStore(box, "TOKEN=hunter2\n")), box.exists(rescue)]).toEqual(["TOKEN=hunter2\n", true]);
  expect(box.sh("find history -perm /077", box.state)).toBe("");
  box.must("restore", "task");
  expect([statSync(join(path, ".env")).mode & 0o777, box.exists(rescue)]).toEqual([0o644, false]);
});

test("a tree whose rescue would be over the limit stays, with its index untouched", () => {
  const box = project({ settings: `[worktree]\nrescue_max_size = "50KB"` });
  const { path } = box.spawnExpired();
  box.write(join(path, "out/model.bin"), new Uint8Array(60_000));
  box.sh("git update-index --add --chmod=+x README.md; git commit -qm mode; chmod +x README.md; git add -u", path);
  const index = () => statSync(join(box.repo, ".git/worktrees/task/index")).ctimeMs;
  const written = index();
  const refused = box.attempt("release", "task", "--force");
  expect(index()).toBe(written);
  expect(refused).toMatchObject({ code: "RESCUE_TOO_LARGE", message: expect.stringContaining("out/model.bin") });
  expect(box.attempt("gc")).toMatchObject({ ok: false, code: "CLEANUP_FAILED", data: { failed: [{ path }] } });
  expect(box.leases()).toMatchObject([{ status: "active", folder: "tree" }]);
});

test("a tree whose rescue fails stays, and its teardown does not run", () => {
  const box = project({ settings: `[worktree]\nteardown = ["rm draft"]` });
  const { path } = box.spawn();
  box.write(join(path, "draft"), "work");
  box.write(join(box.state, "history/rescues"), "in the way");
  expect(box.attempt("release", "task", "--force").code).toBe("RESCUE_FAILED");
  expect(box.read(join(path, "draft"))).toBe("work");
});

test("a damaged rescue is refused before anything is made", () => {
  const box = project();
  const { path } = box.spawn();
  box.write(join(path, "draft"), "work");
  box.must("release", "task", "--force");
  box.write(inStore(box, "work"), "w0rk");
  expect(box.attempt("restore", "task")).toMatchObject({
    code: "STATE_CORRUPT",
    message: expect.stringContaining("draft"),
  });
  expect(box.exists(path)).toBe(false);
});

test("only the link to data outside goes, and a restore never writes through one", async () => {
  const box = project();
  box.sh("mkdir ../data; echo precious > ../data/file; ln -s ../../data tracked; git add -A; git commit -qm link");
  const lease = box.spawn();
  box.sh(
    "ln -s ../../data loose; ln -s ../../data node_modules; rm tracked; mkdir tracked; echo x > tracked/file",
    lease.path,
  );
  expectRoundTrip(box, lease);
  box.must("release", "task", "--force");
  await expectAgreement(box);
  expect(box.read("../data/file")).toBe("precious\n");
});

describe("teardown", () => {
  test("cannot take back what the rescue holds", () => {
    const box = project({ settings: `[worktree]\nteardown = ["git reset -q --hard; git clean -qfdx"]` });
    const lease = box.spawn();
    box.sh(
      "echo staged > README.md; git add -u; echo edited > README.md; tee new .env <<< x; rm src/util.py",
      lease.path,
    );
    expectRoundTrip(box, lease);
  });

  test("that writes work has it saved by release, and stops gc", () => {
    const box = project({ settings: `[worktree]\nteardown = ["echo late > late.txt"]` });
    const [asked, expired] = [box.spawn("asked"), box.spawnExpired("expired")];
    box.must("release", "asked");
    box.must("restore", "asked");
    expect(box.must("gc").done).toEqual([]);
    for (const { path } of [asked, expired]) expect(box.read(join(path, "late.txt"))).toBe("late\n");
  });
});

describe("restore", () => {
  test("brings back a deleted branch, prints only the path, and may be run twice", async () => {
    const box = project();
    const { path } = box.spawn();
    const tip = commit(box, path, "feature.txt");
    box.must("release", "task");
    box.git("branch", "-D", "agent/task");
    box.dropUnreachable();
    for (const _ of [1, 2]) expect(box.run(["worktree", "restore", "task"]).stdout).toBe(`${path}\n`);
    expect(box.git("rev-parse", "agent/task")).toBe(tip);
    await expectAgreement(box);
  });

  test("works after the base it never left has been deleted", () => {
    const box = project();
    box.sh("git switch -qc topic; git commit -q --allow-empty -m topic; git switch -q main");
    const { path } = box.spawn("task", "--base", "topic");
    box.write(join(path, ".env"), "A=1");
    box.must("release", "task");
    box.git("branch", "-D", "topic");
    box.dropUnreachable();
    box.must("restore", "task");
    expect(box.read(join(path, ".env"))).toBe("A=1");
  });

  test("never resets a branch that has moved", () => {
    const box = project();
    const { path } = box.spawn();
    commit(box, path, "feature.txt");
    box.write(join(path, "feature.txt"), "draft");
    const { files } = snapshot(box, path);
    box.must("release", "task", "--force");
    const moved = box.sh("git switch -q agent/task; git commit -q --allow-empty -m on; git rev-parse HEAD");
    const { data, warnings } = box.attempt("restore", "task");
    expect([data.lease.branch, warnings.length]).toEqual(["agent/task-restored", 1]);
    expect([snapshot(box, path).files, box.git("rev-parse", "agent/task")]).toEqual([files, moved]);
  });

  test("refuses a path that is taken, and offers another", () => {
    const box = project();
    const first = box.spawn();
    box.write(join(first.path, "draft"), "work");
    box.must("release", "task", "--force");
    expect(box.spawn().path).toBe(first.path);
    const { code, nextActions } = box.attempt("restore", first.leaseId);
    expect(code).toBe("PATH_TAKEN");
    const { lease } = box.data(nextActions[0].split(" ").slice(1));
    expect([box.read(join(lease.path, "draft")), box.exists(join(first.path, "draft"))]).toEqual(["work", false]);
  });

  test("gives the work back although setup and the checkout hook now fail", () => {
    const box = project();
    const { path } = box.spawn();
    box.write(join(path, "draft"), "work");
    box.must("release", "task", "--force");
    box.configure(`[worktree]\nsetup = ["exit 3"]`);
    box.sh(`printf '#!/bin/sh\\necho no tool >&2; exit 1' > .git/hooks/post-checkout; chmod +x .git/hooks/*`);
    expect(box.attempt("restore", "task").warnings.join()).toMatch(/no tool.*exit 3/s);
    expect(box.read(join(path, "draft"))).toBe("work");
  });

  test("names the branch that the tree had switched to, and keeps a sparse checkout sparse", () => {
    const box = project();
    const { path } = box.spawn();
    box.sh("git switch -qc mine; git sparse-checkout set docs", path);
    const before = snapshot(box, path);
    box.must("release", "task");
    expect(box.branches()).toEqual(["main", "mine"]);
    box.must("restore", "task");
    expect(snapshot(box, path)).toEqual(before);
  });
});

test("prune drops a rescue after thirty days, or after rescue_keep", () => {
  const box = project();
  const { path, leaseId } = box.spawn();
  box.write(join(path, "draft"), "work");
  const { ending } = box.must("release", "task", "--force").lease;
  const endedAgo = (days) =>
    box.rewrite({}, { ending: { ...ending, at: daysAgo(days) } }, join(box.state, "ended-leases", `${leaseId}.json`));
  const dueRescues = (...flags) => box.must("prune", ...flags).done.filter(({ kind }) => kind === "rescue");
  box.sh(`mv * ${daysAgo(31).slice(0, 10)}`, join(box.state, "ended-by-day"));

  endedAgo(29);
  expect(dueRescues()).toEqual([]);
  expect(box.run(["worktree", "list", "--all"]).stdout).toContain("1 untracked file (draft)");
  box.configure(`[worktree]\nrescue_keep = "7d"`);
  expect(dueRescues("--dry-run")).toMatchObject([{ leaseId }]);
  box.configure("");
  endedAgo(31);
  expect(dueRescues()).toMatchObject([{ leaseId }]);
  expect([
    box.git("for-each-ref", "refs/treeward"),
    box.sh("find history/rescues history/files -type f", box.state),
  ]).toEqual(["", ""]);
  expect(box.attempt("restore", leaseId).code).toBe("LEASE_NOT_FOUND");
});

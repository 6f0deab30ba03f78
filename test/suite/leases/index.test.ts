import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { IndexFile } from "../../../src/engine/platform/git/index-file";
import { readTracked } from "../../../src/engine/platform/git/status";
import { sandbox } from "../../support/sandbox";

describe.each(["sha1", "sha256"])("an index of %s ids", (format) => {
  const box = sandbox();
  const repo = join(box.root, format);
  const read = () => IndexFile.read(join(repo, ".git"));
  box.sh(`git init -q --object-format=${format} ${repo} && cd ${repo} && mkdir -p a/b 'c d/é'
    for name in 1 22 333 4444 55555 666666 7777777 88888888 a/b/x 'c d/é/y'; do echo old > "$name"; done
    git add -A && git commit -qm init && git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"
    git update-index --assume-unchanged 1 22 && git update-index --skip-worktree 333 4444
    echo new | tee 1 333 later > /dev/null && git add -N later`);

  test("reads as git lists it", async () => {
    const index = read();
    const listed = box.sh("git ls-files -z --stage", repo).split("\0").filter(Boolean);
    expect(index.entries.map((entry) => index.describe(entry))).toEqual(listed);
    expect(await readTracked(repo, false, index)).toEqual(await readTracked(repo, false));
    expect((await readTracked(repo, false, index)).hiddenEdits).toEqual(["1", "333"]);
  });

  test("is left to git once it is split, compressed or damaged", () => {
    for (const change of ["git update-index --split-index", "git update-index --no-split-index --index-version 4"]) {
      box.sh(change, repo);
      expect(read()).toBeUndefined();
    }
    box.sh("git update-index --index-version 3 && truncate -s -9 .git/index", repo);
    expect(read()).toBeUndefined();
  });
});

test("in a large fresh tree, an edit that keeps a file's size and time is still work", () => {
  const box = sandbox({
    files: Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`src/${1000 + n}`, "old\n"])),
  });
  box.data(["worktree", "spawn", "--rid", "clean"]);
  // The hook edits within moments of the checkout, when git's own times cannot tell.
  box.write(
    ".git/hooks/post-checkout",
    "#!/bin/sh\ncp -p src/3500 ../t; echo new > src/3500; touch -r ../t src/3500\n",
  );
  box.sh("chmod +x .git/hooks/post-checkout");
  // By git, since what the hook leaves in a lease is not work.
  box.git("worktree", "add", "-q", "../edited");

  const { leases, unmanaged } = box.data(["worktree", "list"]);
  expect([...leases, ...unmanaged].map(({ work }) => work)).toMatchObject([
    [],
    [{ kind: "edited", paths: ["src/3500"] }],
  ]);
});

test("a copy of the repository ends none of the original's leases, and runs none of their teardown", () => {
  const box = sandbox({ config: `[worktree]\nteardown = ['touch "$HOME/torn-down"']` });
  box.data(["trust", "--yes"]);
  const { lease } = box.data(["worktree", "spawn", "--rid", "one", "--ttl", "1ms"]);
  box.sh("cp -a . ../copy");
  const inCopy = { cwd: join(box.root, "copy") };

  for (const command of ["gc", "prune"]) expect(box.data(["worktree", command], inCopy).done).toEqual([]);
  expect(box.json(["worktree", "release", "one", "--force"], inCopy).code).toBe("NOT_REMOVABLE");
  expect([box.exists(join(box.home, "torn-down")), box.exists(lease.path)]).toEqual([false, true]);
});

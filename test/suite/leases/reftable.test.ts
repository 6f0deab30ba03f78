import { describe, expect, test } from "bun:test";
import { delimiter, dirname } from "node:path";
import { commit, expectAgreement, expectRoundTrip, project } from "./support";

const git = process.env.TREEWARD_TEST_NEW_GIT ?? Bun.which("git");
const [version] = /\d+\.\d+\.\d+/.exec(Bun.spawnSync([git, "--version"]).stdout.toString());

describe.skipIf(Bun.semver.order(version, "2.46.0") < 0)("where git keeps no ref as a file", () => {
  const reftableProject = (options) => {
    const box = project(options);
    box.env.PATH = dirname(git) + delimiter + box.env.PATH;
    box.git("refs", "migrate", "--ref-format=reftable");
    return box;
  };

  test("a paused cherry-pick is work, and a commit in the reflog is pinned", () => {
    const box = reftableProject();
    const lease = box.spawn();
    const abandoned = commit(box, lease.path, "README.md", "theirs\n");
    box.sh("git reset -q --hard HEAD~", lease.path);
    commit(box, lease.path, "README.md", "ours\n");
    box.sh(`! git cherry-pick ${abandoned}; git checkout -q HEAD .`, lease.path);
    expect(box.attempt("release", "task").message).toContain("a paused cherry-pick");
    expectRoundTrip(box, lease);
    expect(box.sh("git rev-parse CHERRY_PICK_HEAD", lease.path)).toBe(abandoned);
  });

  test("prune undoes a killed spawn", async () => {
    const box = reftableProject({ settings: `[worktree]\nsetup = ["kill -9 $PPID"]` });
    box.run(["worktree", "spawn", "--rid", "task"]);
    expect(box.must("prune").done).toMatchObject([{ reason: "it was interrupted while creating" }]);
    expect(await expectAgreement(box)).toEqual([]);
  });
});

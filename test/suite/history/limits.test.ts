import { describe, expect, test } from "bun:test";
import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { gitShim } from "../leases/support";
import { guarded, WORK } from "./support";

const SMALL_LIMIT = '[worktree]\nrescue_max_size = "1MB"\n';
const big = (name, megabytes = 2) => `head -c ${megabytes}000000 /dev/urandom > ${name}`;
const bytesIn = (box, folder) => Number.parseInt(box.sh(`du -sb '${folder}'`), 10);
const pins = (box) => box.git("for-each-ref", "refs/treeward/checkpoints").split("\n").filter(Boolean);

describe("over the size limit", () => {
  test("the person is asked about work, and the rest is saved in case they agree", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`echo draft > draft; ${big("video")}`);
    const { verdict, reason } = box.gate("git clean -fd");
    expect(verdict).toBe("ask NEEDS_PERSON");
    expect(reason).toContain("video: it does not fit in the limit of 1 MB");
    expect(box.checkpoints()).toMatchObject([{ files: ["draft"], leftOut: ["video"] }]);
  });

  test("an ignored file holds nothing up", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`echo SECRET=1 > .env; ${big("trace.log")}`);
    box.agentRuns("git clean -fdx");
    box.rewind();
    expect([box.exists(".env"), box.exists("trace.log")]).toEqual([true, false]);
  });

  test.each([
    "git reset --hard",
    "git clean -fd -e video",
    "git clean -fd src",
    "rm draft",
    "find . -type f -size -2 -name '[dv][ri]*' -delete",
    'rm -f "$(cat list)"',
  ])("a file that %s cannot reach is left out, and a rewind leaves it alone", (command) => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`echo edited > README.md; echo draft | tee draft src/draft list; ${big("video")}`);
    box.agentRuns(command);
    box.write("video", "changed since");
    expect(box.attempt("rewind").warnings).toEqual([expect.stringContaining("had to leave out video")]);
    expect(["README.md", "draft", "src/draft", "video"].map(box.read)).toEqual([
      "edited\n",
      "draft\n",
      "draft\n",
      "changed since",
    ]);
  });

  test("a staged file holds nothing up, since git has it", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    const sum = box.sh(`${big("video")}; git add video; sha256sum video`);
    box.agentRuns("git reset --hard");
    box.dropUnreachable();
    box.rewind();
    expect(box.sh("sha256sum video")).toBe(sum);
  });

  test("a rewind keeps a newer file that it cannot save, and refuses to overwrite one", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.write("draft", "mine");
    box.agentRuns("rm draft");
    box.sh(big("draft"));
    expect(box.attempt("rewind", "--to", "1")).toMatchObject({
      code: "REWIND_FAILED",
      message: expect.stringContaining("draft would be overwritten"),
    });

    box.sh("mv draft video");
    expect(box.attempt("rewind").warnings).toEqual([expect.stringContaining("stay where they are: video")]);
    expect([box.read("draft"), statSync(join(box.repo, "video")).size]).toEqual(["mine", 2e6]);
  });

  test("worktree checkpoint saves what fits, and fails", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`echo draft > draft; ${big("video")}`);
    expect(box.attempt("checkpoint")).toMatchObject({
      ok: false,
      code: "CHECKPOINT_INCOMPLETE",
      data: { checkpoint: { files: ["draft"] } },
    });
  });
});

describe("the person is asked", () => {
  test("when saving stalls", () => {
    const box = guarded();
    box.sh(WORK);
    const env = gitShim(box, 'case "$*" in *update-ref*) while kill -0 $PPID; do sleep 0.2; done; exit 1;; esac');
    expect(box.gate("git reset --hard", { env }).reason).toContain("it took over 20 seconds");
  });

  test("when saving fails, unless only an ignored file is at stake", () => {
    const box = guarded();
    box.sh(`${WORK}; mkdir .git/treeward; touch .git/treeward/checkpoints`);
    expect(["rm draft.txt", "rm .env"].map((command) => box.gate(command).verdict)).toEqual([
      "ask NEEDS_PERSON",
      "pass",
    ]);
  });

  test("when the checkpoint would go with the work", () => {
    const box = guarded();
    const commands = [`rm -rf ${box.repo}`, "rm -rf .git && git init"];
    for (const command of commands) expect(box.gate(command).verdict).toBe("pass");
    box.sh("echo stashed > README.md; git stash -q");
    for (const command of commands) expect(box.gate(command).reason).toContain("deletes the repository");
  });
});

describe("the store", () => {
  test("holds a hundred checkpoints beside an unchanged file of 50 MB in under 60 MB", () => {
    const box = guarded();
    box.sh(big("video", 50));
    for (let round = 0; round < 100; round++) {
      box.write("draft", `round ${round}`);
      expect(box.gate("git clean -fd").verdict).toBe("pass");
    }
    expect(box.checkpoints().map(({ files }) => files)).toEqual(Array(100).fill(["draft", "video"]));
    expect(bytesIn(box, join(box.repo, ".git"))).toBeLessThan(60e6);
  });

  test("keeps an ignored file out of git's objects and from other users, and leaves the stash alone", () => {
    const box = guarded();
    box.sh(WORK);
    box.agentRuns("git reset --hard; git clean -fdx");
    expect(box.sh("git cat-file --batch-all-objects --batch | grep -ac SECRET || true")).toBe("0");
    expect(box.sh("grep -rl SECRET .git/treeward/checkpoints | wc -l")).toBe("1");
    expect(box.sh("find .git/treeward/checkpoints -mindepth 1 -perm /077; git stash list")).toBe("");
  });

  test("forgets what is older than keep, with its files and its pin", () => {
    const box = guarded();
    for (const name of ["old", "new"]) {
      box.write(name, `${name} work`);
      box.agentRuns(`rm ${name}`);
    }
    const eightDaysAgo = new Date(Date.now() - 8 * 86_400_000);
    utimesSync(join(box.state, "checkpoints/main/1.json"), eightDaysAgo, eightDaysAgo);
    box.must("prune");
    expect(box.checkpoints()).toMatchObject([{ number: 2 }]);
    expect([pins(box).length, box.sh("grep -rh ' work$' .git/treeward/checkpoints")]).toEqual([1, "new work"]);
    box.rewind();
    expect(box.read("new")).toBe("new work");
  });

  test("stays within its total size, across checkouts and the oldest first", async () => {
    const box = guarded({ settings: '[checkpoints]\nmax_size = "5MB"\n' });
    const { path } = box.spawn();
    for (const tree of [box.repo, path, box.repo, path]) {
      box.sh(big("video"), tree);
      box.agentRuns("rm video", tree);
    }
    await eventually(() => {
      expect([box.checkpoints(), box.checkpoints(path)]).toMatchObject([[{ number: 2 }], [{ number: 2 }]]);
      expect([pins(box).length, bytesIn(box, join(box.state, "checkpoints")) < 5e6]).toEqual([2, true]);
    });
  });
});

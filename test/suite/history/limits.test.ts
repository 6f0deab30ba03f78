import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { readAnswer } from "../gate/support";
import { gitShim } from "../leases/support";
import { big, guarded, WITH_ORIGIN, WORK } from "./support";

const SMALL_LIMIT = '[worktree]\nrescue_max_size = "1MB"\n';

// It waits for 20 seconds, and so runs beside the other tests.
const stalled = (() => {
  const box = guarded();
  box.sh(WORK);
  const env = gitShim(box, 'case "$*" in *update-ref*) while kill -0 $PPID; do sleep 0.2; done; exit 1;; esac');
  return box.start(["gate", "enforce"], { stdin: box.payload("git reset --hard"), env });
})();

describe("over the size limit", () => {
  test("the person is asked about work, and the rest is saved in case they agree", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`echo draft > draft; ${big("video")}`);
    const { verdict, reason } = box.gate("git clean -fd");
    expect(verdict).toBe("ask NEEDS_PERSON");
    expect(reason).toContain("video: it does not fit in the limit of 1 MB");
    expect(box.checkpoints()).toMatchObject([{ files: ["draft"], leftOut: ["video"] }]);
  });

  test("so they are about a large ignored file that is no cache, but only if the line is seen to destroy it", () => {
    const box = guarded({ settings: SMALL_LIMIT });
    box.sh(`mkdir node_modules; ${big("node_modules/blob")}; ${big("trace.log")}`);
    const lines = ["git clean -fdx", "echo > trace.log", "cp README.md trace.log", "rm -rf node_modules", "npm test"];
    expect(lines.map((line) => box.gate(line).verdict)).toEqual([...Array(3).fill("ask NEEDS_PERSON"), "pass", "pass"]);
  });

  test("a rewind names a large ignored file that a script has deleted unsaved", () => {
    const box = guarded();
    box.sh(`echo SECRET=1 > .env; ${big("trace.log")}; echo 'rm .env trace.log' > ../tidy`);
    box.agentRuns("sh ../tidy");
    expect(box.attempt("rewind").warnings).toEqual([expect.stringContaining("trace.log does not come back")]);
    expect(box.texts(".env", "trace.log")).toEqual(["SECRET=1", null]);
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
    expect(box.attempt("rewind", "--to", "1").warnings).toEqual([expect.stringContaining("had to leave out video")]);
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

    expect(box.attempt("rewind").message).toContain("draft would be overwritten");

    box.sh("mv draft video");
    expect(box.attempt("rewind", "--to", "1").warnings).toEqual([
      expect.stringContaining("stay where they are: video"),
    ]);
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

test.each([
  ["untracked", "take.wav", "git ls-files -o --exclude-standard | xargs rm"],
  ["ignored", "trace.log", "git clean -fdx"],
  ["ignored", "trace.log", "echo > trace.log"],
])("a large %s file that fits comes back after %s: %s", (_, name, command) => {
  const box = guarded();
  const sum = box.sh(`${big(name, 11)}; sha256sum ${name}`);
  box.agentRuns(command);
  box.rewind();
  expect(box.sh(`sha256sum ${name}`)).toBe(sum);
});

describe("the person is asked", () => {
  test("when saving fails, if the line is seen to destroy something", () => {
    const box = guarded();
    box.sh(`${WORK}; mkdir .git/treeward; touch .git/treeward/history`);
    const verdicts = ["rm draft.txt", "rm .env", "rm src/util.py", "npm test"].map((line) => box.gate(line).verdict);
    expect(verdicts).toEqual(["ask NEEDS_PERSON", "ask NEEDS_PERSON", "pass", "pass"]);
  });

  test("when git's folder would go with commits or work that no remote has", () => {
    const box = guarded();
    const answers = () => [`rm -rf ${box.repo}`, "rm -rf .git && git init"].map((line) => box.gate(line));
    const asked = Array(2).fill({ reason: expect.stringContaining("deletes the repository") });
    expect(answers()).toMatchObject(asked);
    box.sh(WITH_ORIGIN);
    expect(answers()).toMatchObject(Array(2).fill({ verdict: "pass" }));
    box.sh("echo stashed > README.md; git stash -q");
    expect(answers()).toMatchObject(asked);
    box.sh("git stash drop -q; git commit -q --allow-empty -m unpushed; git checkout -q --orphan blank; git rm -rfq .");
    expect(answers()).toMatchObject(asked);
  });

  test("when saving stalls", async () => {
    expect(readAnswer(await stalled).reason).toContain("it took over 20 seconds");
  });
});

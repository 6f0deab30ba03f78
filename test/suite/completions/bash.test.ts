import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { sandbox } from "../../support/sandbox";
import { completionCases } from "./cases";
import { shellInitCases } from "./shell-init";
import { typed, variableCases, withPorts } from "./variables";

describe("bash", () => {
  completionCases((box) => {
    const startUp = join(box.home, ".bashrc");
    box.write(startUp, 'eval "$(treeward completions bash)"\nPS1=READY\n');
    return ["bash", "--noprofile", "--rcfile", startUp, "-i"];
  });
});

test("outside a repository there are no leases to offer, and no error", () => {
  const box = sandbox();
  const answer = box.run(["completions", "bash", "--", "worktree", "release", ""], { cwd: box.home });
  expect(answer).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });
});

test("an unknown shell is a usage error that lists the known ones", () => {
  const { stderr, exitCode } = sandbox().run(["completions", "tcsh"]);
  expect(stderr).toContain("bash, zsh, fish");
  expect(exitCode).toBe(2);
});

test("restore offers the leases that ended last, however long the history", () => {
  const box = sandbox();
  const { leaseId } = box.data(["worktree", "spawn", "--rid", "today"]).lease;
  box.data(["worktree", "release", leaseId]);
  const record = JSON.parse(box.read(join(box.state, `ended-leases/${leaseId}.json`)));
  const ids = Array.from({ length: 300 }, (_, index) => `old${index}`);
  for (const id of ids) {
    const ending = { ...record.ending, at: "2020-01-01T00:00:00.000Z" };
    box.write(join(box.state, `ended-leases/${id}.json`), { ...record, leaseId: id, rid: id, ending });
  }
  box.write(join(box.state, "ended-by-day/2020-01-01"), ids.join("\n"));
  const { offer } = box.data(["completions", "bash", "--", "worktree", "restore", ""]);
  expect(offer.map(({ word }) => word)).toEqual(["today", ...ids.slice(-199).reverse()]);
});

describe("shell-init", () => {
  shellInitCases("bash", 'eval "$(treeward shell-init bash)"', "$?");
  variableCases("bash");

  test.each([`'echo "was $?" >>~/seen;'`, `(true 'echo "was $?" >>~/seen')`])(
    "a PROMPT_COMMAND of %s still sees each status, and gains one hook",
    async (earlier) => {
      const box = withPorts();
      box.spawn();
      const load = 'eval "$(treeward shell-init bash)"';
      const count = "declare -p PROMPT_COMMAND | grep -o _follow | wc -l >>~/seen";
      const lines = [`PROMPT_COMMAND=${earlier}; ${load}; ${load}`, "treeward cd task; (exit 3)", "cd ~; (exit 4)"];
      const seen = await typed(box, "bash", [...lines, `sh ~/look; ${count}`]);
      expect(seen).toEqual(["was 0", "was 3", "was 4", "none,none,none", "1", "was 0"]);
    },
  );
});

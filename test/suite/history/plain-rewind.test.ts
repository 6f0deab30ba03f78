// A plain rewind gives back what the latest destructive step took, and removes nothing.

import { describe, expect, test } from "bun:test";
import { commit } from "../leases/support";
import { everything, guarded, LINES } from "./support";

/** A project in which an agent has just deleted a draft. */
function afterDeletion(options = {}) {
  const box = guarded(options);
  box.write("draft", "precious");
  box.agentRuns("rm draft");
  return box;
}

describe("it finds the step", () => {
  test("past later harmless ones, and says which it was", () => {
    const box = afterDeletion();
    box.agentRuns("echo more >> README.md; echo new > notes");
    box.agentWrites("notes", "new\nand more\n");
    box.agentRuns("mv notes moved; git commit -qam work; git commit -q --amend -m better");
    expect(box.run(["rewind"]).stdout).toMatch(
      /^Gave back what step 1 \(rm draft, .* ago\) took.\n +restored +draft\n$/,
    );
    expect(box.texts("draft", "moved", "notes")).toEqual(["precious", "new\nand more", null]);
  });

  test("before that one when it is run again, and then has nothing left to do", () => {
    const box = afterDeletion();
    box.write("second", "precious too");
    box.agentRuns("rm second");
    expect(box.rewind().restored).toEqual(["second"]);
    box.agentWrites("second", "precious too\nand more");
    expect(box.rewind().restored).toEqual(["draft"]);
    box.agentWrites("README.md", "ordinary work");
    box.undo();
    expect(box.rewind().restored).toEqual(["draft"]);
    expect(box.rewind()).toMatchObject({ changed: false, undo: null });
    expect(box.texts("second", "README.md")).toEqual(["precious too\nand more", "ordinary work"]);
  });

  test("past one whose loss is back already", () => {
    const box = afterDeletion();
    box.write("README.md", "edited");
    box.agentRuns("git stash");
    box.agentRuns("git stash pop");
    expect(box.rewind()).toMatchObject({ step: { summary: "rm draft" }, restored: ["draft"] });
  });

  test("in a person's own reset, but not in their rewriting of a file", () => {
    const box = afterDeletion();
    box.sh("echo edited > README.md; echo first > notes");
    box.endTurn();
    box.sh("git checkout -q README.md; echo second > notes");
    expect([box.rewind().restored, box.rewind().restored, box.rewind().restored]).toEqual([
      ["README.md"],
      ["draft"],
      [],
    ]);
    expect(box.texts("README.md", "notes")).toEqual(["edited", "second"]);
  });

  test("in the overwriting of a committed file, if no work was destroyed", () => {
    const box = guarded();
    box.agentRuns("npm --version >/dev/null; echo more >> README.md");
    expect(box.attempt("rewind").code).toBe("CHECKPOINT_NOT_FOUND");
    box.agentRuns("echo oops > src/util.py");
    box.rewind();
    expect(box.git("status", "--short")).toBe("M README.md");
  });

  test("and with --dry-run only names it", () => {
    const box = afterDeletion();
    expect(box.rewind(box.repo, "--dry-run")).toMatchObject({ restored: ["draft"], dryRun: true });
    expect([box.exists("draft"), box.log().length]).toEqual([false, 1]);
    expect(box.rewind().restored).toEqual(["draft"]);
  });
});

describe.each([
  ["before the next snapshot", () => {}],
  ["after the turn has ended", (box) => box.endTurn()],
])("it keeps what a person has done %s", (_, pause) => {
  test.each([
    ["new files and edits", "echo new > notes; echo more >> README.md; echo more >> idea; echo KEY=1 > .env"],
    ["what they have staged", "echo new > notes; echo more >> idea; git add notes idea README.md"],
    ["a commit", "echo more >> idea; git add -A; git commit -qm later"],
    ["a merge", "git merge -q ahead"],
    ["a switch", "git switch -q ahead"],
    ["a new branch", "git switch -qc topic; git commit -qam later"],
  ])("%s", (_, later) => {
    const box = guarded();
    box.sh(`git switch -qc ahead; echo x > feature; git add .; git commit -qm feature; git switch -q main
      echo edited >> README.md; echo idea > idea; echo precious > draft`);
    box.agentRuns("rm draft");
    pause(box);
    box.sh(later);
    const expected = everything(box, box.repo);
    expect(box.attempt("rewind")).toMatchObject({ warnings: [], data: { restored: ["draft"] } });
    box.sh("rm draft");
    expect(everything(box, box.repo)).toEqual(expected);
  });

  test.each(["true", "git add .", "git add .; git commit -qm later"])("to the very file, and then %s", (then) => {
    const box = guarded({ files: { merges: LINES, clashes: LINES } });
    for (const name of ["merges", "clashes"]) box.write(name, `lost\n${LINES}`);
    box.agentRuns("git checkout .");
    pause(box);
    box.write("merges", `${LINES}newer\n`);
    box.write("clashes", `newer\n${LINES}`);
    box.sh(then);
    expect(box.attempt("rewind")).toMatchObject({
      data: { left: ["clashes"], head: null },
      warnings: [expect.stringContaining("beside it, as clashes.rewound")],
    });
    expect(["merges", "clashes", "clashes.rewound"].map(box.read)).toEqual([
      `lost\n${LINES}newer\n`,
      `newer\n${LINES}`,
      `lost\n${LINES}`,
    ]);
  });

  test("on a branch that has lost commits, which come back under another name", () => {
    const box = guarded();
    const dropped = commit(box, box.repo, "dropped");
    box.agentRuns("git reset --hard HEAD~");
    pause(box);
    const later = commit(box, box.repo, "later");
    expect(box.attempt("rewind").warnings).toEqual([expect.stringContaining("are on main-rewound")]);
    expect(box.sh("git rev-parse HEAD main-rewound; git status --short")).toBe(`${later}\n${dropped}`);
  });
});

test("it leaves a landing on its target", () => {
  const box = afterDeletion();
  const { tip } = box.leaseWithCommit("feature");
  box.must("land", "feature");
  box.rewind();
  expect([box.git("rev-parse", "main"), ...box.texts("draft", "feature")]).toEqual([tip, "precious", "feature"]);
});

test("it gives back a staged version although other files have been committed since", () => {
  const box = guarded();
  box.sh("echo staged > README.md; git add -u; echo edited > README.md");
  box.agentRuns("git reset --hard");
  box.agentRuns("touch later; git add later; git commit -qm later");
  box.rewind();
  expect(box.sh("git show :README.md; cat README.md; git log -1 --format=%s")).toBe("staged\nedited\nlater");
});

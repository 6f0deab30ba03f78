// What `diff` shows and `conflicts` predicts is what `land` then does.

import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { editLine, expectRefusal, landing } from "./support";

const STRATEGIES = ["merge", "squash", "rebase"];
const replace = (old, text) => `sed -i.bak 's/^${old}$/${text}/' lines.txt; rm lines.txt.bak`;
const conflictsIn = (box) => box.must("conflicts").conflicts.map(({ between, paths }) => `${between}: ${paths}`);
const filesOn = (box) => box.git("ls-tree", "--name-only", "main").match(/\w+(?=\.txt)/g);

/** Lands a lease, and holds the outcome against what was foretold. Returns the files that changed, or "conflict". */
function landAsForetold(box, rid, ...flags) {
  const { target, patch } = box.must("diff", rid);
  const foretold = box.must("conflicts").conflicts.find(({ between }) => `${between}` === `${rid},${target}`);
  const before = box.tip(target);
  const { failed } = box.attempt("land", rid, ...flags).data;
  expect(failed.map(({ code, paths }) => [code, paths])).toEqual(foretold ? [["CONFLICT", foretold.paths]] : []);
  if (foretold) return "conflict";

  box.write(`${box.home}/patch`, patch);
  const patched = box.sh(`export GIT_INDEX_FILE=$HOME/index; git read-tree ${before}
    git apply --cached --allow-empty $HOME/patch; git write-tree`);
  expect(box.tip(`${target}^{tree}`)).toBe(patched);
  return box.git("diff", "--name-only", before, target);
}

/** Main has moved, so that no squash happens to be the lease's own commit. */
function stack(lower = editLine(1, "lower"), upper = replace("lower", "upper")) {
  const box = landing();
  const leases = { lower: box.leaseWith("lower", lower), upper: box.leaseWith("upper", upper, "--from", "lower") };
  box.commitIn(box.repo, "touch other");
  return { box, ...leases };
}

describe.each(STRATEGIES)("by %s", (strategy) => {
  const land = (box, rid, ...flags) => landAsForetold(box, rid, "--strategy", strategy, ...flags);

  test("the work of a discarded lease does not land under another, and can still land by itself", () => {
    const { box } = stack("echo bad > bad.txt", "echo upper > upper.txt");
    box.must("discard", "lower");
    expect(box.attempt("land", "upper", "--dry-run").warnings).toEqual([expect.stringContaining("Only the own")]);
    expect(land(box, "upper")).toBe("upper.txt");
    box.must("restore", "lower");
    expect(land(box, "lower")).toBe("bad.txt");
  });

  test("nor does that of one whose squash was reverted", () => {
    const { box } = stack("echo bad > bad.txt", "echo upper > upper.txt");
    box.land("lower", "--strategy", "squash");
    box.git("revert", "--no-edit", "HEAD");
    expect(land(box, "upper")).toBe("upper.txt");
  });

  test("a discarded lease's work does not land from two levels down", () => {
    const { box } = stack("echo bad > bad.txt", "echo upper > upper.txt");
    box.leaseWith("top", undefined, "--from", "upper");
    box.must("discard", "lower");
    box.land("--all", "--strategy", strategy);
    box.must("restore", "lower");
    expect([filesOn(box), land(box, "lower")]).toEqual([["lines", "top", "upper"], "bad.txt"]);
  });

  test.each([
    ["", ""],
    [", with a further commit", "echo fix > fix.txt"],
  ])("a squash that was reverted lands again%s", (_, more) => {
    const box = landing();
    const { path } = box.leaseWith("one");
    box.commitIn(box.repo, "touch other");
    box.land("one", "--strategy", "squash");
    box.git("revert", "--no-edit", "HEAD");
    box.must("restore", "one");
    if (more) box.commitIn(path, more);
    expect(land(box, "one")).toBe(more ? "fix.txt\none.txt" : "one.txt");
  });

  test("a lease that stayed after its squash brings only what it has gained", () => {
    const { box, lower } = stack();
    box.must("discard", "upper");
    box.land("lower", "--strategy", "squash", "--keep");
    expect(box.must("list").leases).toMatchObject([{ ahead: 0, changes: { files: 0 }, conflicts: [] }]);
    box.commitIn(lower.path, replace("lower", "again"));
    expect(land(box, "lower")).toBe("lines.txt");
  });

  test("the advice for a lease on a squashed one meets only the conflict that the landing had", () => {
    const { box, upper } = stack(undefined, `${replace("lower", "upper")}; echo upper > README.md`);
    box.commitIn(box.repo, "echo main > README.md");
    box.land("lower", "--strategy", "squash");
    const { nextActions } = expectRefusal(box, ["upper", "--strategy", strategy], "CONFLICT");

    expect(() => box.follow(nextActions.slice(0, -1))).toThrow("CONFLICT (content)");
    expect(box.sh("git diff --name-only --diff-filter=U", upper.path)).toBe("README.md");
    box.sh("echo both > README.md; git add -u; GIT_EDITOR=true git rebase --continue", upper.path);
    expect(land(box, "upper")).toBe("README.md\nlines.txt");
  });
});

test("a lease on a squashed one conflicts neither with its target nor with a newer lease", () => {
  const { box } = stack();
  box.leaseWith("top", editLine(10, "top"), "--from", "upper");
  box.land("lower", "--strategy", "squash");
  box.leaseWith("newer", editLine(20, "newer"));
  expect([conflictsIn(box), box.must("status", "upper").lease.conflicts]).toEqual([[], []]);
  expect(landAsForetold(box, "upper")).toBe("lines.txt");
});

test("a lease that has resolved a conflict with the later history of its squash lands", () => {
  const { box, upper } = stack();
  box.land("lower", "--strategy", "squash");
  box.commitIn(box.repo, replace("lower", "main"));
  box.commitIn(upper.path, "git merge main || echo both > lines.txt");
  expect(landAsForetold(box, "upper", "--strategy", "squash")).toBe("lines.txt");
});

test("a reverted squash whose lines have changed since is a conflict, and not taken for landed", () => {
  const { box } = stack();
  box.land("lower", "--strategy", "squash", "--keep");
  box.commitIn(box.repo, `git revert --no-edit HEAD; ${editLine(1, "main")}`);
  expect(landAsForetold(box, "lower")).toBe("conflict");
});

test("a pull request's commits land with the lease's own, and diff shows them", () => {
  const box = landing();
  box.sh(`git clone -q . ../origin; git remote add origin ../origin; git fetch -q; cd ../origin; git switch -qc theirs
    touch theirs.txt; git add -A; git commit -qm Theirs; git update-ref refs/pull/7/head HEAD; git switch -q main`);
  box.leaseWith("fix", undefined, "--pr", "7");
  expect(landAsForetold(box, "fix")).toBe("fix.txt\ntheirs.txt");
});

test("over stacks, squashes, reverts and discards, diff and conflicts foretell each landing", () => {
  // Files of one line, so that a patch applies wherever a merge is clean.
  const FILES = [..."abcde"];
  const step = fc.record({
    verb: fc.constantFrom("stack", "stack", "edit", "land", "land", "revert", "discard", "restore", "trunk", "merge"),
    pick: fc.nat(11),
    file: fc.constantFrom(...FILES),
    strategy: fc.constantFrom("squash", "squash", "merge"),
    keep: fc.boolean(),
  });
  const seen = new Set();
  const property = fc.property(step, fc.array(step, { minLength: 5, maxLength: 5 }), (opening, rest) => {
    // Most of what can go wrong follows the bottom of a stack being landed or discarded.
    const steps = [{ ...opening, verb: opening.pick < 9 ? "land" : "discard", pick: 0 }, ...rest];
    const box = landing({ files: Object.fromEntries(FILES.map((name) => [name, "start\n"])) });
    const live = [box.leaseWith("first", "echo first > a")];
    live.push(box.leaseWith("second", "echo second > b", "--from", "first"));
    const [ended, landings] = [[], []];
    box.commitIn(box.repo, "touch other");
    const end = (lease) => ended.push(...live.splice(live.indexOf(lease), 1));
    const land = (lease, strategy, keep) => {
      const before = box.tip();
      const outcome = landAsForetold(box, lease.rid, "--strategy", strategy, ...(keep ? ["--keep"] : []));
      seen.add(outcome === "conflict" ? outcome : outcome ? "changes" : "nothing");
      if (box.tip() !== before) landings.push(box.tip());
      if (outcome !== "conflict" && !keep) end(lease);
    };

    for (const [at, { verb, pick, file, strategy, keep }] of steps.entries()) {
      const [lease, write] = [live[pick % live.length], `echo ${at} > ${file}`];
      if (verb === "trunk" || (verb === "revert" && landings.length === 0)) box.commitIn(box.repo, write);
      else if (verb === "revert") box.sh(`git revert --no-edit -m 1 ${landings.pop()} || git reset -q --hard`);
      else if (verb === "restore" || !lease)
        live.push(...ended.splice(-1).map(({ rid }) => box.must("restore", rid).lease));
      else if (verb === "stack") live.push(box.leaseWith(`lease${at}`, write, "--from", lease.rid));
      else if (verb === "edit") box.commitIn(lease.path, write);
      else if (verb === "merge")
        box.sh(`git merge -q --no-edit ${box.must("diff", lease.rid).target} || git merge --abort`, lease.path);
      else if (verb === "land") land(lease, strategy, keep);
      else if (box.must("discard", lease.rid)) end(lease);
    }
    for (const lease of [...live]) land(lease, "squash", true);
  });
  fc.assert(property, {
    seed: Number(process.env.PROPERTY_SEED ?? 17),
    numRuns: 10,
    endOnFailure: true,
    includeErrorInReport: true,
  });
  expect([...seen].sort()).toEqual(["changes", "conflict", "nothing"]);
});

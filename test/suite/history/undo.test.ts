import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { AS_AGENT, commit, expectAgreement } from "../leases/support";
import { collectGarbage, everything, guarded, LINES, RUIN, WITH_ORIGIN, WORK } from "./support";

const ridsOf = (box) =>
  box
    .leases()
    .map(({ rid }) => rid)
    .sort();
const codeOf = (box, ...args) => box.json(["undo", ...args]).code;

describe("undo takes back", () => {
  test("the caller's last operation, and then each one before", async () => {
    const box = guarded();
    const start = box.git("rev-parse", "main");
    box.spawn("idle");
    const [landed, dropped] = [box.leaseWithCommit("landed"), box.leaseWithCommit("dropped")];
    box.sh(WORK, dropped.path);
    const work = everything(box, dropped.path);
    box.must("land", "landed");
    box.must("discard", "dropped");
    box.must("release", "idle");
    box.must("restore", "idle");
    box.dropUnreachable();

    const undone = () => [box.undo().undone.kind, ...ridsOf(box)].join(" ");
    expect([undone(), undone(), undone(), undone()]).toEqual([
      "restore",
      "release idle",
      "discard dropped idle",
      "land dropped idle landed",
    ]);
    expect([box.git("rev-parse", "main", landed.branch), everything(box, dropped.path)]).toEqual([
      `${start}\n${landed.tip}`,
      work,
    ]);
    await expectAgreement(box);
  });

  test("a spawn, and then has nothing left", async () => {
    const box = guarded();
    box.spawn();
    expect(box.undo().undone).toEqual({ id: "1", kind: "spawn" });
    expect([await expectAgreement(box), codeOf(box), codeOf(box, "1"), codeOf(box, "9"), codeOf(box, "x")]).toEqual([
      [],
      ...Array(3).fill("NOTHING_TO_UNDO"),
      "USAGE",
    ]);
  });

  test.each(["echo work > draft", "git commit -q --allow-empty -m work"])("no spawn after %s", (work) => {
    const box = guarded();
    box.sh(`sleep 0.02; ${work}`, box.spawn().path);
    const { code, nextActions } = box.json(["undo"]);
    expect([code, ridsOf(box)]).toEqual(["HOLDS_WORK", ["task"]]);
    box.sh(nextActions[0]);
    expect(ridsOf(box)).toEqual([]);
  });

  test("no adoption", () => {
    const box = guarded();
    box.git("worktree", "add", "-q", "../stray");
    box.must("adopt", "../stray", "--rid", "stray");
    expect([codeOf(box), ridsOf(box)]).toEqual(["NOTHING_TO_UNDO", ["stray"]]);
  });

  test.each([["release", "a", "b"], ["discard", "a", "b"], ["land", "a", "b"], ["gc"]])(
    "all the leases of one %s",
    async (...args) => {
      const box = guarded();
      const start = box.git("rev-parse", "main");
      const leases = ["a", "b"].map((rid) => (args[0] === "gc" ? box.spawnLeaked(rid) : box.leaseWithCommit(rid)));
      box.must(...args);
      expect(ridsOf(box)).toEqual([]);
      expect(box.undo().undone.kind).toBe(args[0]);
      expect([ridsOf(box), box.git("rev-parse", "main")]).toEqual([["a", "b"], start]);
      for (const { path, tip = start } of leases) expect(box.sh("git rev-parse HEAD", path)).toBe(tip);
      await expectAgreement(box);
    },
  );

  test("nothing of another caller's, and no step without its id", () => {
    const box = guarded();
    const asAgent = (id) => ({ env: { ...AS_AGENT, CLAUDE_CODE_SESSION_ID: id } });
    box.spawn("persons");
    for (const id of ["s1", "s2"]) box.data(["spawn", "--rid", id], asAgent(id));
    box.agentRuns("touch file");
    box.data(["undo"], asAgent("s1"));
    expect(box.json(["undo"], asAgent("s1")).code).toBe("NOTHING_TO_UNDO");
    box.undo();
    expect([ridsOf(box), box.exists("file")]).toEqual([["s2"], true]);
  });

  test("a rewind, and goes on past one of which nothing is left", () => {
    const box = guarded();
    box.spawn();
    box.sh(WORK);
    box.agentRuns(RUIN);
    const ruin = everything(box, box.repo).git;
    box.rewind();
    expect([box.undo().undone.kind, everything(box, box.repo).git]).toEqual(["rewind", ruin]);
    box.rewind(box.repo, "draft.txt");
    box.sh("rm draft.txt");
    expect([box.undo().changed, box.undo().undone.kind]).toEqual([false, "spawn"]);
  });

  test("nothing with --dry-run", () => {
    const box = guarded();
    box.leaseWithCommit("landed");
    box.must("land", "landed");
    box.spawn("dropped");
    box.must("discard", "dropped");
    box.spawn("kept");
    box.agentRuns("touch file");
    const state = () => [box.log(), ridsOf(box), everything(box, box.repo)];
    const before = state();
    for (const text of ["Landed", "Discarded", "kept", "touch"])
      expect(box.run(["undo", box.idOf(text), "--dry-run"]).stdout).toStartWith("Would undo entry");
    expect(state()).toEqual(before);
  });
});

describe("an undo can be undone, again and again", () => {
  test.each(["step", "land", "discard", "release", "spawn"])("that of a %s", async (kind) => {
    const box = guarded();
    if (kind === "step") box.sh(WORK);
    else if (kind !== "spawn") box.leaseWithCommit("task");
    const state = () => [ridsOf(box), everything(box, box.repo).git, everything(box, box.repo).refs];
    const before = state();
    if (kind === "step") box.agentRuns("git commit -qam work; rm draft.txt");
    else if (kind === "spawn") box.spawn();
    else box.must(kind, "task");
    const [after, [{ id }]] = [state(), box.log()];
    for (const expected of [before, after, before]) {
      box.undo(box.log()[0].id);
      expect(state()).toEqual(expected);
      expect(box.log().find((entry) => entry.id === id).undone).toBe(expected === before);
    }
    await expectAgreement(box);
  });
});

describe("undo of a step", () => {
  test.each([
    "echo new > deep.txt; mkdir -p a/b; echo x > a/b/c; echo KEY=2 > .env; chmod +x src/util.py; ln -sf elsewhere link",
    "git add -A",
    "git add -A; git commit -qm work",
    "git commit -q --amend -m other",
    "git mv src lib; rm -r notes/idea.md draft.txt; mkdir draft.txt; touch draft.txt/inner",
    "mv src lib; mv out gone",
    "git switch -q --detach",
  ])("%s", (command) => {
    const box = guarded();
    box.sh(WORK);
    const before = everything(box, box.repo);
    box.agentRuns(command);
    collectGarbage(box);
    expect(box.undo(box.log()[0].id).left).toEqual([]);
    expect(everything(box, box.repo)).toEqual(before);
  });

  test("keeps what came later, and names what it cannot separate", () => {
    const box = guarded({ files: { alone: LINES, merges: LINES, clashes: LINES, runs: LINES } });
    box.agentRuns(
      "for f in alone merges clashes; do sed -i.bak 1d $f; done; rm *.bak; touch made grown; chmod +x runs",
    );
    box.agentRuns("echo later | tee -a merges grown runs other; sed -i.bak 1d clashes; rm *.bak");
    expect(box.undo(box.idOf("for f"))).toMatchObject({ undone: { kind: "step" }, left: ["clashes", "grown"] });
    expect(["alone", "merges", "runs"].map(box.read)).toEqual([LINES, `${LINES}later\n`, `${LINES}later\n`]);
    expect(box.texts("made", "grown", "other")).toEqual([null, "later", "later"]);
    expect(box.sh("head -1 clashes; git diff --summary")).toBe("line 3");
  });

  test("names a file that has been staged again since", () => {
    const box = guarded();
    box.write("README.md", "first");
    box.agentRuns("git add README.md");
    box.agentRuns("echo second > README.md; git add -u");
    expect([box.undo(box.idOf("git add README")).left, box.git("show", ":README.md")]).toEqual([
      ["README.md"],
      "second",
    ]);
  });

  test("that only removes keeps what a person staged and committed before the next snapshot", () => {
    const box = guarded();
    box.write("draft", "precious");
    box.agentRuns("rm draft");
    const tip = commit(box, box.repo, "committed");
    box.sh("echo new > staged; git add staged");
    box.undo(box.idOf("rm draft"));
    expect(box.sh("git rev-parse HEAD; git status --short")).toBe(`${tip}\nA  staged\n?? draft`);
  });

  test.each([
    ["later ones follow", "git commit -q --allow-empty -m later"],
    ["it has been pushed", "git push -q origin main"],
  ])("leaves its commit on the branch if %s", (_, later) => {
    const box = guarded();
    box.sh(WITH_ORIGIN);
    box.agentRuns("echo more >> README.md; git commit -qam work");
    box.agentRuns(later);
    const tip = box.git("rev-parse", "HEAD");
    expect(box.json(["undo", box.idOf("echo more")]).warnings).toEqual([
      expect.stringContaining("commits on main stay"),
    ]);
    expect(box.sh("git rev-parse HEAD; cat README.md")).toBe(`${tip}\nhello`);
  });

  test("takes back a pull, and a merge of what had landed before", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.leaseWithCommit("feature");
    box.must("land", "feature");
    box.sh(WITH_ORIGIN);
    const before = everything(box, path);
    for (const line of ["git pull -q origin main", "git merge -q main"]) {
      box.agentRuns(line, path);
      box.undo(box.idOf(line));
      expect(everything(box, path)).toEqual(before);
    }
  });

  test("leaves the files of a branch that it switched to, once that has gone on", () => {
    const box = guarded();
    box.sh(
      "git switch -qc other; echo theirs | tee README.md new; git add .; git commit -qm other; git switch -q main",
    );
    box.agentRuns("git switch other");
    box.agentRuns("git commit -q --allow-empty -m later");
    const later = everything(box, box.repo);
    expect(box.json(["undo", box.idOf("git switch")]).warnings).toEqual([expect.stringContaining("HEAD stays")]);
    expect(everything(box, box.repo)).toEqual(later);
  });

  test("in a lease that has ended says how to get it back", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.agentRuns("touch file", path);
    box.must("discard", "task");
    const id = box.idOf("touch");
    box.sh(box.json(["undo", id]).nextActions[0]);
    expect([box.undo(id).removed, box.exists(join(path, "file"))]).toEqual([["file"], false]);
  });
});

test("an agent may undo in its own lease, and anywhere else the person is asked", () => {
  const box = guarded();
  const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
  box.agentRuns("touch own", own.path, own.fields);
  box.agentRuns("touch other", other.path, other.fields);
  box.agentRuns("touch main");
  box.leaseWithCommit("feature");
  box.must("land", "feature");
  const [mine, ...foreign] = ["touch own", "touch other", "touch main", "Landed"].map(box.idOf);
  const verdicts = (...lines) => lines.map((words) => box.gate(`treeward undo ${words}`, own.fields).verdict);
  expect(verdicts(mine, `${foreign[0]} --dry-run`)).toEqual(["pass", "pass"]);
  // Without an id, it would be the session's spawn of the other sub-agent's tree.
  expect(verdicts(...foreign, '"$(cat id)"', "")).toEqual(Array(5).fill("ask NEEDS_PERSON"));
});

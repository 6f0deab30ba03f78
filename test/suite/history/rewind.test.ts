import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { commit, gitShim } from "../leases/support";
import { everything, expectUndone, guarded, RUIN, WITH_ORIGIN, WORK } from "./support";

function ruined(options = {}) {
  const box = guarded(options);
  box.sh(WORK);
  const before = everything(box, box.repo);
  box.agentRuns(RUIN);
  return { box, before };
}

describe("rewind --to", () => {
  test("takes later commits and files away, and can be undone", () => {
    const { box, before } = ruined();
    commit(box, box.repo, "later/committed");
    box.sh("echo other > .env; echo newer > later/untracked; echo different > draft.txt");
    const later = everything(box, box.repo);

    const { stdout, stderr } = box.run(["worktree", "rewind", "--to", "1"]);
    expect(stderr).toMatch(/This takes 1 commit off main: \w{10} \(change\)/);
    expect(stdout).toContain(`Rewound to checkpoint 1 (${RUIN}).`);
    expect(everything(box, box.repo)).toEqual(before);
    box.dropUnreachable();
    box.sh(/To undo: (.*)/.exec(stderr)[1]);
    expect(everything(box, box.repo)).toEqual(later);
  });

  test("picks an earlier one, and --dry-run changes nothing", () => {
    const { box, before } = ruined();
    box.write("second", "x");
    box.must("checkpoint", "--note", "second \x1b[31mtry");
    const later = everything(box, box.repo);
    expect(box.must("rewind", "--to", "1", "--dry-run")).toMatchObject({
      removed: ["second"],
      undo: null,
      changed: true,
    });
    expect([everything(box, box.repo), box.checkpoints().length]).toEqual([later, 2]);
    expect(box.run(["worktree", "checkpoints"]).stdout).toMatch(/2 .* ago +second \\u001b\[31mtry +1 untracked file/);

    expect(box.must("rewind", "--to", "2").changed).toBe(false);
    box.must("rewind", "--to", "1");
    expect(everything(box, box.repo)).toEqual(before);
  });

  test.each([
    ["landed", (box) => box.must("land", box.leaseWithCommit("feature").leaseId)],
    ["pushed", (box) => box.sh(`touch feature; git add feature; git commit -qm change; ${WITH_ORIGIN}`)],
  ])("needs --force to take a %s commit off the branch, and names it", (_, publish) => {
    const { box, before } = ruined();
    publish(box);
    const later = everything(box, box.repo);
    const { code, message, nextActions } = box.attempt("rewind", "--to", "1");
    expect([code, everything(box, box.repo)]).toEqual(["REWIND_FAILED", later]);
    expect(message).toContain(`${box.git("rev-parse", "--short=10", "main")} (change)`);
    box.sh(nextActions[0]);
    expect(everything(box, box.repo)).toEqual(before);
  });

  test("needs it too for a lease's own commit that has landed in a squash", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.must("checkpoint", "task");
    commit(box, path, "feature");
    box.must("land", "task", "--keep", "--strategy", "squash");
    expect(box.attempt("rewind", "task", "--to", "1").message).toContain("landed or pushed");
  });

  test("moves no branch that the checkout has left", () => {
    const { box, before } = ruined();
    const moved = commit(box, box.repo, "landed");
    box.sh("git checkout -qb topic");
    expect(box.attempt("rewind", "--to", "1").warnings).toEqual([expect.stringContaining("HEAD is detached")]);
    expect(box.git("rev-parse", "main", "topic")).toBe(`${moved}\n${moved}`);
    expect(everything(box, box.repo).files).toEqual(before.files);
  });

  test("brings back a paused bisect", () => {
    const box = guarded();
    for (const name of ["a", "b", "c", "d"]) commit(box, box.repo, name);
    const bisect = box.sh("git bisect start HEAD HEAD~4 >/dev/null; git bisect log; git rev-parse HEAD");
    expect(box.must("checkpoint").checkpoint.holds).toEqual(["a paused bisect"]);
    box.git("bisect", "reset");
    box.must("rewind", "--to", "1");
    expect(box.sh("git bisect log; git rev-parse HEAD")).toBe(bisect);
  });

  test("holds git's lock on the index, and leaves and saves what is written while it runs", () => {
    const box = guarded();
    box.sh("echo first | tee notes other");
    box.must("checkpoint");
    box.sh("echo second | tee notes other README.md");
    const meanwhile = `cd ${box.repo}; echo late | tee notes late.txt; env -u GIT_INDEX_FILE git add notes`;
    const env = gitShim(box, `case "$*" in *checkout-index*) (${meanwhile}) > "$HOME/said" 2>&1;; esac`);
    expect(box.data(["rewind", "--to", "1"], { env }).left).toEqual(["notes"]);
    expect(box.read(join(box.home, "said"))).toContain("index.lock");
    expect(box.texts("notes", "late.txt", "other", "README.md")).toEqual(["late", "late", "first", "hello"]);
    expect(box.checkpoints().at(-1).files).toEqual(["late.txt", "notes", "other"]);
  });

  test("does not take another git's lock away", () => {
    const { box, before } = ruined();
    box.write(".git/index.lock", "");
    expect(box.attempt("rewind", "--to", "1").message).toContain("Another git is at work");
    box.sh("rm .git/index.lock");
    box.must("rewind", "--to", "1");
    expect(everything(box, box.repo)).toEqual(before);
  });
});

describe("rewind FILE", () => {
  test("changes nothing else", () => {
    const box = guarded();
    box.write("README.md", "precious");
    box.agentRuns("git checkout README.md");
    const tip = commit(box, box.repo, "later");
    box.write("src/app.py", "newer");
    expect(box.rewind(box.repo, "README.md")).toMatchObject({ restored: ["README.md"], removed: [], head: null });
    expect([...box.texts("README.md", "src/app.py"), box.git("rev-parse", "HEAD")]).toEqual(["precious", "newer", tip]);
  });

  test("finds the last version that was lost, past other steps and ordinary edits", () => {
    const box = guarded();
    for (const text of ["older", "precious"]) {
      box.write("src/app.py", text);
      box.agentRuns("git checkout src/app.py");
    }
    box.agentRuns("echo more >> src/app.py; echo x > x.log");
    box.agentRuns("rm x.log");
    expect(box.rewind(box.repo, "--path", "src/app.py").step.summary).toBe("git checkout src/app.py");
    expect(box.texts("src/app.py", "x.log")).toEqual(["precious", null]);
    box.undo();
    expect(box.read("src/app.py")).toEndWith("more\n");
  });

  test("takes a name for a lease if there is one, and ./ for the file", () => {
    const box = guarded();
    box.spawn("notes");
    box.write("notes", "mine");
    box.agentRuns("rm notes");
    expect(box.attempt("rewind", "notes").code).toBe("CHECKPOINT_NOT_FOUND");
    expect(box.must("rewind", "./notes").restored).toEqual(["notes"]);
  });

  test("--path brings back only those files, from where one stands", () => {
    const { box } = ruined();
    box.sh("echo newer > src/newer.py; echo spoilt > src/util.py");
    box.rewind(join(box.repo, "src"), "--path", ".");
    box.rewind(box.repo, "--path", ".env", "--path", "notes/idea.md");
    expect(box.git("status", "--short").split("\n")).toEqual([
      "M src/app.py",
      "?? notes/",
      "?? src/new.py",
      "?? src/newer.py",
    ]);
    expect(box.read(".env")).toBe("SECRET=1\n");
  });
});

describe("any rewind", () => {
  test("leaves alone what was ignored, although the .gitignore has changed since", () => {
    const box = guarded();
    box.sh("echo private >> .gitignore; echo mine > private");
    expectUndone(box, "git checkout .gitignore");
  });

  test("gives files the time of now, so that a build sees them", () => {
    const box = guarded();
    box.sh("echo edited > README.md; touch -d 2020-01-01 README.md");
    box.agentRuns("git checkout .");
    box.rewind();
    expect(box.sh("find README.md -newermt 2021-01-01")).toBe("README.md");
  });

  test("does not write through a link that has taken a folder's place", () => {
    const { box, before } = ruined();
    box.sh("mkdir ../outside; echo theirs > ../outside/idea.md; ln -s ../outside notes");
    expect([box.rewind().left, box.read("notes.rewound/idea.md")]).toEqual([["notes/idea.md"], "idea\n"]);
    box.rewind(box.repo, "--to", "1");
    expect([everything(box, box.repo), box.read("../outside/idea.md")]).toEqual([before, "theirs\n"]);
  });

  test("does not move a deleted branch whose name has been used again", () => {
    const box = guarded();
    box.sh("git branch topic");
    box.agentRuns("git branch -D topic");
    const [first, second] = [box.git("rev-parse", "HEAD"), box.git("commit-tree", "-m", "other", "HEAD^{tree}")];
    box.git("branch", "topic", second);
    const [warning] = box.attempt("rewind").warnings;
    box.sh(/: (git .*)/.exec(warning)[1]);
    expect(box.git("rev-parse", "topic", "topic-rewound")).toBe(`${second}\n${first}`);
  });

  test("works after a release and a restore", () => {
    const box = guarded();
    const { path } = box.spawn();
    commit(box, path, "feature");
    box.sh(WORK, path);
    const before = everything(box, path);
    box.agentRuns(RUIN, path);
    box.must("release", "task");
    box.dropUnreachable();
    expect(box.must("checkpoints", "task").checkpoints[0].reason).toBe(RUIN);
    expect(box.attempt("rewind", "task").nextActions).toEqual(["treeward restore task"]);
    box.must("restore", "task");
    box.must("rewind", "task");
    expect(everything(box, path)).toEqual(before);
  });

  test("refuses, and changes nothing", () => {
    const { box } = ruined();
    const ruin = everything(box, box.repo);
    const codeOf = (...flags) => box.attempt("rewind", ...flags).code;
    expect([codeOf("--to", "7"), codeOf("--path", "nowhere"), codeOf(box.spawn().leaseId)]).toEqual(
      Array(3).fill("CHECKPOINT_NOT_FOUND"),
    );
    expect([codeOf("--to", "x"), codeOf("--path", "../outside")]).toEqual(["USAGE", "USAGE"]);
    expect(codeOf("--force")).toBe("USAGE");
    box.sh("echo rot > $(grep -rl SECRET .git/treeward/history/files)");
    expect(codeOf()).toBe("STATE_CORRUPT");
    expect(everything(box, box.repo).files).toEqual(ruin.files);
    box.must("rewind", "--path", "draft.txt");
    expect(box.read("draft.txt")).toBe("draft\n");
  });

  const newGit = process.env.TREEWARD_TEST_NEW_GIT;
  test.if(Boolean(newGit))("works where git keeps no ref as a file", () => {
    const box = guarded();
    box.env.PATH = dirname(newGit) + delimiter + box.env.PATH;
    box.sh(`git refs migrate --ref-format=reftable; for n in 1 2; do echo $n > README.md; git stash -q; done
      git checkout -qb other; echo theirs > README.md; git commit -qam theirs; git checkout -q main
      echo ours > README.md; git commit -qam ours; ! git cherry-pick other`);
    expectUndone(box, "git cherry-pick --abort; git stash drop stash@{1}; git branch -D other");
  });
});

describe("an agent may rewind", () => {
  test("its own tree, and anywhere else the person is asked", () => {
    const box = guarded();
    const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
    const verdicts = (fields, ...lines) => lines.map((words) => box.gate(`treeward worktree ${words}`, fields).verdict);
    expect(
      verdicts(own.fields, "rewind", `rewind ${own.leaseId} --to 2`, "checkpoint", `rewind ${other.leaseId} --dry-run`),
    ).toEqual(Array(4).fill("pass"));
    expect(
      verdicts(
        own.fields,
        `rewind ${other.leaseId}`,
        `rewind --project ${box.repo}`,
        `rewind ${box.repo}`,
        'rewind "$(cat x)"',
      ),
    ).toEqual(Array(4).fill("ask NEEDS_PERSON"));
    expect(verdicts({}, "rewind")).toEqual(["ask NEEDS_PERSON"]);
  });
});

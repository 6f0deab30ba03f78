// What `--all` takes, and what `-m` commits.

import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { adding, expectRefusal, landing, ridsOf, workOn } from "./support";

describe("--all skips and names", () => {
  function expectOnlyByName(box, name, reason, work) {
    box.leaseWith("mine");
    const { stdout, stderr } = box.run(["land", "--all"]);
    expect([workOn(box), stdout + stderr]).toEqual([["mine"], expect.stringContaining(reason)]);
    box.land(name);
    expect(workOn(box)).toEqual(["mine", work]);
  }

  test("a dispatch that failed", () => {
    const box = landing();
    const dispatch = ["sub-agent", "dispatch", "--role", "dev", "--rid", "half", "--prompt", "go"];
    box.run([...dispatch, "--", "sh", "-c", `${adding("unfinished")}; exit 1`]);
    expectOnlyByName(box, "half", "a dispatch that failed", "unfinished");
  });

  test("a dispatch that was cancelled", async () => {
    const box = landing();
    const dispatch = ["sub-agent", "dispatch", "--role", "dev", "--rid", "half", "--prompt", "go"];
    const running = box.start([...dispatch, "--", "sh", "-c", `${adding("unfinished")}; touch ~/begun; exec sleep 60`]);
    await eventually(() => box.read(join(box.home, "begun")));
    running.process.kill("SIGINT");
    await running;
    expectOnlyByName(box, "half", "a dispatch that was cancelled", "unfinished");
  });

  test.each([
    ["an existing branch", "git push -q origin HEAD:refs/heads/colleague", ["--checkout", "colleague"]],
    ["a commit that its target lacks", "git tag v1", ["--checkout", "v1"]],
    ["a pull request", "git push -q origin HEAD:refs/pull/7/head", ["--pr", "7"]],
  ])("a lease that was opened on %s", (kind, publish, flags) => {
    const box = landing();
    box.sh("git clone -q --bare . ../origin.git; git remote add origin ../origin.git; git fetch -q origin");
    box.sh(`git switch -q --detach; ${adding("theirs")}; ${publish}; git switch -q main`);
    box.spawn("review", ...flags);
    expectOnlyByName(box, "review", `was opened on ${kind}`, "theirs");
  });

  test("a lease that continues one that was opened to look at", () => {
    const box = landing();
    box.sh(`git switch -qc colleague; ${adding("theirs")}; git switch -q main`);
    box.spawn("review", "--checkout", "colleague");
    box.leaseWith("fix", undefined, "--from", "review");
    box.land("--all");
    expect([workOn(box), workOn(box, "colleague")]).toEqual([[], ["theirs"]]);
  });

  test("rival attempts at one rid", () => {
    const box = landing();
    box.leaseWith("task", "touch first.txt");
    const { leaseId } = box.leaseWith("task", "touch second.txt");
    expectOnlyByName(box, leaseId, "one of several attempts at task", "second");
  });

  test("the loser, once its rival has landed", () => {
    const box = landing();
    box.leaseWith("task", "touch first.txt");
    box.land(box.leaseWith("task", "touch second.txt").leaseId);
    const { stdout, stderr } = box.run(["land", "--all"]);
    expect([workOn(box), stdout + stderr]).toEqual([["second"], expect.stringContaining("attempts at task")]);
  });
});

test("--all takes a later lease of a rid that has landed, and one whose rival has no work or is discarded", () => {
  const box = landing();
  box.land(box.leaseWith("task", "touch first.txt").leaseId);
  box.must("discard", box.leaseWith("task", "touch bad.txt").leaseId);
  box.spawn("task");
  box.leaseWith("task", "touch second.txt");
  expect([ridsOf(box.land("--all").landed), workOn(box)]).toEqual([["task"], ["first", "second"]]);
});

describe("-m", () => {
  function edited(script, ...flags) {
    const box = landing();
    const { path } = box.spawn("one", ...flags);
    box.sh(`echo work > work.txt; ${script}`, path);
    return { box, path };
  }
  const changed = (box) => box.git("diff", "--name-status", "main@{1}", "main").split("\n");

  test("commits what diff showed, and lists the files that it adds", () => {
    const { box } = edited("echo edit >> README.md; rm lines.txt; touch .env.example skipped.log");
    const { patch } = box.must("diff", "one");
    const { stdout, stderr } = box.run(["land", "one", "-m", "Finish"]);
    expect(box.git("diff", "--binary", "main~", "main")).toBe(patch.trim());
    expect(stdout + stderr).toMatch(/\.env\.example.*work\.txt/s);
  });

  test("does not take a file with a hidden edit for deleted", () => {
    const { box } = edited("git update-index --skip-worktree README.md; echo local > README.md");
    const { patch } = box.must("diff", "one");
    box.land("one", "-m", "Finish");
    expect([box.git("diff", "main~", "main"), box.exists("README.md")]).toEqual([patch.trim(), true]);
  });

  const DOUBTFUL = [
    [".env.production", "echo KEY=made-up > .env.production"],
    ["my [old] #1.pem", "echo made-up > 'my [old] #1.pem'"],
    ["src/__pycache__", "mkdir src/__pycache__; touch src/__pycache__/app.pyc"],
    ["data", "ln -s $HOME data"],
    ["src/up", "ln -s ../.. src/up"],
  ];

  test.each(DOUBTFUL)("refuses %s, and the advice lands the rest", (name, script) => {
    const { box } = edited(script);
    const { data, nextActions } = expectRefusal(box, ["one", "-m", "Finish"], "HOLDS_WORK");
    expect(data.failed[0].paths).toEqual([name]);
    box.follow(nextActions);
    expect(changed(box)).toEqual(["A\twork.txt"]);
  });

  test("advises in a way that works on many secrets, and on an exclude file without a last line end", () => {
    const { box } = edited("for n in $(seq 25); do echo made-up > $n.pem; done");
    box.write(".git/info/exclude", "*.tmp");
    box.follow(expectRefusal(box, ["one"], "HOLDS_WORK").nextActions);
    expect([changed(box), box.git("check-ignore", "a.tmp")]).toEqual([["A\twork.txt"], "a.tmp"]);
  });

  test("commits such a file once it is added", () => {
    const { box } = edited("echo made-up > test.pem; git add test.pem");
    box.land("one", "-m", "Finish");
    expect(changed(box)).toEqual(["A\ttest.pem", "A\twork.txt"]);
  });

  test("refuses the conflict that an autostash left, until it is resolved and added", () => {
    const { box, path } = edited(`${adding("own")}; echo theirs > README.md`);
    box.commitIn(box.repo, "echo ours > README.md");
    box.sh("git rebase -q --autostash main", path);
    const { data, nextActions } = expectRefusal(box, ["one", "-m", "Finish"], "HOLDS_WORK");
    expect(data.failed[0].paths).toEqual(["README.md"]);
    box.sh("echo both > README.md; git add README.md", path);
    box.follow(nextActions);
    expect(box.read("README.md")).toBe("both\n");
  });

  function withCopies() {
    const box = landing();
    box.sh("echo helper > helper.txt; echo edit >> README.md; rm lines.txt");
    box.sh("echo work > work.txt", box.spawn("one", "--with-changes").path);
    return box;
  }

  test("names the copies from --with-changes that stay behind in their first home", () => {
    const box = withCopies();
    expect(box.attempt("land", "one", "-m", "Finish").warnings).toEqual([expect.stringContaining("helper.txt")]);
    expect([changed(box), box.read("helper.txt")]).toEqual([["A\twork.txt"], "helper\n"]);
  });

  test("refuses to leave the only copies behind, and the advice lands them", () => {
    const box = withCopies();
    box.sh("git reset -q --hard; rm helper.txt");
    box.follow(expectRefusal(box, ["one", "-m", "Finish"], "HOLDS_WORK").nextActions);
    expect(changed(box)).toEqual(["M\tREADME.md", "A\thelper.txt", "D\tlines.txt", "A\twork.txt"]);
  });

  test("runs a hook once, and lets it reach a remote", () => {
    const { box } = edited("git clone -q --bare . $HOME/origin.git; git remote add origin $HOME/origin.git");
    box.write(".git/hooks/pre-commit", "#!/bin/sh\necho run >> ~/runs\ngit ls-remote origin\n");
    chmodSync(join(box.repo, ".git/hooks/pre-commit"), 0o755);
    box.land("one", "-m", "Finish");
    expect([workOn(box), box.checkRuns()]).toEqual([["work"], 1]);
  });

  test("leaves what was staged as it was if a hook refuses", () => {
    const { box, path } = edited("echo staged > README.md; git add README.md; echo edited > README.md");
    box.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n");
    chmodSync(join(box.repo, ".git/hooks/pre-commit"), 0o755);
    expectRefusal(box, ["one", "-m", "Finish"], "GIT_FAILED");
    expect(box.sh("git show :README.md; git status -s", path)).toBe("staged\nMM README.md\n?? work.txt");
  });
});

test("a submodule's commit lands once it is pushed, as the advice says", () => {
  const box = landing();
  box.sh(`git init -q ../lib; (cd ../lib; ${adding("lib")}); git submodule -q add $PWD/../lib lib; git commit -qm lib`);
  const { tip } = box.leaseWith("one", `git submodule -q update --init; (cd lib; ${adding("inner")})`);
  box.follow(expectRefusal(box, ["one"], "HOLDS_WORK").nextActions);
  expect(box.tip()).toBe(tip);
});

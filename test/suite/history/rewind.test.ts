import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { eventually } from "../../support/sandbox";
import { commit, gitShim } from "../leases/support";
import { session, wired } from "../sessions/client";
import { everything, expectUndone, guarded, WORK } from "./support";

const RUIN = "git reset --hard && git clean -fdx";

function ruined(options = {}) {
  const box = guarded(options);
  box.sh(WORK);
  const before = everything(box, box.repo);
  box.agentRuns(RUIN);
  return { box, before };
}

describe("rewind", () => {
  test("takes later commits and files away, and can be undone", () => {
    const { box, before } = ruined();
    commit(box, box.repo, "later/committed");
    box.sh("echo other > .env; echo newer > later/untracked; echo different > draft.txt");
    const later = everything(box, box.repo);

    const { stdout, stderr } = box.run(["worktree", "rewind"]);
    expect(stdout).toContain(`Rewound to checkpoint 1 (${RUIN}).`);
    expect(everything(box, box.repo)).toEqual(before);
    box.dropUnreachable();
    box.sh(/To undo: (.*)/.exec(stderr)[1], box.root);
    expect(everything(box, box.repo)).toEqual(later);
  });

  test("--to picks an earlier one, and --dry-run changes nothing", () => {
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

    expect(box.must("rewind").changed).toBe(false);
    box.must("rewind", "--to", "1");
    expect(everything(box, box.repo)).toEqual(before);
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
    box.rewind();
    expect([everything(box, box.repo), box.read("../outside/idea.md")]).toEqual([before, "theirs\n"]);
  });

  test("moves no branch that the checkout has left", () => {
    const { box, before } = ruined();
    const moved = commit(box, box.repo, "landed");
    box.sh("git checkout -qb topic");
    expect(box.attempt("rewind").warnings).toEqual([expect.stringContaining("HEAD is detached")]);
    expect(box.git("rev-parse", "main", "topic")).toBe(`${moved}\n${moved}`);
    expect(everything(box, box.repo).files).toEqual(before.files);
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
    expect(box.must("checkpoints", "task").checkpoints).toMatchObject([{ reason: RUIN }]);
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
    box.write(".git/index.lock", "");
    expect(codeOf()).toBe("REWIND_FAILED");
    box.sh("rm .git/index.lock; echo rot > $(grep -rl SECRET .git/treeward/checkpoints)");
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

describe("when a holder stops", () => {
  const checkpointsOf = (box, tree) => box.data(["worktree", "checkpoints", tree]).checkpoints;
  const EDITS = "echo staged > README.md; git add -u; echo edited > README.md; mkdir notes; echo idea > notes/idea.md";

  test.each([[["prune"]], [[]]])(
    "a folder that is then deleted by hand restores with its edits, after %j",
    async (first) => {
      const box = wired();
      const tree = session(box).idleAgent("a1", EDITS);
      const before = everything(box, tree);
      await eventually(() => expect(checkpointsOf(box, tree)).toMatchObject([{ cause: "stop" }]));
      box.sh(`rm -rf '${tree}'`);
      for (const command of first) box.data(["worktree", command]);
      box.data(["worktree", "restore", tree]);
      expect(everything(box, tree)).toEqual(before);
    },
  );

  test("so does that of a session that ends or dies", async () => {
    const box = wired();
    const clients = [session(box, "ends"), session(box, "dies")];
    const trees = clients.map((client, place) => client.shell(`treeward worktree spawn --rid r${place}`).stdout.trim());
    for (const tree of trees) box.sh(EDITS, tree);
    await clients[1].process.kill();
    clients[0].end();
    for (const tree of trees)
      await eventually(() =>
        expect(checkpointsOf(box, tree)).toMatchObject([{ files: ["README.md", "notes/idea.md"] }]),
      );
  });

  test("edits that were committed since do not come back over the commit", async () => {
    const box = wired();
    const tree = session(box).idleAgent("a1", EDITS);
    await eventually(() => expect(checkpointsOf(box, tree)).toHaveLength(1));
    box.sh(`echo final > README.md; git add -A; git commit -qm done; rm -rf '${tree}'`, tree);
    box.data(["worktree", "restore", tree]);
    expect(box.sh("cat README.md; git status --short", tree)).toBe("final");
  });

  test("a rewind goes past the checkpoint of the stop, to the one before the damage", async () => {
    const box = wired();
    const client = session(box);
    const tree = client.busyAgent("a1");
    box.sh(EDITS, tree);
    const before = everything(box, tree);
    client.shell(RUIN, { agent_id: "a1", cwd: tree });
    client.stopAgent("a1");
    await eventually(() => expect(checkpointsOf(box, tree)).toHaveLength(2));
    box.data(["worktree", "rewind", tree]);
    expect(everything(box, tree)).toEqual(before);
  });
});

describe.each([
  ["before", ""],
  ["after", 'git "$@"; '],
])("killed %s each git that it runs", (_, first) => {
  const count = 'n=1; until mkdir "${0%/*}/call-$n" 2>/dev/null; do n=$((n + 1)); done';
  const killedAt = (box, step, args, stdin) => {
    const env = gitShim(box, `${count}\nif [ $n = ${step} ]; then ${first}kill -9 $PPID; exit 1; fi`);
    return box.run(args, { env, stdin }).exitCode !== 0;
  };

  test("a checkpoint is whole or absent, and changes nothing", () => {
    const box = guarded();
    box.sh(WORK);
    const before = everything(box, box.repo);
    let step = 1;
    for (; killedAt(box, step, ["gate", "enforce"], box.payload(RUIN)); step++)
      expect([box.checkpoints(), everything(box, box.repo)]).toEqual([[], before]);
    expect(step).toBeGreaterThan(3);
    expectUndone(box, RUIN);
  });

  test("a rewind is finished by the next, and can still be undone", () => {
    const box = guarded();
    const { path } = box.spawn();
    box.sh(`git branch topic; echo stashed > README.md; git stash -q; ${WORK}`, path);
    const before = everything(box, path);
    const damage = () => {
      box.agentRuns(`${RUIN}; git branch -D topic; git stash drop`, path);
      commit(box, path, "later/committed");
      box.sh("echo newer > newer; echo different > draft.txt", path);
      return everything(box, path).files;
    };
    let step = 1;
    for (let later = damage(); killedAt(box, step, ["worktree", "rewind", "task"]); later = damage(), step++) {
      const { checkpoint, undo } = box.must("rewind", "task");
      expect(everything(box, path)).toEqual(before);
      box.must("rewind", "task", "--to", `${undo}`);
      expect(everything(box, path).files).toEqual(later);
      box.must("rewind", "task", "--to", `${checkpoint.number}`);
    }
    expect(step).toBeGreaterThan(10);
  });
});

test("killed while they copy files, a checkpoint and a rewind lose nothing", async () => {
  const box = guarded();
  box.sh("mkdir many; cd many; for n in $(seq 1000); do echo $n > $n; done");
  const before = everything(box, box.repo);
  const killWhen = async (hasBegun, args, stdin) => {
    const running = box.start(args, { stdin });
    while (running.process.exitCode === null && !hasBegun()) await Bun.sleep(1);
    running.process.kill("SIGKILL");
    await running;
  };
  const stored = new Bun.Glob(".git/treeward/checkpoints/main/files/*");
  await killWhen(
    () => [...stored.scanSync({ cwd: box.repo, dot: true })].length > 20,
    ["gate", "enforce"],
    box.payload(RUIN),
  );
  box.agentRuns(RUIN);
  await killWhen(() => box.exists("many/1"), ["worktree", "rewind"]);
  box.rewind(box.repo, "--to", "1");
  expect(everything(box, box.repo)).toEqual(before);
});

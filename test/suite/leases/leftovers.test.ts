// What a release drops and leaves, and that it says so.

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY, eventually } from "../../support/sandbox";
import { AS_AGENT, bystander, commit, daysAgo, FILES, project } from "./support";

describe("a cache", () => {
  const files = {
    ...FILES,
    ".gitignore": "data/\ndist\ntarget/\nvenv/\nnode_modules\n",
    "web/package.json": "{}",
    "core/Cargo.toml": "",
  };
  const KEPT = [
    "src/target/arm.ts",
    "data/target/labels.csv",
    "dist/essay.md",
    "src/venv/notes.md",
    "src/node_modules",
  ];
  const DROPPED = [
    "core/target/app",
    "lib/target/CACHEDIR.TAG",
    "node_modules/a/b.js",
    "venv/pyvenv.cfg",
    "web/dist/app.js",
  ];

  test("is an ignored folder whose name, manifest or marker says so", () => {
    const box = project({ files });
    const { path } = box.spawn();
    for (const file of [...KEPT, ...DROPPED]) box.write(join(path, file), "x");
    const { saved, dropped } = box.must("release", "task");
    expect(saved).toEqual(KEPT.toSorted());
    expect(dropped.sort()).toEqual(["core/target", "lib/target", "node_modules", "venv", "web/dist"]);
    box.must("restore", "task");
    expect([...KEPT, ...DROPPED].filter((file) => box.exists(join(path, file)))).toEqual(KEPT);
  });
});

describe("a clone deep in a cache", () => {
  const CLONE = "node_modules/a/node_modules/b/lib";
  const STATE = "git for-each-ref; git stash list; git status --porcelain; git diff; git diff --cached";

  function withClone(script) {
    const box = project();
    const { path } = box.spawnExpired();
    const clone = join(path, CLONE);
    box.sh(`git clone -q --no-local ${box.repo} ${CLONE}; echo x > node_modules/a/index.js`, path);
    box.sh(script, clone);
    return { box, path, clone };
  }

  test.each([
    ["release", "a commit", "git commit -q --allow-empty -m own"],
    ["gc", "a commit that git has packed", "git commit -q --allow-empty -m own; git gc -q"],
    ["gc", "an edit of the same size", "sleep 0.05; echo HELLO > README.md; git switch -qc mine"],
    ["release", "a staged edit", "echo more >> README.md; git add -u"],
    ["release", "an untracked file", "echo idea > notes.txt"],
    ["release", "a stash entry", "echo more >> README.md; git stash -q"],
  ])("is saved by %s if it has %s", (verb, _, script) => {
    const { box, path, clone } = withClone(script);
    const before = box.sh(STATE, clone);
    box.must(verb, ...(verb === "release" ? ["task"] : []));
    expect(box.exists(path)).toBe(false);
    expect(box.run(["list"]).stdout).toContain(CLONE);

    box.must("restore", "task");
    expect(box.sh(`git fsck --no-dangling; ${STATE}`, clone)).toBe(before);
    expect(box.exists(join(path, "node_modules/a/index.js"))).toBe(false);
  });

  describe("that holds more build output than a rescue may", () => {
    const LIMIT = '[worktree]\nrescue_max_size = "1MB"\n';
    const build = (folder) => `mkdir -p ${folder}; head -c 2000000 /dev/urandom > ${folder}/a.o`;

    test("goes with the cache if the output is in a cache of its own", () => {
      const { box } = withClone(`${build("build")}; touch build/CMakeCache.txt; ${build("node_modules")}`);
      box.configure(LIMIT);
      expect(box.must("release", "task").saved).toEqual([]);
    });

    test("is saved without what worktree.caches names, as the refusal advises", () => {
      const { box, clone } = withClone(`git commit -q --allow-empty -m own; echo more >> README.md; ${build(".")}`);
      box.configure(LIMIT);
      expect(box.attempt("release", "task").message).toMatch(/lib\/a\.o.*worktree\.caches/);

      box.configure(`${LIMIT}caches = ["b/lib/**"]\n`);
      box.must("release", "task");
      box.must("restore", "task");
      expect(box.sh("git log -1 --format=%s; git status --porcelain", clone)).toBe("own\n M README.md");
    });
  });

  test("goes with the cache if it is as a tool fetched it", () => {
    const { box } = withClone("git checkout -q --detach; git reset -q --hard; git status");
    expect(box.must("release", "task")).toMatchObject({ saved: [], dropped: ["node_modules"] });
  });
});

test("release names what it saved and dropped, the commits it pinned, the tree's stashes and the way back", () => {
  const box = project();
  const { path, leaseId } = box.spawn();
  box.sh("echo main > README.md; git stash push -qm 'of the main checkout'");
  const lone = commit(box, path, "lone.txt");
  box.sh(
    "git reset -q --hard HEAD~; echo x > README.md; git stash push -qm parked; mkdir node_modules; tee .env node_modules/a <<< x",
    path,
  );
  const { stdout, stderr } = box.run(["worktree", "release", "task"]);
  expect(stdout.split("\n").slice(1, -1)).toEqual([
    "The rescue holds 1 file: .env.",
    "Dropped 1 cache, unsaved: node_modules.",
    `Pinned 1 commit that no branch has, at refs/treeward/rescues/${leaseId}: ${lone.slice(0, 10)} (change).`,
    "The stash still holds what it put there: stash@{0} (On agent/task: parked).",
    expect.stringContaining(`It can be restored until ${daysAgo(-30).slice(0, 4)}`),
  ]);
  expect(stderr).toContain("To undo: treeward restore task");
});

test.each([
  [
    "its hook",
    {},
    "printf '#!/bin/sh\\necho made | tee made.txt README.md' > .git/hooks/post-checkout; chmod +x .git/hooks/*",
  ],
  [
    "line ends that git would convert",
    { "a.txt": "one\r\n" },
    "echo '* text' > .gitattributes; git add .gitattributes; git commit -qm text",
  ],
])("what the checkout left through %s is not work, until someone changes it", (_, files, script) => {
  const box = project({ files: { ...FILES, ...files } });
  box.sh(script);
  const [untouched, touched] = [box.spawn("untouched"), box.spawn("touched")];
  box.sh("echo mine | tee -a made.txt a.txt", touched.path);
  expect([untouched, touched].map(({ leaseId }) => box.attempt("release", leaseId).code)).toEqual([
    undefined,
    "HOLDS_WORK",
  ]);
});

test("a file manager's litter keeps no tree", () => {
  const box = project();
  const { path } = box.spawnExpired();
  box.sh("tee .DS_Store src/.DS_Store <<< x", path);
  expect(box.must("gc").done).toHaveLength(1);
});

test("the filter that git runs for someone's `list` does not hold a tree", async () => {
  const box = project({ files: { ...FILES, ".gitattributes": "README.md filter=slow" } });
  const { path } = box.spawn();
  const filter = 'if [ -n "$HOLD" ]; then touch "$HOLD"; while [ -e "$HOLD" ]; do sleep 0.05; done; fi; cat';
  box.git("config", "filter.slow.clean", filter);
  box.sh("touch -d tomorrow README.md", path);
  const hold = join(box.root, "hold");
  const listing = box.start(["list"], { env: { HOLD: hold } });
  await eventually(() => expect(box.exists(hold)).toBe(true));

  const { stdout, stderr } = box.run(["release", "task"]);
  listing.process.kill();
  box.sh("rm ../hold");

  expect(stdout).toStartWith("Released");
  expect(stdout + stderr).not.toContain("(pid ");
});

describe("a tree that is in use", () => {
  test("by a running sub-agent is released only by force", () => {
    const box = project();
    const { leaseId } = box.create("agent-a");
    box.hook("session hook", { hook_event_name: "SubagentStart", agent_id: "a" });
    const { code, nextActions } = box.attempt("release", leaseId);
    expect(code).toBe("NOT_REMOVABLE");
    box.sh(nextActions[0]);
    expect(box.leases()).toEqual([]);
  });

  test("by a running sub-agent may be released by that sub-agent, and not by its parent", () => {
    const box = project();
    const env = { ...AS_AGENT, CLAUDE_CODE_SESSION_ID: "s1" };
    const asAgent = (agent_id, line) => {
      box.hook("gate enforce", { agent_id, tool_name: "Bash", tool_input: { command: `treeward ${line}` } });
      return box.json(line.split(" "), { env }).code ?? "ok";
    };
    expect(asAgent("a", "worktree spawn --rid task")).toBe("ok");
    expect([undefined, "b", "a"].map((id) => asAgent(id, "worktree release task"))).toEqual([
      "NOT_REMOVABLE",
      "NOT_REMOVABLE",
      "ok",
    ]);
  });

  test("by a process is released, and the process is named and left alone", async () => {
    const box = project();
    await using worker = bystander(box.spawn().path);
    expect(box.run(["worktree", "release", "task"]).stdout).toContain(
      `Still running, without their folder: sleep (pid ${worker.pid})`,
    );
    expect(process.kill(worker.pid, 0)).toBe(true);
  });

  test("has its processes ended by --stop, but not a person's shell or the caller", async () => {
    const box = project();
    const { path } = box.spawn();
    const start = (...argv) => Bun.spawn(argv, { cwd: path, env: box.env, stdin: "pipe", stderr: "ignore" });
    const polite = start(
      "sh",
      "-c",
      'trap "echo flushed > last.log; exit" TERM; touch "$HOME/a"; while :; do sleep 0.1; done',
    );
    const stubborn = start("sh", "-c", 'trap "" TERM; touch "$HOME/b"; read line');
    const shell = start("bash", "--rcfile", "/dev/null", "-i");
    await eventually(() => expect(["a", "b"].map((name) => box.exists(join(box.home, name)))).toEqual([true, true]));

    const { stdout } = box.exec(["sh", "-c", '"$0" worktree release --stop --json; echo', BINARY], { cwd: path });
    const { data, nextActions } = JSON.parse(stdout);
    shell.kill("SIGKILL");
    await Promise.all([polite.exited, stubborn.exited]);
    expect([polite.signalCode, stubborn.signalCode]).toEqual([null, "SIGKILL"]);
    expect(data).toMatchObject({ processes: [{ pid: shell.pid }], saved: ["last.log"] });
    expect(nextActions).toEqual([`cd ${box.repo}`]);
  });

  test.if(process.platform === "linux")(
    "keeps the pipeline that reads the answer, and what a shell runs in",
    async () => {
      const box = project();
      const { path } = box.spawn();
      const holder = Bun.spawn(["sh", "-c", "sh -i; true"], {
        cwd: path,
        env: box.env,
        stdin: "pipe",
        stderr: "ignore",
      });
      holder.stdin.write('touch "$HOME/ready"\n');
      await eventually(() => expect(box.exists(join(box.home, "ready"))).toBe(true));
      const { stdout } = box.exec(["sh", "-c", '"$0" worktree release --stop --json | cat | cat', BINARY], {
        cwd: path,
      });
      await holder.stdin.end();
      expect([JSON.parse(stdout).data.stopped, await holder.exited]).toEqual([[], 0]);
    },
  );

  test("has nothing stopped by a release that is refused", async () => {
    const box = project();
    const { path } = box.spawn();
    box.write(join(path, "draft"), "work");
    await using _worker = bystander(path);
    expect(box.attempt("release", "task", "--stop").code).toBe("HOLDS_WORK");
    expect(box.leases()[0].busy).toHaveLength(1);
  });
});

test("list, doctor and prune show a stray folder in the root, and leave it; another clone's tree is none", () => {
  const box = project();
  const { path } = box.spawn();
  box.must("release", "task");
  box.write(join(path, "src/new.ts"), "work");
  box.sh("git clone -q . ../other; git -C ../other worktree add -q ../app.worktrees/theirs");
  expect(box.must("list").strays).toMatchObject([{ kind: "folder", path }]);
  expect(box.run(["worktree", "list"]).stdout).toContain(path);
  expect(box.must("prune").kept).toMatchObject([{ kind: "stray", path }]);
  expect(box.json(["doctor", "--fix"]).data.checks).toContainEqual(
    expect.objectContaining({ name: "strays", status: "warn" }),
  );
  expect(box.read(join(path, "src/new.ts"))).toBe("work");
});

describe("a person's own tree", () => {
  test("has not leaked by expiring, and doctor --fix leaves it", () => {
    const box = project();
    box.spawnExpired();
    const { checks } = box.json(["doctor", "--fix"]).data;
    expect(checks.find(({ name }) => name === "leases").status).toBe("ok");
    expect([box.leases(), box.data(["lease-stats"]).leaked]).toMatchObject([[{ leaked: false }], []]);
  });

  test("has after seven idle days, and doctor --fix says how to undo its removal, and until when", () => {
    const box = project();
    box.rewrite(box.spawn(), { expiresAt: daysAgo(8) });
    const { stderr } = box.run(["doctor", "--fix"]);
    expect([box.leases(), stderr]).toEqual([[], expect.stringContaining("It can be restored until")]);
    expect(box.exists(box.sh(/To undo: (.*)/.exec(stderr)[1]))).toBe(true);
  });
});

test("a finalized tree goes once a process that lingered in it has left", async () => {
  const box = project();
  const { path } = box.data(["sub-agent", "dispatch", "--rid", "R-1", "--role", "dev", "--prompt", "Work"]).lease;
  const lingering = bystander(path);

  const { stderr } = box.run(["sub-agent", "finalize", "--rid", "R-1", "--outcome", "done"]);
  await lingering.stop();

  expect(stderr).toContain("in use by sleep");
  await eventually(() => expect(box.exists(path)).toBe(false));
});

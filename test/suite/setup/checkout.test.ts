import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually } from "../../support/sandbox";
import { expectRoundTrip, gitShim, project } from "../leases/support";

const script = (file, text) =>
  `mkdir -p "$(dirname ${file})"; printf '#!/bin/sh\\n%s\\n' '${text}' >${file}; chmod +x ${file}`;
const spawnIn = (box, cwd, env) => box.data(["worktree", "spawn", "--rid", "task"], { cwd, env }).lease;
const warningsOf = (lease) => lease.warnings.join("\n");

/** A `.bare` layout, and the path of its one worktree. */
const dotBare = (box) =>
  box.sh(`git clone -q --bare . ~/p/.bare; cd ~/p; echo 'gitdir: ./.bare' >.git
    git worktree add -q -b side side; cd side; pwd`);

describe("hooks", () => {
  test("a repository that the hook makes is its own", () => {
    const box = project();
    box.sh(script(".git/hooks/post-checkout", "mkdir -p out/dep && cd out/dep && git init -q"));
    expect(box.exists(join(box.spawn().path, "out/dep/.git"))).toBe(true);
    expect(box.git("config", "core.bare")).toBe("false");
  });

  test("the hook is the caller's, and not the one in the commit that is checked out", () => {
    const box = project();
    box.sh(`git config core.hooksPath hooks; git switch -qc theirs; ${script("hooks/post-checkout", "touch ~/ran")}
      git add -A; git commit -qm theirs; git switch -q main`);
    box.spawn("task", "--base", "theirs");
    expect(box.exists(join(box.home, "ran"))).toBe(false);
  });

  test("an ignored hooks folder works in the tree, is no work, and comes back with a restore", () => {
    const box = project({ files: { ".husky/pre-commit": "echo checked >>~/runs" } });
    box.sh(`${script(".husky/_/pre-commit", "sh .husky/pre-commit")}; ${script(".husky/_/post-checkout", "echo out >>~/runs")}
      echo '*' >.husky/_/.gitignore; git config core.hooksPath .husky/_`);
    const lease = box.spawn();
    expect(warningsOf(lease)).toBe("");
    box.must("release", "task");
    expect(box.must("status", "task").lease.ending.savedFiles).toBe(0);
    box.must("restore", "task");
    expect(box.sh("git commit -qm x --allow-empty; cat ~/runs", lease.path)).toBe("out\nout\nchecked");
  });

  test("the hook's output is shown, and a child that it leaves can go on printing", async () => {
    const box = project();
    const child = "(until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.05; done; echo late; touch ~/done) &";
    box.sh(script(".git/hooks/post-checkout", `echo to out; echo to err >&2; ${child}`));
    const { stdout, stderr } = box.run(["worktree", "spawn", "--rid", "task"]);
    expect(stdout).toBe(`${join(box.trees, "task")}\n`);
    expect(stderr).toContain("  to out\n  to err\n");
    box.sh("touch ~/go");
    await eventually(() => expect(box.exists(join(box.home, "done"))).toBe(true), 10_000);
    expect(box.sh(`cat ${box.state}/logs/*.log`)).toEndWith("to out\nto err\nlate");
  });

  describe("Husky's", () => {
    const files = { ".husky/pre-commit": "echo checked >>~/runs", "src/a": "" };
    const INSTALL = `${script(".husky/_/pre-commit", "[ ! -f .husky/pre-commit ] || sh .husky/pre-commit")}
      echo '*' >.husky/_/.gitignore; git config core.hooksPath .husky/_`;
    const commitIn = (box, tree) => box.sh(": >~/runs; git commit -qm x --allow-empty; cat ~/runs", tree);

    test("come from the person's worktree in a spawn from the top of a .bare layout", () => {
      const box = project({ files });
      box.sh(INSTALL, dotBare(box));
      const lease = spawnIn(box, join(box.home, "p"));
      expect([warningsOf(lease), commitIn(box, lease.path)]).toEqual(["", "checked"]);
    });

    test("are not taken from another lease, and the lease says that it has none", () => {
      const box = project({ files });
      box.sh(INSTALL, spawnIn(box, dotBare(box)).path);
      expect(warningsOf(spawnIn(box, join(box.home, "p")))).toContain("has no .husky/_ (core.hooksPath)");
    });

    test("need no warning when setup installs them", () => {
      const box = project({ files: { ...files, "install.sh": INSTALL } });
      box.write(join(box.home, ".config/treeward/config.toml"), 'worktree.setup = ["sh install.sh"]');
      box.git("config", "core.hooksPath", ".husky/_");
      const lease = box.spawn();
      expect([warningsOf(lease), commitIn(box, lease.path)]).toEqual(["", "checked"]);
    });

    test("are named when a sparse tree lacks them, with a command that brings them", () => {
      const box = project({ files });
      box.sh(INSTALL);
      box.write(join(box.home, ".claude/settings.json"), { worktree: { sparsePaths: ["src"] } });
      const tree = box.hook("worktree hook create", { name: "task" }).stdout.trim();
      const warning = warningsOf(box.must("status", tree).lease);
      expect(warning).toContain("lacks .husky/pre-commit");
      box.sh(/git sparse-checkout .*/.exec(warning)[0], tree);
      expect(commitIn(box, tree)).toBe("checked");
    });
  });

  test.each(["untracked", "../beside", ".git/hooks"])(
    "a hooks folder at %s cannot follow, and the lease says so",
    (folder) => {
      const box = project();
      box.sh(`${script(`${folder}/pre-commit`, "exit 1")}; git config core.hooksPath ${folder}`);
      expect(warningsOf(box.spawn())).toContain(`has no ${folder} (core.hooksPath)`);
    },
  );

  test("the hooks folder is not copied through a link that the commit holds", () => {
    const box = project({ files: { ".gitignore": "_\n", "../outside/keep": "" } });
    box.sh(`git switch -qc theirs; ln -s ${box.root}/outside .husky; git add -A; git commit -qm link; git switch -q main
      ${script(".husky/_/pre-commit", ":")}; git config core.hooksPath .husky/_`);
    expect(warningsOf(box.spawn("task", "--base", "theirs"))).toContain("core.hooksPath");
    expect(box.sh("ls ../outside")).toBe("keep");
  });
});

describe("from a shell that blanks git's settings", () => {
  const KEYS = ["credential.helper", "core.fsmonitor", "core.hooksPath", "core.sshCommand", "core.editor"];
  const BLANKED = Object.fromEntries([
    ["GIT_CONFIG_COUNT", `${KEYS.length}`],
    ...KEYS.flatMap((key, index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, ""],
    ]),
  ]);

  test("fetches and submodules use the person's ssh command and credential helper", () => {
    const box = project();
    box.sh(`${script("~/ssh", 'git config credential.helper >>~/helpers; for last; do :; done; exec sh -c "$last"')}
      git config --global core.sshCommand ~/ssh; git config --global credential.helper mine
      git clone -q . ~/lib; git submodule -q add mock:$HOME/lib lib; git commit -qm lib
      git clone -q mock:$PWD ~/clone; git commit -qm newer --allow-empty; : >~/helpers`);
    const { path } = spawnIn(box, join(box.home, "clone"), BLANKED);
    expect(box.sh("git log -1 --format=%s; cat lib/README.md", path)).toBe("newer\nhello");
    expect(new Set(box.read(join(box.home, "helpers")).split("\n").slice(0, -1))).toEqual(new Set(["mine"]));
  });

  test("hooks stay off, as they do for git, and the lease says so", () => {
    const box = project();
    box.sh(script(".git/hooks/post-checkout", "touch ran"));
    const lease = spawnIn(box, box.repo, BLANKED);
    expect(warningsOf(lease)).toContain("post-checkout was not run");
    expect(box.exists(join(lease.path, "ran"))).toBe(false);
  });
});

describe("under safe.bareRepository=explicit", () => {
  test.each([
    ["a plain repository", (box) => box.repo],
    ["a .bare layout", dotBare],
    ["app.git", (box) => box.sh("git clone -q --bare . ~/app.git; cd ~/app.git; pwd")],
  ])("git refuses no command in %s", (_, arrange) => {
    const box = project();
    const cwd = arrange(box);
    box.git("config", "--global", "safe.bareRepository", "explicit");
    const env = gitShim(box, `git "$@" 2>"$HOME/said.$$"; status=$?; cat "$HOME/said.$$" >&2; exit $status`);
    const run = (line) => box.data(line.split(" "), { cwd, env });
    run("hooks install --git --scope user");
    const { path } = run("worktree spawn --rid task").lease;
    box.sh("echo a >a; git add a; git commit -qm a; echo b >b; git stash -qu; echo c >c", path);
    for (const verb of ["list", "status task", "release task --force", "list", "restore task", "gc", "prune"])
      run(`worktree ${verb}`);
    for (const line of ["doctor", "hooks status", "hooks uninstall --git --scope user"])
      box.run(line.split(" "), { cwd, env });
    expect(box.read(join(path, "c"))).toBe("c\n");
    expect(box.sh("cat ~/said.*")).not.toContain("bare repository");
  });

  test("a tracked folder that poses as a repository is not taken for one", () => {
    const box = project();
    box.sh(`git clone -q --bare . posing.git; touch posing.git/refs/keep
      ${script("posing.git/hooks/post-checkout", "touch ~/ran")}; git add -A; git commit -qm posing
      git config --global safe.bareRepository explicit`);
    expect(spawnIn(box, join(box.repo, "posing.git")).path).toBe(join(box.trees, "task"));
    expect(box.exists(join(box.home, "ran"))).toBe(false);
  });
});

describe("settings that are for the main worktree only", () => {
  const submodule = (box) =>
    box.sh("git clone -q . ~/lib; git submodule -q add ~/lib lib; git commit -qm lib; cd lib; pwd");
  const LAYOUTS = [
    ["a submodule", submodule],
    ["a bare layout", dotBare],
  ];

  test.each(LAYOUTS)("%s with worktreeConfig half set up is refused, with advice that works", (_, arrange) => {
    const box = project();
    const cwd = arrange(box);
    box.sh("git config extensions.worktreeConfig true", cwd);
    const { message, nextActions } = box.json(["worktree", "spawn", "--rid", "task"], { cwd });
    expect(message).toContain("extensions.worktreeConfig");
    box.sh(nextActions.join("\n"));
    const { path } = spawnIn(box, cwd);
    expect(box.sh("git status --porcelain; git rev-parse --show-toplevel; cat README.md", path)).toBe(`${path}\nhello`);
    expect(box.sh("git status --porcelain; git rev-parse --show-toplevel", cwd)).toBe(cwd);
  });

  test.each(LAYOUTS)("a sparse tree in %s changes nothing for its siblings", (_, arrange) => {
    const box = project({ files: { "README.md": "", "src/a": "", "docs/b": "" } });
    const cwd = arrange(box);
    box.write(join(box.home, ".claude/settings.json"), { worktree: { sparsePaths: ["src"] } });
    const sibling = () =>
      box.sh("git worktree list | head -1 | tr -s ' '; git config -l | grep -v ^includeif; ls", cwd);
    const create = (name) => box.hook("worktree hook create", { cwd, name }).stdout.trim();
    const before = sibling();
    const path = create("first");
    expect(sibling()).toBe(before);
    box.sh("git submodule -q update");
    const view = "git reset -q --hard; git status --porcelain; git sparse-checkout list; echo *";
    expect(box.sh(view, path)).toBe("src\nREADME.md src");

    box.data(["worktree", "release", path], { cwd });
    create("second");
    expect(box.sh("git config -l | grep -c ^includeif", cwd)).toBe("1");
    const restored = box.data(["worktree", "restore", "first", "--as", "third"], { cwd }).lease;
    expect(box.sh(view, restored.path)).toBe("src\nREADME.md src");
  });
});

describe.skipIf(!Bun.which("git-crypt"))("git-crypt", () => {
  const encrypted = () => {
    const box = project();
    box.sh(`git-crypt init; git-crypt init -k ops; echo hush | tee a.secret >b.ops
      printf '*.secret filter=git-crypt\n*.ops filter=git-crypt-ops\n' >.gitattributes; git add -A; git commit -qm secrets`);
    return box;
  };

  test("a tree is decrypted, commits are encrypted, and a rescue holds no key", () => {
    const box = encrypted();
    const lease = box.spawn();
    expect(box.sh("cat a.secret b.ops; git status --porcelain", lease.path)).toBe("hush\nhush");
    box.sh("echo more >>a.secret; git commit -qam more; echo unsaved >>a.secret", lease.path);
    expect(box.sh("git cat-file blob HEAD:a.secret | head -c 9 | tail -c 8", lease.path)).toBe("GITCRYPT");
    expectRoundTrip(box, lease);
    box.must("release", "task", "--force");
    expect(box.sh("grep -rl GITCRYPTKEY .git/git-crypt .git/treeward/history")).not.toContain("treeward");
  });

  test("an untouched tree is released, and locking in a tree leaves the keys", () => {
    const box = encrypted();
    box.spawn();
    box.must("release", "task");
    box.sh("git-crypt lock --all", box.spawn("other").path);
    expect(box.sh("ls .git/git-crypt/keys")).toBe("default\nops");
  });

  test("a bare layout has its key from the worktree that was unlocked", () => {
    const box = encrypted();
    const cwd = dotBare(box);
    box.sh(`git-crypt unlock ${box.repo}/.git/git-crypt/keys/default`, cwd);
    expect(box.read(join(spawnIn(box, cwd).path, "a.secret"))).toBe("hush\n");
  });
});

test.each(["home", "deleted"])("the create hook serves a session whose folder (%s) is in no repository", (name) => {
  const box = project();
  const { stdout } = box.run(["worktree", "hook", "create"], {
    cwd: box.home,
    env: { CLAUDE_PROJECT_DIR: join(box.repo, "src") },
    stdin: { session_id: "s1", cwd: join(box.root, name), name: "task" },
  });
  expect(stdout).toBe(`${join(box.trees, "task")}\n`);
});

test("a restored tree is as sparse as it was, wherever it is restored from", () => {
  const box = project({ files: { "src/a": "", "docs/b": "" } });
  const full = box.sh("git worktree add -q ~/full; git sparse-checkout set src; echo ~/full");
  const leases = [spawnIn(box, full), box.spawn("sparse")];
  for (const { leaseId } of leases) box.must("release", leaseId);
  box.must("restore", "task");
  box.data(["worktree", "restore", "sparse"], { cwd: full });
  expect(leases.map(({ path }) => box.sh("echo *", path))).toEqual(["docs src", "src"]);
});

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { addSubmodule, commit, gitShim } from "../leases/support";
import { everything, expectUndone, guarded, WITH_ORIGIN, WORK } from "./support";

const CONFLICT = `git checkout -qb other; echo theirs > README.md; git commit -qam theirs; git checkout -q main
  echo ours > README.md; git commit -qam ours`;

describe("a rewind undoes", () => {
  test.each([
    "git reset --hard",
    "git reset --hard && git clean -fd",
    "git reset",
    "git checkout -- src",
    "git checkout .",
    "git checkout HEAD README.md",
    "git checkout -- '*.py'",
    "git restore README.md",
    "git restore -SW :/",
    "git restore --staged README.md",
    "git checkout -f",
    "git switch --discard-changes --detach HEAD",
    "git clean -f",
    "git clean -fdx",
    "git clean -fdX",
    "git rm -rf src",
    "git add -A && git reset --hard",
    "git read-tree --reset -u HEAD",
    "git mv -f src/util.py src/app.py",
    "rm draft.txt",
    "rm .env",
    "rm -r notes out",
    "rm -rf ./*",
    "rm -f src/*.py",
    "unlink link",
    "find . -name '*.md' -delete",
    "find notes -delete",
    "find src -type f -exec rm {} +",
    "mv draft.txt README.md",
    "mv .env src/app.py",
    "mv draft.txt moved.txt && rm moved.txt",
    "sed s/e/f/ README.md > tmp && mv tmp README.md",
    "find out -type f -exec rm {} +",
    "find out notes -type f -print0 | xargs -0 rm",
    "find . -iname DRAFT.TXT -delete",
    "find . -path './ou*' -size -9 ! -type d -delete",
    "rm [[:lower:]]raft.txt",
    "rm out/$(ls out)",
    "git restore 's*.py'",
    "git clean -f '*/idea.*'",
    "git switch -qc tmp && git add -A && git commit -qm w && git switch -q main && git branch -D tmp",
    "cd src && git -C .. reset --hard",
    "sh -c 'git re\"set\" --ha'",
    "echo draft.txt | xargs rm",
    "for f in draft.txt notes/idea.md; do rm $f; done",
    "rm $(git ls-files -o --exclude-standard)",
    "git -c alias.nuke='reset --hard' nuke",
    "git show HEAD:src/app.py > src/app.py",
    "cp src/util.py .env",
    "sed -i.bak /more/d src/app.py; rm src/app.py.bak",
    "git ls-files -o --exclude-standard | xargs rm",
    "git clean -fX -- out/data",
    `python3 -c "import shutil; shutil.rmtree('notes')"`,
  ])("%s", (command) => {
    const box = guarded();
    box.sh(WORK);
    expectUndone(box, command);
    expect(box.checkpoints()[0]).toMatchObject({ number: 1, cause: "command", reason: command });
  });

  test("a stash that is dropped in the line that made it", () => {
    const box = guarded();
    box.sh(`${WORK}; rmdir notes/empty`);
    expectUndone(box, "git stash -u && git stash drop");
  });

  test("a script that empties the project", () => {
    const box = guarded();
    box.sh(`${WORK}; rmdir notes/empty`);
    box.write("../scaffold", "find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -r {} +");
    expectUndone(box, "sh ../scaffold");
  });

  test.each([
    ["merge", "! git merge other"],
    ["rebase", "! git rebase other"],
    ["rebase", "! git rebase --apply other"],
    ["cherry-pick", "! git cherry-pick other"],
  ])("the abort of a %s, which can then go on", (operation, start) => {
    const box = guarded();
    box.sh(`${CONFLICT}; ${start}; echo resolved > README.md`);
    expectUndone(box, `git ${operation} --abort`);
    box.sh(`git add -u; GIT_EDITOR=true git ${operation} --continue`);
    expect([box.git("show", "main:README.md"), box.git("status", "--short")]).toEqual(["resolved", ""]);
  });

  test("the abort of a rebase that has only commits so far", () => {
    const box = guarded();
    commit(box, box.repo, "one");
    box.sh("GIT_SEQUENCE_EDITOR='sed -i s/pick/edit/' git rebase -qi HEAD~; git commit -q --amend -m better");
    expectUndone(box, "git rebase --abort");
  });

  test("a reset that drops commits from a clean tree", () => {
    const box = guarded();
    commit(box, box.repo, "src/feature.py");
    expectUndone(box, "git reset --hard HEAD~");
  });

  test("a reset to what has just been fetched, which drops commits as it brings others", () => {
    const box = guarded();
    commit(box, box.repo, "theirs");
    box.sh(`${WITH_ORIGIN}; git reset -q --hard HEAD~`);
    commit(box, box.repo, "mine");
    const before = everything(box, box.repo);
    box.agentRuns("git fetch -q && git reset --hard origin/main");
    box.rewind();
    expect(everything(box, box.repo)).toEqual(before);
  });

  test("a switch that leaves commits behind on a detached HEAD", () => {
    const box = guarded();
    box.git("switch", "-q", "--detach");
    commit(box, box.repo, "experiment");
    expectUndone(box, "git switch main");
  });

  test("a switch that overwrites an ignored file", () => {
    const box = guarded();
    box.sh(`git switch -qc demo; echo TOKEN=sample > .env; git add -f .env; git commit -qm env; git switch -q main
      echo TOKEN=mine > .env`);
    expectUndone(box, "git switch -q demo");
  });

  test.each([
    "git reset --soft HEAD~ && git reset --hard",
    "git reset HEAD~ && git clean -fd",
    "git reset --keep HEAD~",
  ])("%s", (command) => {
    const box = guarded();
    commit(box, box.repo, "src/feature.py");
    expectUndone(box, command);
  });

  test.each([
    ["git reset --hard && git clean -fd", ""],
    ["git checkout . && git clean -fd", ""],
    ["rm .gitignore; git clean -fd", "git commit -qam ignore"],
    ["git checkout -q old && git clean -fd", "git branch old; git commit -qam ignore"],
  ])("%s, which takes files that were ignored until then", (command, prepare) => {
    const box = guarded();
    box.sh(`echo data >> .gitignore; mkdir data; echo precious > data/x.csv; ${prepare}`);
    expectUndone(box, command);
  });

  test.each(["git stash pop && git checkout .", "git reflog expire --expire=now --all"])("%s", (command) => {
    const box = guarded();
    box.sh("echo stashed > README.md; git stash -q");
    expectUndone(box, command);
  });

  test.each(["rm -rf shortcut/ || true", "rm -rf short*/ || true"])(
    "the emptying of a folder through a link: %s",
    (command) => {
      const box = guarded();
      box.sh("mkdir -p plans; echo plan > plans/today; ln -s plans shortcut; git add shortcut; git commit -qm link");
      expectUndone(box, command);
    },
  );

  test("the deletion of a link that leads nowhere, beside a name that cannot exist", () => {
    const box = guarded();
    box.sh("ln -s nowhere link");
    expectUndone(box, `rm ${"x".repeat(300)} link`);
  });

  test("the deletion of a file without edits, as git checks it out and without making it an edit", () => {
    const box = guarded({ files: { ".gitattributes": "* text=auto\n", "windows.txt": "x\r\n" } });
    box.write("draft", "work");
    box.agentRuns("rm windows.txt draft");
    box.rewind();
    expect([box.read("windows.txt"), box.git("status", "--short")]).toEqual(["x\n", "?? draft"]);
  });

  test("a forced switch that overwrites untracked and ignored files", () => {
    const box = guarded();
    box.sh(`git checkout -qb other; echo theirs | tee plan .env; git add -f plan .env; git commit -qm other
      git checkout -q main; mkdir plan; echo mine | tee plan/one .env`);
    expectUndone(box, "git checkout -f other");
  });

  test.each(["git stash drop", "git stash drop stash@{1}", "git stash drop 2", "git stash clear"])("%s", (command) => {
    const box = guarded();
    box.sh("for name in one two three; do echo $name > README.md; git stash push -qm $name; done");
    expectUndone(box, command);
  });

  test("a stash drop, below what was stashed since", () => {
    const box = guarded();
    box.sh("echo one > README.md; git stash push -qm one");
    box.agentRuns("git stash drop");
    box.sh("echo two > README.md; git stash push -qm two");
    box.rewind();
    expect(box.git("stash", "list", "--format=%gs")).toBe("On main: two\nOn main: one");
  });

  test.each([
    "git branch -D topic",
    "git branch --delete --force topic",
    "git branch | grep -v main | xargs git branch -D",
  ])("%s", (command) => {
    const box = guarded();
    box.sh("git checkout -qb topic --track main; git commit -q --allow-empty -m only-here; git checkout -q main");
    expectUndone(box, command);
  });

  test("a clean of a nested repository", () => {
    const box = guarded();
    box.sh("git init -q vendor; cd vendor; echo x > x; git add x; git commit -qm x");
    expectUndone(box, "git clean -ffd");
    expectUndone(box, "rm vendor/x");
  });

  test.each(["cd sub && git reset --hard && git clean -fd", "git submodule foreach git clean -fd", "rm -rf sub"])(
    "%s, for a submodule's files",
    (command) => {
      const box = guarded();
      addSubmodule(box);
      box.sh("cd sub; echo a | tee a b; git add .; git commit -qm a; echo edited > a; echo new > c");
      expectUndone(box, command);
    },
  );

  test("a reset of an edit that assume-unchanged hides, and of an intent to add", () => {
    const box = guarded();
    box.sh("git update-index --assume-unchanged README.md; echo hidden > README.md; echo x > soon; git add -N soon");
    expectUndone(box, "rm README.md; git reset --hard");
  });

  test("a deletion before the first commit", () => {
    const box = guarded();
    box.sh("git checkout -q --orphan fresh; echo x > draft");
    expectUndone(box, "git rm -qrf .; git clean -fd");
  });

  test.each([
    ["an index of version 4", "git update-index --index-version 4"],
    ["a split index", "git update-index --split-index"],
    [
      "a sparse checkout",
      "mkdir far; echo x > far/x; git add far; git commit -qm far; git sparse-checkout set --sparse-index src",
    ],
  ])("a reset with %s", (_, prepare) => {
    const box = guarded();
    box.sh(`${prepare}; ${WORK}`);
    expectUndone(box, "git reset --hard; git clean -fd");
  });

  test("a deletion of names that look like patterns, or are no UTF-8", () => {
    const box = guarded();
    box.sh(`mkdir app; echo a > 'app/[id].tsx'; echo b > $'app/caf\\xe9'; echo c > $'app/two\\nlines'`);
    expectUndone(box, "rm app/[id].tsx");
    expectUndone(box, "git clean -fd");
  });
});

describe("the checkout that a command aims at gets the checkpoint", () => {
  test("a lease, an unmanaged tree and the main checkout each have their own", () => {
    const box = guarded();
    const [lease, plain] = [box.spawn().path, join(box.root, "plain")];
    box.git("worktree", "add", "-q", plain);
    for (const tree of [box.repo, lease, plain]) box.sh(WORK, tree);

    expectUndone(box, `git -C ${lease} reset --hard`, { tree: lease, cwd: box.repo });
    expectUndone(box, `rm -r ${plain}/notes`, { tree: plain, cwd: lease });
    expect(box.attempt("rewind").code).toBe("CHECKPOINT_NOT_FOUND");
    expectUndone(box, `git --git-dir=${box.repo}/.git --work-tree=${box.repo} checkout .`, { cwd: plain });
  });

  test("a sub-agent's copy over the person's edit", () => {
    const box = guarded();
    const { path, fields } = box.subAgent("a1");
    box.write("README.md", "precious");
    box.agentRuns(`cp README.md ${box.repo}/README.md`, path, fields);
    box.rewind();
    expect(box.read("README.md")).toBe("precious");
  });

  test("an agent is told where to find what it has deleted through a link", () => {
    const box = guarded();
    const { path, fields } = box.subAgent("a1");
    box.sh(`mkdir out; echo rows > out/shop.db; ln -s "$PWD/out" ${path}/data`);
    box.agentRuns("rm -rf data/", path, fields);
    const { stderr } = box.run(["rewind"], { cwd: path });
    box.sh(/For that: (.*)/.exec(stderr)[1], path);
    expect(box.read("out/shop.db")).toBe("rows\n");
  });

  test("also through a link", () => {
    const box = guarded();
    box.sh(`${WORK}; ln -s app ../shortcut`);
    expectUndone(box, "rm ../shortcut/notes/idea.md");
    expectUndone(box, "git clean -fd notes", { cwd: join(box.root, "shortcut") });
  });

  test("an unmanaged tree that is deleted whole comes back with its edits", () => {
    const box = guarded();
    const plain = join(box.root, "plain");
    box.sh(`git worktree add -q ../plain; cd ../plain; echo edited > README.md; echo new > draft`);
    const before = everything(box, plain);
    box.agentRuns("rm -rf ../plain");
    box.must("prune");
    box.must("restore", "plain");
    expect(everything(box, plain)).toEqual(before);
  });

  test("a repository that treeward was never used in is left alone", () => {
    const box = guarded();
    box.sh("git init -q ../other; echo x > ../other/x");
    box.agentRuns("git -C ../other clean -f");
    expect(box.exists("../other/.git/treeward")).toBe(false);
  });
});

describe("nothing is saved", () => {
  test("and no git starts for a line that only reads, that is denied, or that gate explain looks at", () => {
    const box = guarded();
    box.sh(WORK);
    const env = gitShim(box, 'echo "$@" >> "$HOME/gits"');
    for (const line of ["ls -la | head", "git status && git diff", "git clean -n", "echo git reset --hard"])
      expect(box.gate(line, { env }).verdict).toBe("pass");
    expect(box.exists(join(box.home, "gits"))).toBe(false);
    expect(box.gate("git reset --hard; git worktree add ../denied").verdict).toStartWith("deny");
    expect(box.run(["gate", "explain", "git reset --hard"]).stdout).toContain("saves uncommitted work in the checkout");
    expect(box.checkpoints()).toEqual([]);
  });

  test("again while nothing has changed, whatever git status does to the index", () => {
    const box = guarded();
    box.sh(WORK);
    box.gate("git reset --hard");
    box.sh("touch src/util.py README.md; git status");
    box.gate("git checkout .");
    expect(box.checkpoints()).toHaveLength(1);

    for (const change of [
      "echo again >> draft.txt",
      "chmod +x draft.txt",
      "git add draft.txt",
      "rm link",
      "git checkout -qb topic",
    ]) {
      const { length } = box.checkpoints();
      box.sh(change);
      box.gate("git reset --hard");
      expect(box.checkpoints(), change).toHaveLength(length + 1);
    }
  });

  test("when the user has switched checkpoints off, but a repository cannot do that", () => {
    const box = guarded({ config: "[checkpoints]\nenabled = false\n" });
    box.sh(WORK);
    box.gate("rm draft.txt");
    box.configure("[checkpoints]\nenabled = false\n");
    box.agentRuns("rm .env");
    box.agentWrites("draft.txt", "replaced");
    box.endTurn();
    expect(box.checkpoints()).toMatchObject([{ reason: "rm draft.txt" }]);
  });

  test("of a cache, even if the line deletes it", () => {
    const box = guarded({
      files: { ".gitignore": "node_modules\ndist/\n", "packages/one/package.json": "{}", "src/a.py": "" },
    });
    box.sh(`mkdir -p node_modules/pkg packages/one/{node_modules,dist} src/__pycache__; echo work > draft
      touch node_modules/pkg/a packages/one/{node_modules,dist}/a src/__pycache__/a`);
    box.agentRuns("rm -rf node_modules packages/*/node_modules packages/one/dist src/__pycache__");
    expect(box.checkpoints()).toMatchObject([{ files: ["draft"] }]);
    expect(box.rewind().restored).toEqual([]);
  });

  test("but a folder with a cache's name is saved if it is source", () => {
    const box = guarded({ files: { "package.json": "{}", "node_modules/patched/index.js": "1\n" } });
    box.sh("mkdir dist; echo by-hand > dist/notes; echo 2 > node_modules/patched/index.js");
    expectUndone(box, "rm -rf dist");
    expectUndone(box, "rm -rf node_modules");
  });
});

test("a branch that is deleted from a bare repository's own folder comes back", () => {
  const box = guarded();
  const bare = `${box.root}/bare.git`;
  const tip = box.sh(`git clone -q --bare . '${bare}'; cd '${bare}'; git worktree add -q ../trunk main
    git branch idea $(git commit-tree -p main -m idea main^{tree}); git rev-parse idea`);
  box.agentRuns("git branch -D idea", bare);
  box.sh("git gc -q --prune=now", bare);
  const [{ id }] = box.data(["log"], { cwd: bare }).entries;
  box.data(["undo", `${id}`], { cwd: bare });
  expect(box.sh("git rev-parse idea", bare)).toBe(tip);
});

test("the person is asked before a line drops what only a submodule's stash or branch has", () => {
  const box = guarded();
  addSubmodule(box);
  const asked = (...lines) => lines.filter((line) => box.gate(line).verdict === "ask NEEDS_PERSON");
  const DROPS = ["git -C sub stash drop", "cd sub && git stash clear", "git -C sub branch -D old"];
  expect(asked(...DROPS)).toEqual([]);

  box.sh(`cd sub; git switch -qc recent; git commit -q --allow-empty -m recent; git switch -q -
    git branch old "$(git commit-tree -m old HEAD^{tree})"; echo idea > notes; git stash -qu`);
  expect(asked(...DROPS)).toEqual(DROPS);
  expect(box.gate(DROPS[0]).reason).toContain(`the stash of the submodule ${join(box.repo, "sub")}`);
  // HEAD's reflog keeps the commits of `recent`.
  const HARMLESS = [
    "git -C sub branch -D recent",
    "git -C sub branch -d old",
    "git -C sub stash pop",
    "git stash drop",
  ];
  expect(asked(...HARMLESS)).toEqual([]);
  box.sh("git -C sub branch copy old");
  expect(asked(DROPS[2], "git -C sub branch -D old copy")).toEqual(["git -C sub branch -D old copy"]);
});

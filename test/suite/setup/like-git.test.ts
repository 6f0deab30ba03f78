// A spawned tree against one from `git worktree add`, made by the same git from the same folder.

import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { project, snapshot } from "../leases/support";

const GITS = [Bun.which("git"), process.env.TREEWARD_TEST_NEW_GIT].filter(Boolean);

const HOOK = `#!/bin/sh
{ echo "$0 $* in $PWD"; env | grep ^GIT_ | sort; echo "first on PATH: \${PATH%%:*}"; ls; } >>"$HOME/runs"
echo made >by-hook.log
`;
const HISTORY = `git tag v1; git branch topic; echo newer >>README.md; ln -s README.md link; chmod +x src/util.py
  git add -A; git commit -qm newer; git branch stable; git clone -q --bare . ~/origin.git; git branch -qD stable
  git remote add origin ~/origin.git; git fetch -q; git remote set-head origin main`;
const BARE = `git -C $bare config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'; git -C $bare fetch -q
  git -C $bare branch -qD stable; git -C $bare remote set-head origin main`;
const CLONED = "git branch -q --no-track topic origin/topic";
const EXPLICIT = "git config --global safe.bareRepository explicit";
const hookIn = (folder) => `mkdir -p ${folder}; cp ~/hook ${folder}/post-checkout`;
const LINKED = "git worktree add -q -b side ~/side; cd ~/side; git commit -qm side --allow-empty";
const DOT_BARE = `bare=~/p/.bare; git clone -q --bare ~/origin.git $bare; ${BARE}; cd ~/p; echo 'gitdir: ./.bare' >.git`;
const NAMED_BARE = `bare=~/app.git; git clone -q --bare ~/origin.git $bare; ${BARE}; cd $bare`;

/** Each script ends in the folder from which the tree is asked for. */
const LAYOUTS = {
  plain: "",
  "from a subfolder": "cd src",
  "from a linked worktree": LINKED,
  "a .bare folder": `${DOT_BARE}; git worktree add -q main main; cd main; ${EXPLICIT}`,
  "the top of a .bare layout": `${DOT_BARE}; ${EXPLICIT}`,
  "a bare app.git": NAMED_BARE,
  "a worktree of app.git": `${NAMED_BARE}; ${LINKED}; ${EXPLICIT}`,
  "a separate git folder": `git clone -q --separate-git-dir ~/store ~/origin.git ~/c; cd ~/c; ${CLONED}; ${EXPLICIT}`,
  "a submodule": `git submodule -q add ~/origin.git lib; cd lib; ${CLONED}; ${EXPLICIT}`,
  "a sparse checkout": "git sparse-checkout set docs",
  "a sparse linked worktree": `${LINKED}; git sparse-checkout set docs`,
  "a relative hooksPath": `${hookIn("hooks")}; git add -A; git commit -qm hooks; git config core.hooksPath hooks; cd src`,
  "an absolute hooksPath": `${hookIn("~/hooks")}; git config --global core.hooksPath '~/hooks'`,
  "a hooksPath of one worktree": `${LINKED}; git config extensions.worktreeConfig true; ${hookIn("~/own")}
    git config --worktree core.hooksPath ~/own`,
  "a hook that is a link, without #!": `tail -n +2 ~/hook >~/plain; chmod +x ~/plain; ln -s ~/plain .git/hooks/post-checkout`,
  "hooks in the config": `for name in b a off; do
      git config hook.$name.event post-checkout; git config hook.$name.command "~/hook $name"
    done; git config hook.off.enabled false`,
  filters: `printf '*.py filter=upper\n*.md text eol=crlf\n' >.git/info/attributes
    git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'`,
};

/** Spawn's flags, and the arguments for git that mean the same. */
const STARTS = [
  ["--branch new --base head", "-b new TREE HEAD"],
  ["--branch topic", "TREE topic"],
  ["--branch stable", "TREE stable"],
  ["--branch fix --base v1", "-b fix TREE v1"],
  ["--detach --base v1", "--detach TREE v1"],
  ["--checkout v1", "TREE v1"],
];

describe.each(GITS)("with %s", (git) => {
  test.each(Object.entries(LAYOUTS))("%s", (_, layout) => {
    const box = project();
    box.env.PATH = dirname(git) + delimiter + box.env.PATH;
    box.write(join(box.home, "hook"), HOOK);
    const cwd = box.sh(`chmod +x ~/hook; ${HISTORY}\n${layout}
      hook="$(git rev-parse --git-common-dir)/hooks/post-checkout"; [ -e "$hook" ] || cp ~/hook "$hook"; : >~/runs; pwd`);
    const describeTree = (tree) => {
      const runs = box.sh("cat ~/runs; : >~/runs").replaceAll(tree, "TREE").split("\n");
      return { ...snapshot(box, tree), runs };
    };
    const byGit = join(box.root, "by-git");

    // Git goes first, and then everything is put back as it was.
    box.sh(`cp -a ${box.root} ${box.root}-before`);
    const expected = STARTS.map(([, args]) => {
      box.sh(`git worktree add -q ${args.replace("TREE", byGit)}`, cwd);
      const tree = describeTree(byGit);
      box.sh(`git worktree remove --force ${byGit}`, cwd);
      return tree;
    });
    box.sh(`rm -rf ${box.root}; mv ${box.root}-before ${box.root}`, "/");

    for (const [index, [flags]] of STARTS.entries()) {
      const { path } = box.data(["worktree", "spawn", "--rid", `t${index}`, ...flags.split(" ")], { cwd }).lease;
      expect(expected[index].runs[0]).toEndWith(" 1 in TREE");
      expect({ flags, ...describeTree(path) }).toEqual({ flags, ...expected[index] });
    }
    expect(box.json(["worktree", "release", "t0"], { cwd }).ok).toBe(true);
  });

  test.each(["the top of a .bare layout", "a bare app.git", "a worktree of app.git"])("the trunk, from %s", (name) => {
    const box = project();
    box.env.PATH = dirname(git) + delimiter + box.env.PATH;
    const cwd = box.sh(`${HISTORY}\n${LAYOUTS[name]}; pwd`);
    const byGit = join(box.root, "by-git");
    box.sh(`git worktree add -q ${byGit} main`, cwd);
    const expected = snapshot(box, byGit);
    const spawn = () => box.json(["worktree", "spawn", "--rid", "trunk", "--branch", "main"], { cwd });
    expect(spawn().message).toContain(`is checked out in ${byGit}`);
    box.sh(`git worktree remove ${byGit}`, cwd);

    const { path } = spawn().data.lease;
    expect(snapshot(box, path)).toEqual(expected);
    for (const verb of ["release", "restore"]) box.data(["worktree", verb, "trunk"], { cwd });
    expect(snapshot(box, path)).toEqual(expected);
  });
});

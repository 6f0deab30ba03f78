// Each case lands or syncs a lease with treeward, and does the same with plain git in a copy of the repository.

import { describe, expect, test } from "bun:test";
import { delimiter, dirname, join } from "node:path";
import { editLine, LINES, landing } from "./support";

const [OLD_GIT, NEW_GIT] = [Bun.which("git"), process.env.TREEWARD_TEST_NEW_GIT];
const BRANCH = "agent/one";

/** In a checkout of main. A squash is given its message and its author, and pays no heed to `merge.ff`. */
const BY_HAND = {
  merge: `git merge -q --no-edit ${BRANCH}`,
  squash: `git merge -q --squash --ff ${BRANCH}; git commit -qm 'All of it' --author "$(git log -1 --encoding=UTF-8 --format='%an <%ae>' ${BRANCH})"`,
  rebase: `git worktree add -q ../rebasing ${BRANCH}; (cd ../rebasing; git rebase -q main); git merge -q --ff-only ${BRANCH}`,
};

const script = (path, body) =>
  `mkdir -p ${dirname(path)}; cat > ${path} <<'END'\n#!/bin/sh\n${body}\nEND\nchmod +x ${path}\n`;
const EVENTS = [
  "pre-commit",
  "pre-merge-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "pre-rebase",
  "post-rewrite",
  "post-merge",
];
/** Notes what it can see, and signs the message with that. */
const witness = (event) =>
  `seen="${event} on $(git branch --show-current) with $(ls src)"
  ${event === "pre-rebase" || event === "post-rewrite" ? `seen=${event}` : ""}
  ${event === "post-merge" ? 'seen="$seen, $1"' : ""}
  echo "$seen" >> "$HOME/$SIDE.hooks"
  ${event === "commit-msg" ? `printf '\\nSeen: %s\\n' "$seen" >> "$1"` : ""}`;
const witnesses = (folder) => EVENTS.map((event) => script(`${folder}/${event}`, witness(event))).join("");
const SIGNING = `ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "dev@example.com $(cat ~/key.pub)" > ~/signers
  git config gpg.format ssh; git config user.signingKey ~/key; git config gpg.ssh.allowedSignersFile ~/signers`;
const SUBMODULE = `git init -q ~/lib; for subject in One Two; do git -C ~/lib commit -q --allow-empty -m $subject; done
  git submodule -q add ~/lib lib`;

/**
 * `first` prepares the repository, `lease` and `main` each make a commit, and `last` runs just before the landing.
 * `refuses` lists the strategies that git refuses, and `shows` is text that the result of any other has.
 */
const CASES = {
  "hooks in files": { last: witnesses(".git/hooks"), shows: "post-merge on main" },
  "tracked hooks": {
    first: witnesses(".hooks"),
    last: "git config core.hooksPath .hooks",
    strategies: ["merge", "rebase"],
    shows: "post-merge on main",
  },
  "Husky's ignored hooks": {
    last: `${witnesses(".husky/_")} echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_`,
    strategies: ["merge", "squash"],
    shows: "Seen: commit-msg on main",
  },
  "hooks in the config": {
    needsNewGit: true,
    last: `${witnesses("~/hooks")} for event in ${EVENTS.join(" ")}; do
      git config hook.my-$event.event $event; git config hook.my-$event.command ~/hooks/$event; done`,
    shows: "post-merge on main",
  },
  "a hook that only listens": {
    last: script(".git/hooks/post-commit", witness("post-commit")),
    strategies: ["rebase"],
    shows: "with app.py",
  },
  "hooks that refuse": {
    last: ["pre-merge-commit", "pre-commit", "pre-rebase"]
      .map((event) => script(`.git/hooks/${event}`, "exit 1"))
      .join(""),
    refuses: ["merge", "squash", "rebase"],
  },
  "a hook that guards main": {
    last: script(".git/hooks/commit-msg", 'test "$(git symbolic-ref HEAD)" != refs/heads/main'),
    strategies: ["merge", "squash"],
    refuses: ["merge", "squash"],
  },
  "nested attributes, and a driver in the tree": {
    first: `echo 'app.py merge=union' > src/.gitattributes; echo 'README.md merge=sorted' > .gitattributes
      ${script("tools/sort", 'sort -u -o "$1" "$1" "$2"')} git config merge.sorted.driver 'tools/sort %A %B'`,
    lease: "echo z | tee -a src/app.py >> README.md",
    main: "echo a | tee -a src/app.py >> README.md",
  },
  "the target's attributes, with the main checkout on another branch": {
    first: "echo 'app.py merge=union' > src/.gitattributes; git config merge.ours.driver true",
    lease: `echo z >> src/app.py; ${editLine(1, "lease")}`,
    main: `echo a >> src/app.py; ${editLine(20, "main")}`,
    last: "git switch -qc other; echo '* merge=ours' | tee .gitattributes > src/.gitattributes; git add -A; git commit -qm Other",
  },
  "signing, encodings and notes": {
    first: `${SIGNING}; git config commit.gpgSign true; git config merge.verifySignatures true`,
    last: `git notes add -m Reviewed ${BRANCH}; git config notes.rewriteRef refs/notes/commits
      git config i18n.logOutputEncoding GBK; git config merge.log true`,
    shows: "signature G",
  },
  "signers that are listed in the tree": {
    first: `${SIGNING}; cp ~/signers src; git config gpg.ssh.allowedSignersFile src/signers
      git config commit.gpgSign true; git config merge.verifySignatures true`,
    strategies: ["merge"],
  },
  "an encoding for commits": { last: "git config i18n.commitEncoding GB18030", strategies: ["merge", "rebase"] },
  "unsigned work, where signatures are verified": {
    last: `${SIGNING}; git config merge.verifySignatures true`,
    refuses: ["merge", "squash", "rebase"],
  },
  "the branch's merge options": {
    lease: "echo lease > README.md",
    main: "echo main > README.md",
    last: "git config branch.main.mergeOptions '-Xtheirs --signoff'",
    refuses: ["rebase"],
  },
  "merge.ff = only": { last: "git config merge.ff only", strategies: ["merge", "rebase"], refuses: ["merge"] },
  "merge.ff = false": { main: null, last: "git config merge.ff false", strategies: ["merge", "squash"] },
  "settings for this checkout or this branch alone": {
    last: `git config -f ~/here user.email here@example.com; git config -f ~/on-main user.name Maintainer
      git config --global 'includeIf.gitdir:**/app/.git.path' ~/here; git config includeIf.onbranch:main.path ~/on-main`,
    strategies: ["merge", "squash"],
    shows: "Maintainer <here@example.com>",
  },
  "a sparse checkout, and hooks": {
    first: "mkdir lib; touch lib/a",
    lease: "echo lease > lib/a",
    strategies: ["squash"],
    last: `git sparse-checkout set src; ${script(".git/hooks/commit-msg", witness("commit-msg"))}`,
  },
  "a bare repository, and hooks": {
    layout: "git clone -q --bare ../first .",
    last: script("hooks/commit-msg", witness("commit-msg")),
    strategies: ["merge", "rebase"],
  },
  reftable: { needsNewGit: true, layout: "git clone -q --ref-format=reftable ../first ." },
  "reftable, and hooks": {
    needsNewGit: true,
    layout: "git clone -q --ref-format=reftable ../first .",
    last: witnesses(".git/hooks"),
    strategies: ["merge"],
  },
  "a partial clone that has yet to fetch the merge base": {
    first: "git config uploadpack.allowFilter true; git branch start",
    layout: `(cd ../first; ${editLine(10, "later")}; git commit -qam Later; git switch -q start; ${editLine(5, "side")}
      git commit -qam Side; git switch -q main); git clone -q --filter=blob:none "file://$PWD/../first" .`,
    spawn: ["--base", "origin/start"],
    strategies: ["merge", "rebase"],
  },
  "a shallow clone with long hashes, and hooks": {
    layout: `git init -q --object-format=sha256 ../long; (cd ../long; git commit -q --allow-empty -m Cut; cp -r ../first/* .
      git add -A; git commit -qm Files); git clone -q --depth 1 "file://$PWD/../long" .`,
    last: script(".git/hooks/commit-msg", witness("commit-msg")),
    strategies: ["merge"],
  },
  "a submodule's new commit, and hooks": {
    first: SUBMODULE,
    lease: "git -C lib checkout -q HEAD^",
    last: script(".git/hooks/commit-msg", witness("commit-msg")),
    strategies: ["merge", "squash"],
  },
  "a submodule's new commit": {
    first: SUBMODULE,
    lease: "git -C lib checkout -q HEAD^",
    strategies: ["merge", "squash"],
  },
};

/** A lease with two commits by someone else, and a main that has moved on. */
function prepare(
  git,
  { first = "", layout, spawn = [], lease = editLine(1, "lease"), main = editLine(20, "main"), last = "" },
) {
  const box = landing({ files: { "README.md": "hello\n", "lines.txt": LINES, "src/app.py": "pass\n" } });
  box.env.PATH = dirname(git) + delimiter + box.env.PATH;
  if (first) box.sh(`${first}\ngit add -A; git commit -qm First --allow-empty`);
  if (layout) box.sh(`mv app first; mkdir app; cd app; ${layout}`, box.root);
  const isBare = !box.exists(".git");
  const inMain = isBare ? box.sh("git worktree add -q ../main main; cd ../main; pwd") : box.repo;
  const { path } = box.spawn("one", ...spawn);
  const asZhang = "export GIT_AUTHOR_NAME=张伟 GIT_AUTHOR_EMAIL=zhang@example.com";
  box.sh(`${asZhang}; ${lease}; git commit -qam 修复登录; touch new; git add new; git commit -qm More`, path);
  if (main) box.commitIn(inMain, main, "On main");
  if (isBare) box.git("worktree", "remove", inMain);
  box.sh(last);
  return box;
}

/** All that both ways must agree on. */
function outcome(box, cwd, side, exitCode, start, branch = "main") {
  const format = "%T%n%an <%ae>%n%cn <%ce>%nencoding %e%nsignature %G?%n%B%nnotes %N";
  const log = box.sh(`git log --topo-order --encoding=UTF-8 --format='${format}' ${start}..${branch}`, cwd);
  const hooks = join(box.home, `${side}.hooks`);
  const hasLanded = exitCode === 0;
  const status = hasLanded ? box.exec(["git", "status", "--porcelain"], { cwd }).stdout : "";
  const ran = box.exists(hooks) ? box.read(hooks).trim().split("\n") : [];
  // Git runs it before a squash is committed, and a landing only once the checkout has the files.
  const isPostMerge = (line) => line.startsWith("post-merge");
  return {
    hasLanded,
    log,
    status,
    postMerge: ran.filter(isPostMerge),
    hooks: ran.filter((line) => !isPostMerge(line)),
  };
}

function compare(git, strategy, wanted) {
  const box = prepare(git, wanted);
  const start = box.tip();
  const twin = join(box.root, "twin/app");
  const checkout = box.exists(".git") ? "git switch -q main" : "git worktree add -q ../main main; cd ../main";
  const inTwin = box.sh(
    `mkdir ../twin; cp -a . ${twin}; cd ${twin}; rm -r "$(git rev-parse --git-path worktrees)"; ${checkout}; pwd`,
  );

  const byGit = box.exec(["bash", "-ec", BY_HAND[strategy]], { cwd: inTwin, env: { SIDE: "git" } });
  if (wanted.first === SUBMODULE) box.sh("git submodule -q update", inTwin);
  const flags = ["--into", "main", "--strategy", strategy, ...(strategy === "squash" ? ["-m", "All of it"] : [])];
  const byUs = box.run(["worktree", "land", "one", ...flags], { env: { SIDE: "treeward" } });

  const expected = outcome(box, inTwin, "git", byGit.exitCode, start);
  expect(expected.hasLanded, byGit.stderr).toBe(!wanted.refuses?.includes(strategy));
  if (wanted.shows) expect(JSON.stringify(expected)).toContain(wanted.shows);
  expect(outcome(box, box.repo, "treeward", byUs.exitCode, start), byUs.stderr).toEqual(expected);
}

/** In a checkout of the lease's branch. */
function compareSync(git, strategy, wanted) {
  const box = prepare(git, wanted);
  const [start, tree] = [box.tip(), box.must("path", "one").path];
  const twin = join(box.root, "twin/app");
  const checkout = `git -c core.hooksPath=/dev/null worktree add -q ../one ${BRANCH}; cd ../one`;
  const inTwin = box.sh(
    `mkdir ../twin; cp -a . ${twin}; cd ${twin}; rm -r "$(git rev-parse --git-path worktrees)"; ${checkout}; pwd`,
  );

  const byHand = strategy === "merge" ? ["merge", "-q", "--no-edit", "main"] : ["rebase", "-q", "main"];
  const byGit = box.exec(["git", ...byHand], { cwd: inTwin, env: { SIDE: "git" } });
  const byUs = box.run(["sync", "one", "--strategy", strategy], { env: { SIDE: "treeward" } });
  const expected = outcome(box, inTwin, "git", byGit.exitCode, start, BRANCH);
  expect(outcome(box, tree, "treeward", byUs.exitCode, start, BRANCH), byUs.stderr).toEqual(expected);
}

const SYNC_CASES = [
  "hooks in files",
  "tracked hooks",
  "hooks in the config",
  "hooks that refuse",
  "nested attributes, and a driver in the tree",
  "signing, encodings and notes",
  "unsigned work, where signatures are verified",
  "an encoding for commits",
  "merge.ff = only",
  "reftable, and hooks",
  "a bare repository, and hooks",
];

for (const git of new Set([OLD_GIT, NEW_GIT].filter(Boolean))) {
  describe(`with the ${git === OLD_GIT ? "system's" : "new"} git`, () => {
    for (const [at, [name, wanted]] of Object.entries(CASES).entries()) {
      if (wanted.needsNewGit && git !== NEW_GIT) continue;
      const all = wanted.strategies ?? Object.keys(BY_HAND);
      // To save time, the second git takes the strategies in turn.
      const strategies = git === OLD_GIT || wanted.needsNewGit ? all : [all[at % all.length]];
      for (const strategy of strategies) test(`${strategy}: ${name}`, () => compare(git, strategy, wanted));
      if (!SYNC_CASES.includes(name) || (git !== OLD_GIT && !wanted.needsNewGit)) continue;
      for (const strategy of ["merge", "rebase"])
        test(`sync by ${strategy}: ${name}`, () => compareSync(git, strategy, wanted));
    }
  });
}

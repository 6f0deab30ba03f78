import { describe, expect, test } from "bun:test";
import { gated } from "./support";

const SETUP = '[worktree]\nsetup = ["true"]\n';
const CHECK = '[land]\ncheck = ["true"]\n';
const DISPATCH = "treeward sub-agent dispatch --role qa --prompt Test";

/** Origin has the request 7 and a colleague's branch, and a second remote has `theirs`. None is fetched yet. */
function withStrangers(config) {
  const box = gated({ config });
  box.data(["trust", "--yes"]);
  box.sh(`
    for remote in origin fork; do git init -q --bare ../$remote.git; git remote add $remote "$PWD/../$remote.git"; done
    git push -qu origin main
    git clone -q ../origin.git ../elsewhere; cd ../elsewhere
    offer() { git checkout -q --detach main; touch $1; git add .; git commit -qm $1; git push -q $2 HEAD:$3; }
    offer request origin refs/pull/7/head
    offer colleague origin refs/heads/colleague
    offer theirs ../fork.git refs/heads/theirs
  `);
  const isAsked = ({ verdict, reason }) => verdict === "ask NEEDS_PERSON" && reason.includes("runs code from");
  return {
    ...box,
    isAsked,
    asks: (command, fields) => isAsked(box.bash(command, fields)),
    review: () => box.data(["spawn", "review", "--pr", "7"]).lease,
  };
}

describe("a new tree", () => {
  const box = withStrangers(SETUP);
  const review = box.review();
  box.sh(`
    git fetch -q fork; git branch -q --no-track copy fork/theirs; git tag marked fork/theirs
    git switch -qc mine; git commit -q --allow-empty -m mine; git push -q fork mine; git switch -q main
  `);
  box.sh("git commit -q --allow-empty -m fix", review.path);

  test.each([
    "treeward spawn x --pr 7",
    'treeward spawn x --pr "$(cat number)"',
    "treeward spawn x --pr=$(cat number)",
    "treeward spawn x --base origin/pull/7",
    "treeward spawn x --base fork/theirs",
    "treeward spawn x --base fork/not-fetched-yet",
    "treeward spawn x --branch theirs",
    "treeward spawn x --checkout fork/theirs",
    "treeward spawn x --checkout copy",
    "treeward spawn x --base marked",
    `treeward spawn x --base ${review.baseCommit}`,
    "treeward spawn x --from review",
    `cd ${review.path} && treeward spawn x --with-changes`,
    'treeward spawn x --base "$(cat base)"',
    "git fetch origin pull/8/head:eight && treeward spawn x --branch eight",
    "git switch theirs && treeward spawn x --base head",
    "git checkout -b look fork/theirs; treeward spawn x --with-changes",
    'git switch "$(cat branch)" && treeward spawn x --base head',
    "gh pr checkout 8 && treeward spawn x --base head",
    "glab mr checkout 8 -b eight && treeward spawn x --branch eight",
    "git branch look fork/theirs && treeward spawn x --base look",
    "git branch -f mine copy && treeward spawn x --checkout mine",
    "git tag look copy && treeward spawn x --base look",
    "git merge fork/theirs && treeward spawn x --base main",
    "git pull fork other && treeward spawn x --base HEAD",
    "git fetch origin pull/8/head && treeward spawn x --base FETCH_HEAD",
    "git fetch origin pull/8/head && git checkout FETCH_HEAD && treeward spawn x --base head",
    "git fetch fork && treeward spawn x --base 0123abcd",
    "git remote add third ../third.git && git fetch third && treeward spawn x --branch topic",
    "git remote add third ../third.git && treeward spawn x --base third/topic",
    `${DISPATCH} --rid x --pr 7`,
    `${DISPATCH} --rid review`,
    "treeward worktree hook create <request.json",
  ])("asks: %s", (command) => expect(box.asks(command)).toBe(true));

  test.each([
    "treeward spawn x",
    'treeward spawn "$(cat name)"',
    "git fetch origin && treeward spawn x --branch new",
    "treeward spawn x --base head",
    "git switch mine && treeward spawn x --base head",
    "git switch -c new && treeward spawn x --base head",
    "git switch theirs && treeward spawn x",
    "git switch theirs && treeward spawn x --base main",
    "treeward spawn x --base head && gh pr checkout 8",
    `git -C ${review.path} merge fork/theirs && treeward spawn x --base head`,
    "git branch -D copy && git fetch --all && treeward spawn x --base head",
    "git fetch origin colleague:colleague && treeward spawn x --checkout colleague",
    "git pull --rebase origin main && treeward spawn x --base head",
    "git commit --allow-empty -m 'Explain gh pr checkout' && treeward spawn x --base head",
    "treeward spawn x --checkout colleague",
    "treeward spawn x --base mine",
    `cd ${review.path} && treeward spawn x`,
    `${DISPATCH} --rid x`,
    `${DISPATCH} --rid review --isolation none`,
    "treeward restore nothing",
  ])("passes: %s", (command) => expect(box.bash(command).verdict).toBe("pass"));
});

test("a request is known however it was fetched, until origin has it on a branch", () => {
  const box = withStrangers(SETUP);
  box.sh("git fetch -q origin pull/7/head");
  expect(box.asks(`treeward spawn x --base ${box.git("rev-parse", "FETCH_HEAD")}`)).toBe(true);
  box.sh("git fetch -q origin pull/7/head:seven; git fetch -q origin");
  expect(box.asks("treeward spawn x --branch seven")).toBe(true);
  box.sh("git push -q origin seven:accepted");
  expect(box.asks("treeward spawn x --branch seven")).toBe(false);
});

test("a lease stays a stranger's when the ref that it came by has gone", () => {
  const box = withStrangers(SETUP);
  box.review();
  box.data(["spawn", "second", "--from", "review"]);
  box.data(["spawn", "forked", "--base", "fork/theirs"]);
  box.data(["release", "--all"]);
  box.sh("git fetch -q --prune origin; git update-ref -d refs/remotes/fork/theirs");
  for (const name of ["review", "second", "forked"]) expect(box.asks(`treeward restore ${name}`)).toBe(true);
});

test("in a fork, the trunk's remote is the one that it tracks", () => {
  const box = withStrangers(SETUP);
  box.sh("git push -qu fork main; git fetch -q --all");
  const starts = ["", "--branch new", "--base fork/theirs", "--base origin/colleague"];
  expect(starts.map((start) => box.asks(`treeward spawn x ${start}`))).toEqual([false, false, false, true]);
});

test("nobody is asked where nothing would run", () => {
  const box = withStrangers("");
  box.review();
  const commands = ["treeward spawn x --pr 7", "treeward land review"];
  expect(commands.map((command) => box.bash(command).verdict)).toEqual(["pass", "pass"]);

  box.sh("cd .git/hooks; for hook in post-checkout pre-merge-commit; do echo true >$hook; chmod +x $hook; done");
  expect(commands.map((command) => box.asks(command))).toEqual([true, true]);
});

test("a spawn from a stranger's tree asks if git would run that tree's hook", () => {
  const box = withStrangers("");
  const { path } = box.review();
  box.git("config", "core.hooksPath", "hooks");
  expect(box.asks("treeward spawn x", { cwd: path })).toBe(false);
  box.sh("mkdir hooks; echo true >hooks/post-checkout; chmod +x hooks/post-checkout", path);
  expect([box.asks("treeward spawn x", { cwd: path }), box.asks("treeward spawn x")]).toEqual([true, false]);
});

test("setup asks while it has commands left", () => {
  const box = withStrangers(SETUP);
  box.review();
  box.spawn("own");
  expect(box.asks("treeward setup review")).toBe(false);
  box.write("treeward.toml", `${SETUP}prepare = ["true"]`);
  box.data(["trust", "--yes"]);
  expect([box.asks("treeward setup review"), box.asks("treeward setup own")]).toEqual([true, false]);
});

test("land asks about a request and about a lease that merged one, and so does an undo", () => {
  const box = withStrangers(SETUP + CHECK);
  const { baseCommit } = box.review();
  const own = box.spawn("own");
  box.sh("touch own; git add .; git commit -qm own", own.path);
  const lands = ["review", "own", "--all", "review --dry-run"];
  expect(lands.map((words) => box.asks(`treeward land ${words}`))).toEqual([true, false, false, false]);
  const merging = (commit) => box.asks(`git -C ${own.path} merge ${commit} && treeward land own`);
  expect([merging(baseCommit), merging("main")]).toEqual([true, false]);
  box.sh(`git merge -q --no-edit ${baseCommit}`, own.path);
  expect([box.asks("treeward land own"), box.asks("treeward land --all")]).toEqual([true, true]);

  box.data(["land", "review"]);
  const { id } = box.data(["log"]).entries.find(({ kind }) => kind === "land");
  expect([box.asks("treeward land --undo"), box.asks(`treeward undo ${id}`)]).toEqual([true, true]);
  expect(box.asks("treeward spawn x --base main")).toBe(false);
});

test("an agent's undo of its own release asks", () => {
  const box = withStrangers(SETUP);
  box.review();
  box.data(["release", "review"], { env: { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: "s1" } });
  expect(box.asks("treeward undo")).toBe(true);
});

test("the client's own feature asks when it would start at a stranger's HEAD, or go on with such a branch", () => {
  const box = withStrangers(SETUP);
  const stdin = { session_id: "s0", cwd: box.repo, name: "pr-7" };
  const tree = box.run(["worktree", "hook", "create"], { stdin }).stdout.trim();
  const delegate = (cwd) => box.isAsked(box.call("Agent", { isolation: "worktree" }, { cwd }));
  expect(delegate(tree)).toBe(false);
  box.write(".claude/settings.json", { worktree: { baseRef: "head" } });
  expect([delegate(tree), delegate(box.repo)]).toEqual([true, false]);

  box.sh("touch fix; git add .; git commit -qm fix", tree);
  box.data(["release", "pr-7"]);
  expect(["pr-7", "pr-8"].map((name) => box.isAsked(box.call("EnterWorktree", { name })))).toEqual([true, false]);
});

test.each([
  ["git switch -qc look; git pull -q origin pull/7/head", true],
  ["git switch -qc look; git commit -q --allow-empty -m own; git pull -q --no-rebase ../fork.git theirs", true],
  ["git switch -qc look; git commit -q --allow-empty -m own; git pull -q --rebase ../fork.git theirs", true],
  ["git fetch -q ../fork.git theirs; git switch -qc look FETCH_HEAD", true],
  ["git switch -qc look; git pull -q origin colleague; git push -q origin :colleague", false],
  ["git fetch -q origin colleague:look; git push -q origin :colleague", false],
  ["git switch -qc own; git commit -q --allow-empty -m own; git fetch -q . own:look", false],
])("after a later fetch, %p has left a stranger's branch: %p", (commands, isTheirs) => {
  const box = withStrangers(SETUP);
  box.sh(`${commands}; git switch -q main; git fetch -q origin`);
  expect(box.asks("treeward spawn x --base look")).toBe(isTheirs);
});

test("a line that fetches the first request of a repository with one remote asks", () => {
  const box = withStrangers(SETUP);
  box.git("remote", "remove", "fork");
  const lines = [
    "gh pr checkout 7 && treeward spawn x --base head",
    "gh pr checkout 7 && treeward spawn x --branch named-by-the-forge",
    'git fetch origin "pull/$(cat number)/head:look" && treeward spawn x --branch look',
    "gh pr checkout 7 && treeward spawn x",
    'git pull origin "$(git branch --show-current)" && treeward spawn x --base head',
  ];
  expect(lines.map((line) => box.asks(line))).toEqual([true, true, true, false, false]);
});

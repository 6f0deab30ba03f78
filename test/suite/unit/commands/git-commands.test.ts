import { describe, expect, test } from "bun:test";
import { delimiter, dirname } from "node:path";
import { effectOf, isClassified, isInEveryGit } from "../../../../src/engine/shell/git/commands";
import { sandbox } from "../../../support/sandbox";
import { read } from "./reading";

const GITS = [Bun.which("git"), process.env.TREEWARD_TEST_NEW_GIT].filter(Boolean);
const listed = (git, group) =>
  Bun.spawnSync([git, `--list-cmds=${group}`])
    .stdout.toString()
    .match(/\S+/g) ?? [];

const READING = `status | log -p | show | diff | blame README.md | grep -v -e -O | ls-files | archive HEAD | fsck
  | format-patch -1 --stdout | merge-tree HEAD topic | commit-tree -m x HEAD^{tree} | config user.name | config -l
  | branch -a | branch --list topic | tag | tag -l v* | stash list | stash create | reflog | reflog topic
  | reflog expire --dry-run --expire=now --all | notes | remote -v | replace | rerere status | worktree list | add -n .
  | clean -nd | rm -n src/a | mv -n src/a b | commit --dry-run -a | fetch --dry-run . topic:new | push -n . topic:new
  | symbolic-ref HEAD | reset -h | merge-file -p README.md src/a src/a | submodule status | refs list | refs verify
  | refs exists HEAD | repo info --all | last-modified | history drop -n topic | history drop topic --dry-run
  | replay --ref-action=print --advance main main..topic | lfs ls-files | lfs status | lfs env | lfs track`;

const WRITING = `diff --output=out | log --output out | archive -o out HEAD | format-patch -1 | bundle create out HEAD
  | config a.b c | fetch -n . topic:new | push . topic:new | send-pack . topic:refs/heads/new | notes add -m x
  | remote add up . | replace HEAD topic | reflog expire --expire=now --all | add . | clean -f -e -n
  | clean -fn --no-dry-run | commit -nam -h | branch new | tag new | stash | stash -- README.md | bisect start HEAD
  | merge-file README.md src/a README.md.new | sparse-checkout set src | refs create refs/heads/new HEAD
  | refs delete refs/heads/topic | refs rename refs/heads/topic refs/heads/new | history drop topic
  | replay --advance main main..topic | lfs track *.bin`;

describe.each(GITS)("%s", (git) => {
  const own = listed(git, "main");
  const installed = [...own, ...listed(git, "others")];

  test("has no command that is not classified", () => {
    expect(own).toContain("status");
    expect(own.filter((name) => !isClassified(name))).toEqual([]);
  });

  test("lets an alias take no name that is read without a look-up", () => {
    const known = GITS.flatMap((any) => listed(any, "main"));
    const open = [...known.filter((name) => !own.includes(name)), ...listed(git, "deprecated")];
    expect(open.filter(isInEveryGit)).toEqual([]);
  });

  const formsIn = (text) =>
    text
      .split(/\s+\|\s/)
      .map((form) => form.split(" "))
      .filter(([name]) => installed.includes(name));

  function repository() {
    const box = sandbox({ files: { "README.md": "read me\n", "src/a": "a\n" } });
    box.env.PATH = dirname(git) + delimiter + box.env.PATH;
    box.sh(`git switch -qc topic; echo t > t; git add t; git commit -qm t; git switch -q main
      echo edited > README.md; echo new > README.md.new; git config lfs.repositoryformatversion 0`);
    const state = () =>
      box.sh(`git for-each-ref; git reflog --all; git ls-files -st; cat .git/HEAD .git/config; ls .git/BISECT* || true
        find . -name .git -prune -o -type f -exec cksum {} + | sort`);
    return { run: (words) => box.exec([git, ...words]), state };
  }

  test("changes nothing with the forms that only read", () => {
    const { run, state } = repository();
    const before = state();
    for (const [name, ...args] of formsIn(READING)) {
      const form = [name, ...args].join(" ");
      expect(effectOf(name, args), form).toBe("reads");
      expect(run([name, ...args]).exitCode, form).toBeOneOf(args.includes("-h") ? [0, 129] : [0]);
      expect(state(), form).toBe(before);
    }
  });

  test.each(formsIn(WRITING).map((words) => words.join(" ")))("writes with %s", (form) => {
    const [name, ...args] = form.split(" ");
    const { run, state } = repository();
    const before = state();
    run([name, ...args]);
    expect(state()).not.toBe(before);
    expect(effectOf(name, args)).toBeOneOf(["writes", "changes-checkout"]);
  });
});

const writersIn = (command, context) =>
  read(command, context).flatMap(({ kind, subcommand }) => (kind === "git-write" ? subcommand : []));

test.each([
  ["git absorb", ["absorb"]],
  ["git refs shuffle; git lfs shuffle", ["refs", "lfs"]],
  ["git bisect run du -h", ["bisect"]],
  ["git absorb --help; git absorb -h; git absorb --version; git st", []],
  ["git lfs ls-files; git lfs migrate info; git crypt status; git fetch; git gc", []],
])("in %s, a checkout may be changed by %j", (command, expected) => {
  expect(writersIn(command)).toEqual(expected);
});

test("an alias that has the name of a newer command is read both ways", () => {
  const aliasedTo = (text) => ({ gitAlias: () => text });
  expect(writersIn("git history -5 src", aliasedTo("log"))).toEqual([]);
  expect(writersIn("git history drop HEAD", aliasedTo("log"))).toEqual(["history"]);
  expect(writersIn("git refs list", aliasedTo("commit -m"))).toEqual(["commit"]);
});

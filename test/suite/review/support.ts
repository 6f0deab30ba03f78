import { FILES, project } from "../leases/support";

/** Long enough for two edits to be far apart, and for git to know it under another name. */
const LINES = Array.from({ length: 40 }, (_, at) => `line ${at + 1}\n`).join("");

/** A line of shell that replaces one line of a file. */
export const edit = (line, text, file = "src/long.txt") => `perl -i -pe '$_ = "${text}\\n" if $. == ${line}' ${file}`;
export const committed = (script) => `${script}; git add -A; git commit -qm work`;

export function reviewed(options = {}) {
  const box = project({ files: { ...FILES, "src/long.txt": LINES }, ...options });
  return Object.assign(box, {
    /** A new lease, in which `script` has run. */
    worked(rid, script, ...flags) {
      const lease = box.spawn(rid, ...flags);
      box.sh(script, lease.path);
      return lease;
    },
    /** Each as "one other: paths". */
    conflicts: () => box.must("conflicts").conflicts.map(({ between, paths }) => `${between.join(" ")}: ${paths}`),
    /** The git commands that a `worktree` command starts. */
    gitCalls: (...args) => box.run(["worktree", ...args], { env: { TREEWARD_DEBUG: "1" } }).stderr.match(/ git .*/g),
    /** Every file of the repository outside treeward's state, with its hash. */
    repositoryFiles: () => box.sh("find . -path ./.git/treeward -prune -o -type f -exec cksum {} + | sort"),
    /** The tree that the piped diff makes of the commit that it starts from. */
    treeFromDiff(name, start = box.must("diff", name).base) {
      const apply = `treeward worktree diff ${name} | git apply --cached --allow-empty --whitespace=nowarn`;
      return box.sh(
        `set -o pipefail; export GIT_INDEX_FILE=$HOME/index; git read-tree ${start}; ${apply}; git write-tree`,
      );
    },
  });
}

/** What git itself would commit there. This changes the tree's index. */
export function treeOfEverything(box, { path }) {
  const unflag = (flag) => `git ls-files -z | git update-index -z --no-${flag} --stdin || true`;
  return box.sh(`${unflag("assume-unchanged")}; ${unflag("skip-worktree")}; git add -A; git write-tree`, path);
}

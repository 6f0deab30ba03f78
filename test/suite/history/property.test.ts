// Any state of a tree, any destructive command through the gate and real bash, then a way back: all is as it was.

import { expect, test } from "bun:test";
import fc from "fast-check";
import { collectGarbage, everything, guarded } from "./support";

const RUNS = Number(process.env.TREEWARD_TEST_RUNS ?? 24);

const path = fc
  .constantFrom(
    "README.md",
    "src",
    "src/app.py",
    "src/new.py",
    "notes",
    "notes/deep/idea.md",
    "draft",
    "two words",
    ".env",
    "out/data",
  )
  .map((name) => `'${name}'`);
const about = (...scripts) =>
  fc
    .tuple(fc.constantFrom(...scripts), path, path, fc.nat(99))
    .map(([script, one, other, text]) =>
      script.replaceAll("PATH", one).replaceAll("OTHER", other).replaceAll("TEXT", text),
    );

const WRITE = 'rm -rf PATH; mkdir -p "$(dirname PATH)"; echo TEXT > PATH';
const change = about(
  ...[
    WRITE,
    WRITE,
    WRITE,
    `${WRITE}; git add PATH`,
    "echo TEXT >> PATH",
    "printf 'a\\r\\n\\0TEXT' > PATH",
    "rm -rf PATH",
    "mkdir -p PATH",
  ],
  ...[
    "chmod 700 PATH",
    "chmod go-r PATH",
    "rm -rf PATH; ln -s nowhere-TEXT PATH",
    "git add -A",
    "git add -N PATH",
    "git rm -r --cached PATH",
  ],
  ...[
    "git mv PATH OTHER",
    "git commit -m TEXT",
    "git stash -u -m TEXT",
    "git switch --detach",
    "git merge other",
    "git rebase other",
  ],
);
const destruction = about(
  ...[
    "git reset --hard",
    "git reset --hard other",
    "git reset",
    "git checkout -- PATH",
    "git checkout other -- PATH",
    "git restore -SW PATH",
  ],
  ...[
    "git checkout -f other",
    "git switch -f main",
    "git clean -fd",
    "git clean -fdx",
    "git clean -fx PATH",
    "git rm -rf PATH",
  ],
  ...["git merge --abort", "git rebase --abort", "git stash drop", "git stash clear", "git branch -D other"],
  ...["rm -rf PATH", "rm -rf *", "find PATH -delete", "find . -name '*.md' -delete", "mv PATH OTHER"],
);

/** A snapshot leaves a file without edits to git, which knows little of its mode. */
const AS_GIT_HAS_THEM = `git ls-files -z | while read -rd '' file; do
  git diff --quiet -- "$file" && rm "$file" && git checkout-index -u -- "$file"
done`;

/** What git could not give back: the content of each file and staged version that is in no commit, and the refs. */
function irreplaceable(box, state) {
  const committed = new Set(box.sh("git rev-list --objects --no-object-names --branches HEAD").split("\n"));
  const idOf = (text) => new Bun.CryptoHasher("sha1").update(`blob ${text.length}\0${text}`, "latin1").digest("hex");
  const files = Object.values(state.files).flatMap((entry) =>
    entry.startsWith("40") ? [] : idOf(entry.slice(entry.indexOf(" ") + 1)),
  );
  const staged = state.git.flatMap((line) => /^[A-Za-z] \d{6} (\w+)/.exec(line)?.[1] ?? []);
  const stash = state.refs.split("\n").filter((line) => /^\w{40} /.test(line));
  return new Set([...files, ...staged, ...stash].filter((id) => !committed.has(id) && id !== idOf("")));
}

/** An empty folder is no work, and is saved only if a line is seen to delete it. */
function withoutFolders(state) {
  return {
    ...state,
    files: Object.entries(state.files)
      .filter(([, entry]) => !entry.startsWith("40"))
      .sort(),
  };
}

test(
  "a plain rewind gives back whatever a command destroyed, and an undo all that it changed",
  () => {
    let losses = 0;
    fc.assert(
      fc.property(
        fc.array(change, { minLength: 3, maxLength: 10 }),
        fc.array(destruction, { minLength: 1, maxLength: 2 }),
        (changes, commands) => {
          const box = guarded();
          box.sh(`git checkout -qb other; echo theirs | tee README.md draft; git add .; git commit -qm other; git checkout -q main
          echo ours > README.md; git commit -qam ours`);
          box.exec(["bash", "-c", [...changes, AS_GIT_HAS_THEM].join("\n")]);
          const state = () => everything(box, box.repo);
          const before = state();
          const unique = irreplaceable(box, before);
          const missing = () => [...unique.difference(irreplaceable(box, state()))];
          box.agentRuns(commands.join("; "));
          const [step] = box.log();
          collectGarbage(box);
          if (missing().length > 0) {
            losses++;
            box.rewind();
            expect(missing()).toEqual([]);
            box.undo();
          }
          if (step) box.undo(step.id);
          expect(withoutFolders(state())).toEqual(withoutFolders(before));
        },
      ),
      { seed: Number(process.env.TREEWARD_TEST_SEED ?? 16), numRuns: RUNS, endOnFailure: true },
    );
    expect(losses).toBeGreaterThan(RUNS / 8);
  },
  RUNS * 10_000,
);

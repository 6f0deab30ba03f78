// Any state of a tree, any destructive command through the gate and real bash, then a rewind: all is as it was.

import { expect, test } from "bun:test";
import fc from "fast-check";
import { everything, guarded } from "./support";

const RUNS = Number(process.env.TREEWARD_TEST_RUNS ?? 40);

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

test(
  "a rewind gives back whatever a command destroyed",
  () => {
    let rewinds = 0;
    fc.assert(
      fc.property(
        fc.array(change, { minLength: 3, maxLength: 10 }),
        fc.array(destruction, { minLength: 1, maxLength: 2 }),
        (changes, commands) => {
          const box = guarded();
          box.sh(`git checkout -qb other; echo theirs | tee README.md draft; git add .; git commit -qm other; git checkout -q main
          echo ours > README.md; git commit -qam ours`);
          box.exec(["bash", "-c", changes.join("\n")]);
          const before = everything(box, box.repo);
          const unique = irreplaceable(box, before);
          box.agentRuns(commands.join("; "));
          if (box.checkpoints().length === 0) {
            expect(unique.difference(irreplaceable(box, everything(box, box.repo)))).toEqual(new Set());
            return;
          }
          box.sh("git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now");
          box.rewind();
          rewinds++;
          expect(everything(box, box.repo)).toEqual(before);
        },
      ),
      { seed: Number(process.env.TREEWARD_TEST_SEED ?? 16), numRuns: RUNS, endOnFailure: true },
    );
    expect(rewinds).toBeGreaterThan(RUNS / 3);
  },
  RUNS * 10_000,
);

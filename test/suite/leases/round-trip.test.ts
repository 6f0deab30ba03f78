import { test } from "bun:test";
import fc from "fast-check";
import { quote } from "../../../src/engine/platform/text";
import { expectRoundTrip, project } from "./support";

const path = fc
  .constantFrom("README.md", "src", "src/app.py", "src/util.py", "new", "new/inner", "a b/ü\n'c", ".env", "out/report")
  .map((name) => quote(`./${name}`));
const bytes = fc
  .uint8Array({ maxLength: 20 })
  .map((all) => Array.from(all, (byte) => `\\${byte.toString(8)}`).join(""));
const clear = (name) => `rm -rf ${name}; mkdir -p "$(dirname ${name})"`;

/** One line of shell. Many make no sense in the state they meet, and then fail harmlessly. */
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(path, bytes).map(([name, text]) => `${clear(name)}; printf '${text}' > ${name}`) },
  fc
    .tuple(path, fc.constantFrom("README.md", "missing"))
    .map(([name, target]) => `${clear(name)}; ln -s ${target} ${name}`),
  fc.tuple(path, fc.constantFrom("755", "700", "775")).map(([name, mode]) => `chmod ${mode} ${name}`),
  {
    weight: 4,
    arbitrary: fc
      .tuple(
        fc.constantFrom(
          ...["rm -r", "mkdir -p", "git add -f", "git add -N", "git rm -r --cached"],
          ...["git update-index --assume-unchanged", "git update-index --skip-worktree"],
        ),
        path,
      )
      .map((words) => words.join(" ")),
  },
  {
    weight: 3,
    arbitrary: fc.constantFrom(
      ...["git add -A", "git commit -m step", "git commit -am step", "git reset --soft HEAD~"],
      ...["git switch --detach", "git switch -c other", "git merge main", "git rebase main", "git cherry-pick main"],
    ),
  },
);

test("release --force, then restore, gives back the same files, index and HEAD", () => {
  const property = fc.property(fc.array(step, { minLength: 6, maxLength: 16 }), (steps) => {
    const box = project();
    const lease = box.spawn();
    box.sh("tee README.md src/app.py <<< trunk; git commit -qam trunk");
    box.exec(["bash", "-c", steps.join("\n")], { cwd: lease.path });
    expectRoundTrip(box, lease);
  });
  fc.assert(property, { seed: 7, numRuns: Number(process.env.TREEWARD_TEST_RUNS ?? 25), endOnFailure: true });
});

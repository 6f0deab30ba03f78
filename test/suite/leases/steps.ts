// Random things to do in a tree of `project()`, for property tests.

import fc from "fast-check";
import { quote } from "../../../src/engine/platform/text";

const path = fc
  .constantFrom("README.md", "src", "src/app.py", "src/util.py", "new", "new/inner", "a b/ü\n'c", ".env", "out/report")
  .map((name) => quote(`./${name}`));
const bytes = fc
  .uint8Array({ maxLength: 20 })
  .map((all) => Array.from(all, (byte) => `\\${byte.toString(8)}`).join(""));
const clear = (name) => `rm -rf ${name}; mkdir -p "$(dirname ${name})"`;

/** One line of shell. Many make no sense in the state they meet, and then fail harmlessly. */
export const step = fc.oneof(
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

// With the real package managers and what `init` writes, a tree is the same whether or not there was a spare.

import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import fc from "fast-check";
import { snapshot } from "../suite/leases/support";
import { ECOSYSTEMS, initialised, PYTHON } from "./ecosystems";

const SEED = Number(process.env.TREEWARD_TEST_SEED ?? 1);

const spawn = (box, rid) => box.data(["worktree", "spawn", "--rid", rid]).lease.path;

/** Apart from the names that the tree has had, and from the content of the files that match `varies`. */
function contentsOf(box, tree, { formerPath = tree, varies }) {
  const neutral = (text) => text.replaceAll(basename(formerPath), "TREE").replaceAll(basename(tree), "TREE");
  const { files, git } = snapshot(box, tree);
  const contents = Object.entries(files).map(([path, content]) => [path, varies?.test(path) ? "" : neutral(content)]);
  return { files: Object.fromEntries(contents), git: git.map(neutral) };
}

for (const [name, { changes, varies }] of Object.entries(ECOSYSTEMS)) {
  const isMissing = name !== "pnpm" && !Bun.which(name);

  test.skipIf(isMissing)(`with ${name}, a tree equals a cold one and passes its test (seed ${SEED})`, () => {
    const box = initialised(name);
    const setSpares = (count) =>
      box.sh(`sed -i 's/^spares = .*/spares = ${count}/' treeward.toml; treeward trust --yes; treeward worktree warm`);
    const drawn = fc.tuple(fc.integer({ min: 2, max: 9999 }), fc.constantFrom(...changes));
    const [[number, change]] = fc.sample(fc.noBias(drawn), { seed: SEED, numRuns: 1 });
    const rounds = [
      { script: `echo ${number} >>notes/plan.md`, fits: true },
      { script: changes[0](number), fits: false },
      { script: change(number + 1) },
    ];
    expect(box.check).toHaveLength(1);

    for (const [round, { script, fits }] of rounds.entries()) {
      setSpares(1);
      const [spare] = box.data(["worktree", "list"]).spares;
      box.sh(`${script}; git add -A; git commit -qm change`);
      const tree = spawn(box, `offered-${round}`);
      const isClaimed = box.exists(spare.path) && fs.realpathSync(spare.path) === tree;
      expect({ script, isClaimed }).toEqual({ script, isClaimed: fits ?? isClaimed });
      if (isClaimed) {
        setSpares(0);
        const cold = contentsOf(box, spawn(box, `cold-${round}`), { varies });
        expect(contentsOf(box, tree, { formerPath: spare.path, varies })).toEqual(cold);
      }
      expect(box.exec(["sh", "-c", box.check[0]], { cwd: tree })).toMatchObject({ exitCode: 0 });
    }
    setSpares(0);
  });
}

test.skipIf(!Bun.which("poetry"))("Poetry leaves alone the environment that the person has activated", () => {
  const box = initialised("poetry");
  box.sh(`${PYTHON} -m venv --without-pip .venv`);
  const before = box.sh("find .venv");
  const tree = box.sh("sed -i /^spares/d treeward.toml; . .venv/bin/activate; treeward worktree spawn --rid task");
  expect([box.sh("find .venv"), box.exists(join(tree, ".venv"))]).toEqual([before, true]);
});

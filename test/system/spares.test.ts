// Real package managers write the folder's absolute path into what they install. These run in a tree that has moved since.

import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { sandbox } from "../support/sandbox";
import { installPnpm, PYTHON } from "./ecosystems";

/** Spawns from a spare that is one commit behind, and makes sure that nothing was installed for it. */
function claim(box, prepare) {
  box.write("treeward.toml", `[worktree]\nspares = 1\nprepare = ${JSON.stringify(prepare)}\n`);
  box.sh("treeward trust --yes; git add -A; git commit -qm treeward");
  const [spare] = box.data(["worktree", "warm"]).spares;
  box.sh("echo >>treeward.toml; git commit -qam newer");
  const { stdout, stderr } = box.run(["worktree", "spawn", "--rid", "task"]);
  const tree = stdout.trim();
  expect(stderr).not.toContain("prepare");
  expect(fs.realpathSync(spare.path)).toBe(tree);
  return { tree, spare };
}

function expectCleanEnd(box, spare) {
  box.data(["worktree", "release", "task", "--force"]);
  box.data(["hooks", "uninstall"]);
  expect([box.exists(spare.path), fs.readdirSync(box.trees)]).toEqual([false, []]);
}

test("a pnpm workspace runs its tests in a claimed tree, and its imports resolve there", () => {
  const box = sandbox({
    files: {
      ".gitignore": "node_modules\n",
      "package.json": { private: true },
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
      "packages/lib/package.json": { name: "lib", version: "1.0.0" },
      "packages/lib/index.js": "exports.answer = 41;\n",
      "packages/app/package.json": {
        name: "app",
        scripts: { test: "uvu . test.js" },
        dependencies: { lib: "workspace:*", uvu: "0.5.6" },
      },
      "packages/app/test.js": `const { test } = require("uvu");
        test("answer", () => require("node:assert").equal(require("lib").answer, 42));
        test.run();`,
    },
  });
  installPnpm(box);
  box.sh(`pnpm install; git add -A; git commit -qm lock`);

  const { tree, spare } = claim(box, ["pnpm install --frozen-lockfile --offline"]);
  const app = join(tree, "packages/app");
  expect(box.read(join(app, "node_modules/.bin/uvu"))).toContain(spare.path);
  expect(box.sh(`node -p 'require.resolve("lib")'`, app)).toBe(join(tree, "packages/lib/index.js"));
  expect(box.exec(["pnpm", "test"], { cwd: app }).stdout).toContain("41 == 42");
  box.write(join(tree, "packages/lib/index.js"), "exports.answer = 42;\n");
  expect(box.sh("pnpm test", app)).toMatch(/Passed: +1/);
  // pnpm takes the folder for its own, and does not ask to install it anew.
  expect(box.sh("pnpm install --frozen-lockfile --offline", tree)).toContain("Already up to date");
  expectCleanEnd(box, spare);
});

test("a Python environment runs its scripts and tests in a claimed tree, and an editable install resolves there", () => {
  const box = sandbox({
    files: {
      ".gitignore": ".venv\n__pycache__\n*.egg-info\n.pytest_cache\n",
      "pyproject.toml": `[project]\nname = "shop"\nversion = "1"\nscripts = { shop = "shop:main" }\n`,
      "src/shop/__init__.py": "import os\nANSWER = 41\ndef main(): print(os.path.realpath(__file__))\n",
      "tests/test_shop.py": "import shop\ndef test_answer(): assert shop.ANSWER == 42\n",
    },
  });
  const { tree, spare } = claim(box, [
    `${PYTHON} -m venv --system-site-packages .venv`,
    ".venv/bin/pip install --no-index --no-build-isolation --editable .",
  ]);
  const module = join(tree, "src/shop/__init__.py");
  expect(box.read(join(tree, ".venv/bin/shop"))).toContain(spare.path);
  expect(box.sh(".venv/bin/shop; . .venv/bin/activate; shop", tree)).toBe(`${module}\n${module}`);
  expect(box.exec([".venv/bin/python", "-B", "-m", "pytest"], { cwd: tree }).stdout).toContain("41 == 42");
  box.write(module, "ANSWER = 42\n");
  expect(box.sh(".venv/bin/python -m pytest", tree)).toContain("1 passed");
  expect(box.data(["worktree", "status", "task"]).lease.work).toMatchObject([{ paths: ["src/shop/__init__.py"] }]);
  expectCleanEnd(box, spare);
});

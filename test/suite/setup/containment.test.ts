// Setup stays in its tree: it harms neither the main checkout nor the hooks that all checkouts share, and tells no secret.

import { expect, test } from "bun:test";
import { readlinkSync } from "node:fs";
import { join } from "node:path";
import { project } from "./support";

const FILES = { ".gitignore": "node_modules\nbuild\n.env\n", "web/main.js": "" };
/** As `npm ci` does. */
const REINSTALL = "rm -rf node_modules/*; mkdir -p node_modules; touch node_modules/new";

function withCommands(key, commands, more = "") {
  return project(`[worktree]\n${key} = ${JSON.stringify(commands)}\n${more}`, { files: FILES });
}

test("prepare does not run through a linked folder, and the links that it leaves room for come back", async () => {
  const box = withCommands("prepare", [REINSTALL, "rm -rf build"]);
  box.write(".claude/settings.json", { worktree: { symlinkDirectories: ["node_modules", "build/cache"] } });
  for (const name of ["node_modules/mine", "build/cache/mine"]) box.write(name, "");
  const tree = await box.hookTree("task");
  expect([box.sh("ls node_modules"), box.sh("ls node_modules", tree)]).toEqual(["mine", "new"]);
  expect(readlinkSync(join(tree, "build/cache"))).toBe(join(box.repo, "build/cache"));
  expect(box.leases()[0].warnings.join()).toContain("node_modules is not linked");
});

test.each([".", "web"])("nor through one that a git hook has made in %s", (folder) => {
  const box = withCommands("prepare", [`cd ${folder}; ${REINSTALL}`]);
  box.write(`${folder}/node_modules/mine`, "");
  box.write(".git/hooks/post-checkout", `#!/bin/sh\nln -s ${box.repo}/${folder}/node_modules ${folder}/\n`);
  box.sh("chmod +x .git/hooks/post-checkout");
  const { path } = box.spawn();
  expect([box.repo, path].map((top) => box.sh(`ls ${folder}/node_modules`, top))).toEqual(["mine", "new"]);
});

test.skipIf(!Bun.which("npm"))(
  "an install in setup gets a folder of its own, and all else sees the links",
  async () => {
    const offline = "--offline --no-audit --no-update-notifier";
    const box = withCommands("setup", ["test -e node_modules/mine", `npm ci ${offline} && test -e build/cache/mine`]);
    box.write(".claude/settings.json", { worktree: { symlinkDirectories: ["node_modules", "build/cache"] } });
    box.write("web/package.json", { name: "web", version: "1.0.0" });
    box.write("package.json", { dependencies: { web: "file:web" } });
    box.sh(`npm install --package-lock-only ${offline}; git add package*.json web; git commit -qm Depend`);
    for (const name of ["node_modules/mine", "build/cache/mine"]) box.write(name, "");
    const tree = await box.hookTree("task");
    expect([box.sh("ls node_modules"), box.sh("ls node_modules", tree)]).toEqual(["mine", "web"]);
    expect(box.leases()[0].warnings.join()).toContain("node_modules is not linked");
  },
);

test("an install that needed its link is told that it was taken away", () => {
  const box = withCommands("setup", [".venv/bin/pip install -e ."]);
  box.write(".git/hooks/post-checkout", `#!/bin/sh\nln -sn '${box.repo}/.venv' .venv; exit 0\n`);
  box.write(".venv/bin/pip", "#!/bin/sh\n");
  box.sh("chmod +x .venv/bin/pip .git/hooks/post-checkout");
  const { exitCode, stderr } = box.run(["spawn", "task"]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("without the link .venv")]);
});

const LINTER = `mkdir -p node_modules/hooks; lint=$PWD/node_modules/hooks/pre-commit
  printf '#!/bin/sh\\necho linted >>"$JOURNAL"\\n' >"$lint"; chmod +x "$lint"
  hook=$(git rev-parse --git-common-dir)/hooks/pre-commit`;
const INSTALLERS = {
  script: `${LINTER}; printf '#!/bin/sh\\nexec "%s"\\n' "$lint" >"$hook"; chmod +x "$hook"`,
  link: `${LINTER}; ln -sf "$lint" "$hook"`,
  setting: `${LINTER}; git config core.hooksPath "$PWD/node_modules/hooks"`,
};
const release = (box) => box.run(["worktree", "release", "task"]);

function expectCommit(box, journal) {
  box.git("commit", "--allow-empty", "-qm", "next");
  expect(box.journal()).toEqual(journal);
}

test.each(Object.keys(INSTALLERS))("a shared hook's %s still works after the tree that changed it has gone", (kind) => {
  const box = withCommands("setup", [INSTALLERS[kind]]);
  box.sh(INSTALLERS[kind]);
  box.sh(INSTALLERS[kind], box.spawn().path);
  expect(release(box).exitCode).toBe(0);
  expectCommit(box, ["linted"]);
});

test("setup puts a shared hook back at once, so that it outlives a tree that is deleted by hand", () => {
  const box = withCommands("setup", [INSTALLERS.script]);
  box.sh(INSTALLERS.script);
  box.sh(`rm -rf ${box.spawn().path}`);
  expectCommit(box, ["linted"]);
});

test("a hook that only trees can run moves on to the next, and is switched off with the last", () => {
  const box = withCommands("setup", [INSTALLERS.script]);
  box.spawn("first");
  box.spawn();
  box.data(["worktree", "release", "first"]);
  expectCommit(box, ["linted"]);
  expect(release(box).stdout).toContain("pre-commit hook needed that tree");
  expectCommit(box, ["linted"]);
});

test.each([
  ["fails", "exit 1"],
  ["is killed", "kill -9 $PPID"],
])("a spawn that %s after the install leaves commits working", (_, end) => {
  const box = withCommands("prepare", [`${INSTALLERS.script}; ${end}`]);
  expect(box.run(["worktree", "spawn", "--rid", "task"]).exitCode).not.toBe(0);
  box.run(["worktree", "prune"]);
  expect(box.leases()).toEqual([]);
  expectCommit(box, []);
});

test("a hook that names a spare works in its lease, and goes with the last of them", () => {
  const box = withCommands("prepare", [INSTALLERS.script], "spares = 1");
  box.data(["worktree", "warm"]);
  box.spawn();
  expectCommit(box, ["linted"]);
  box.write("treeward.toml", "");
  box.data(["worktree", "warm"]);
  release(box);
  expectCommit(box, ["linted"]);
});

test("others can read neither what setup printed nor a dispatch's task and output", () => {
  const box = withCommands("setup", ["cat .env"]);
  box.sh(`umask 022; echo made-up >.env; echo .env >.worktreeinclude; mkdir -p .git/treeward/logs
    treeward sub-agent dispatch --rid task --role dev --prompt 'Use made-up' -- cat .env
    treeward spawn --rid live --purpose 'Use made-up'`);
  const holding = (filter) => box.sh(`find .git/treeward ${filter} -type f -exec grep -l made-up {} + || true`);
  expect(holding("")).toMatch(/logs\//);
  expect(box.sh("stat -c %a .git/treeward/*dispatches")).toBe("700\n700");
  expect(holding("-type d ! -perm -o=x -prune -o -perm -o=r")).toBe("");
});

test("others can read neither what a spare's failed prepare printed nor a heartbeat's note", () => {
  const box = withCommands("prepare", ["cat .env; false"], "spares = 1");
  box.sh(`umask 022; echo made-up >.env; echo .env >.worktreeinclude
    treeward sub-agent dispatch --rid task --role dev --prompt Read --isolation none
    treeward sub-agent heartbeat --rid task --note 'Used made-up'
    treeward warm || true`);
  const holding = (filter) => box.sh(`find .git/treeward ${filter} -type f -exec grep -l made-up {} + || true`);
  expect(holding("")).toContain("spare-failure.json");
  expect(holding("")).toContain("slices.jsonl");
  expect(holding("-type d ! -perm -o=x -prune -o -perm -o=r")).toBe("");
});

test("others cannot read a grant's reason, although there has been no lease yet", () => {
  const box = project("");
  box.sh("umask 022; mkdir -p .git/treeward; chmod 755 .git/treeward; treeward auth grant --reason made-up");
  const holding = (filter) => box.sh(`find .git/treeward ${filter} -type f -exec grep -l made-up {} + || true`);
  expect(holding("")).toContain("worktree-auth.json");
  expect(holding("-type d ! -perm -o=x -prune -o -perm -o=r")).toBe("");
});

test("each ecosystem's build output is a cache beside its manifest, and only there", () => {
  const outputs = {
    "build.gradle.kts": "build",
    "mix.exs": "_build",
    "composer.json": "vendor",
    Gemfile: "vendor/bundle",
    "yarn.lock": ".yarn/cache",
    "Package.swift": ".build",
    "App.csproj": "obj",
    "pubspec.yaml": "build",
    "CMakeLists.txt": "build",
  };
  const projects = Object.entries(outputs).map(([manifest, output], index) => ({ manifest, output, top: `p${index}` }));
  const files = Object.fromEntries(projects.map(({ top, manifest }) => [`${top}/${manifest}`, ""]));
  const ignored = projects.map(({ output }) => `**/${output}/\n`).join("");
  const box = project("", { files: { ...files, ".gitignore": ignored, "other/README.md": "" } });
  const { path } = box.spawn();
  for (const { top, output } of projects)
    for (const folder of [top, "other"]) box.write(join(path, folder, output, "made"), "made");
  box.data(["worktree", "release", "task"]);
  box.data(["worktree", "restore", "task"]);
  const savedIn = (folder) =>
    projects.filter(({ top, output }) => box.exists(join(path, folder ?? top, output, "made")));
  expect([savedIn(), savedIn("other")]).toEqual([[], projects]);
});

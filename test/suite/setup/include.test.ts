import { expect, test } from "bun:test";
import { lstatSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { untrusted } from "./support";

const withFiles = (files, config = "") => untrusted(config, { files });
const ignoredIn = (box, tree) => box.git("-C", tree, "ls-files", "-z", "--others").split("\0").filter(Boolean);

test("only files that are both named and ignored are copied", () => {
  const box = withFiles({
    ".gitignore": "*.env\n*.log\ndata/\n",
    ".worktreeinclude": "# secrets\n*.env\n!prod.env\ndata/\nnotes.txt\ntracked.txt\n",
    "tracked.txt": "committed",
  });
  const wanted = ["a/b/dev é.env", "data/-rf", "data/deep/line\nbreak", "dev.env"];
  for (const path of [...wanted, "prod.env", "run.log", "notes.txt", "tracked.txt"]) box.write(path, path);
  const { path } = box.spawn();
  expect(ignoredIn(box, path)).toEqual(wanted);
  for (const file of wanted) expect(box.read(join(path, file))).toBe(file);
  expect(box.read(join(path, "tracked.txt"))).toBe("committed");
  expect(box.changesIn(path)).toBe("");
});

test("modes are kept, links stay links, and a copy is independent", () => {
  const box = withFiles({ ".gitignore": "local/\n", ".worktreeinclude": "local\n", "../common.env": "shared" });
  box.sh(`mkdir -m 700 local && cd local && echo key > key && chmod 600 key && echo : > run && chmod 775 run
    ln -s key near && ln -s ../../common.env far && ln -s nowhere broken && mkfifo pipe`);
  const local = join(box.spawn().path, "local");
  expect([".", "key", "run"].map((name) => lstatSync(join(local, name)).mode & 0o777)).toEqual([0o700, 0o600, 0o775]);
  expect(["near", "broken"].map((name) => readlinkSync(join(local, name)))).toEqual(["key", "nowhere"]);
  expect(box.read(join(local, "far"))).toBe("shared");
  box.write(join(local, "key"), "changed");
  expect(box.read("local/key")).toBe("key\n");
});

test("thousands of files, which several processes share, all arrive as they were", () => {
  const box = withFiles({ ".gitignore": "data/\n", ".worktreeinclude": "data\n", "data/large": "x".repeat(200_000) });
  for (let index = 0; index < 2501; index++) box.write(`data/${index % 7}/${index}`, "x".repeat(index));
  box.sh("chmod 666 data/6/* && chmod 400 data/5/* && ln -s ../large data/6/link");
  const { path } = box.spawn();
  const listing = (dir) =>
    box.sh("find data -type f -exec cksum {} + | sort; git ls-files -oz | xargs -0 ls -l | cut -c1-10", dir);
  expect(listing(path)).toBe(listing(box.repo));
});

test.each([
  ["a BOM and CRLF", "\ufeff.env\r\nconfig/key\r\n"],
  ["CR alone", ".env\rconfig/key"],
  ["UTF-16", Buffer.from("\ufeff.env\r\nconfig/key\r\n", "utf16le")],
  ["blanks and ./", "\t.env \t\n\n  ./config/key\u00a0"],
])("a list saved with %s reads like a clean one", (_, list) => {
  const box = withFiles({ ".gitignore": ".env\nkey\n", ".worktreeinclude": list, ".env": "", "config/key": "" });
  expect(ignoredIn(box, box.spawn().path)).toEqual([".env", "config/key"]);
});

test("a copy that the base's rules do not ignore still cannot be committed", () => {
  const box = withFiles({ ".worktreeinclude": "*.key\ndata/\n" });
  for (const path of ["new/a.key", "data/x/1", "data/x/2"]) box.write(path, "secret");
  box.write(".gitignore", "*.key\ndata/\n");
  const { path } = box.spawn();
  expect(ignoredIn(box, path)).toEqual(["data/x/1", "data/x/2", "new/a.key"]);
  box.write(join(path, "new/source.ts"), "");
  expect(box.changesIn(path)).toBe("?? new/source.ts");
  expect(box.read(".git/info/exclude")).not.toContain("data/x");
});

test("nothing is written over the base's files, or through its links", () => {
  const box = withFiles({ ".env": "tracked", "../outside/keep": "" });
  symlinkSync(join(box.root, "outside"), join(box.repo, "data"));
  symlinkSync(join(box.root, "outside/planted"), join(box.repo, "key"));
  box.sh(`git add -A && git commit -qm links && git tag old && git rm -q .env data key && git commit -qm gone
    printf '.env\ndata\nkey\n' | tee .gitignore > .worktreeinclude; mkdir data; echo local | tee .env key data/file`);
  const { path } = box.spawn("task", "--base", "old");
  expect(box.read(join(path, ".env"))).toBe("tracked");
  expect(box.sh("ls ../outside")).toBe("keep");
});

test("other trees under a root in the repository are not copied from", () => {
  const files = { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "" };
  const box = withFiles(files, '[worktree]\nroot = "trees"');
  box.spawn("first");
  box.write("trees/.husks/old/.env", "");
  expect(ignoredIn(box, box.spawn("second").path)).toEqual([".env"]);
});

test("an untouched copy is not saved on release, and an edited one is", () => {
  const box = withFiles({ ".gitignore": "*.env\n", ".worktreeinclude": "*.env\n", "a.env": "a", "b.env": "b" });
  const { path } = box.spawn();
  box.write(join(path, "b.env"), "edited");
  box.data(["worktree", "release", "task"]);
  expect(box.data(["worktree", "status", "task"]).lease.ending.savedFiles).toBe(1);
  box.data(["worktree", "restore", "task"]);
  expect(["a.env", "b.env"].map((name) => box.read(join(path, name)))).toEqual(["a", "edited"]);
});

test.each([
  [".env", [".env", "app/.env", "app/dist/.env"]],
  ["app/\n**/*.json", ["app/.env", "app/dist/.env"]],
  [".env\nnode_modules/.cache/", [".env", "app/.env", "app/dist/.env", "node_modules/.cache/a.json"]],
  [".venv*\n!.env", [".venv/pyvenv.cfg"]],
  ["app/node_modules", ["app/node_modules/b/.env"]],
  ["store/**/.env", ["store/c/.env"]],
])("%j reaches into a cache only by naming it", (list, expected) => {
  const ignored = ".env\nnode_modules\n.venv\nstore\n";
  const box = withFiles({
    ".gitignore": ignored,
    ".worktreeinclude": list,
    "app/package.json": "",
    "app/dist/kept": "",
  });
  box.userConfig('worktree.caches = ["store"]');
  for (const folder of [".", "app", "app/dist", "app/node_modules/b", "node_modules/a", "store/c"])
    box.write(`${folder}/.env`, "");
  for (const file of ["node_modules/.cache/a.json", ".venv/pyvenv.cfg"]) box.write(file, "");
  expect(ignoredIn(box, box.spawn().path)).toEqual(expected);
});

test("env_file changes a variable where it stands, and defines a new one before its use", () => {
  const lines = (port) => [
    `export PORT=${port} # web`,
    "URL=http://x:$PORT/$API_PORT",
    'NOTE="a\nPORT=1"',
    `PORT=${port}`,
  ];
  const box = withFiles(
    { ".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": lines("'3 0'").join("\r\n") },
    '[worktree]\nports = ["PORT", "API_PORT"]\nenv_file = ".env"',
  );
  const { path, ports } = box.spawn();
  expect(box.read(join(path, ".env"))).toStartWith(
    [`API_PORT=${ports.API_PORT}`, ...lines(ports.PORT), "TREEWARD_"].join("\n"),
  );
});

test("a different file that the post-checkout hook wrote first stays, with a warning", () => {
  const box = withFiles({ ".gitignore": "*.env\n", ".worktreeinclude": "*.env\n", "a.env": "real", "b.env": "same" });
  box.write(".git/hooks/post-checkout", "#!/bin/sh\nprintf fake >a.env; printf same >b.env\n");
  box.sh("chmod +x .git/hooks/post-checkout");
  const { path, warnings } = box.spawn();
  expect(box.read(join(path, "a.env"))).toBe("fake");
  expect(warnings).toEqual([expect.stringMatching(/^.worktreeinclude names a.env, but .* post-checkout hook/)]);
});

test("a link to a file that is not included gives env_file its lines, and is otherwise warned of", () => {
  const box = withFiles(
    { ".gitignore": "*.env\n", ".worktreeinclude": "/.env\n/other.env\n", "secrets/dev.env": "KEY=secret\n" },
    '[worktree]\nenv_file = ".env"',
  );
  box.sh("ln -s secrets/dev.env .env; ln -s secrets/dev.env other.env");
  const { path, warnings } = box.spawn();
  expect(box.read(join(path, ".env"))).toStartWith("KEY=secret\nTREEWARD_");
  expect(box.read(".env")).toBe("KEY=secret\n");
  expect(warnings).toEqual([expect.stringMatching(/^.worktreeinclude names other.env, but .* leads nowhere/)]);
});

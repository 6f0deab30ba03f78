import { expect } from "bun:test";
import * as fs from "node:fs";
import { delimiter, join } from "node:path";
import { eventually, sandbox } from "../../support/sandbox";

export const AS_AGENT = { CLAUDECODE: "1", CLAUDE_PID: `${process.pid}` };
/** Mount and pid namespaces take root, and more rights than a container usually has. */
export const canUnshare =
  Bun.which("unshare") !== null && Bun.spawnSync(["unshare", "-mpf", "--mount-proc", "true"]).success;

export const FILES = {
  "README.md": "hello\n",
  "src/app.py": "def main():\n    one()\n    two()\n",
  "src/util.py": "pass\n",
  ".gitignore": ".env\nout/\nnode_modules/\n.venv/\ndist/*\n*.log\n",
};

/** A sandbox with the verbs of the lease lifecycle. `settings` is the user's config, whose commands need no trust. */
export function project({ settings = "", ...options } = {}) {
  const box = sandbox({ files: FILES, ...options });
  const leaseFile = ({ leaseId }) => join(box.state, "worktree-leases", `${leaseId}.json`);
  const verbs = {
    configure: (text) => box.write(join(box.home, ".config/treeward/config.toml"), text),
    /** The whole answer of a `worktree` command, and the data of one that must succeed. */
    attempt: (...args) => box.json(["worktree", ...args]),
    must: (...args) => box.data(["worktree", ...args]),
    spawn: (rid = "task", ...flags) => verbs.must("spawn", "--rid", rid, ...flags).lease,
    spawnExpired: (rid = "task") => verbs.spawn(rid, "--ttl", "1ms"),
    /** An agent's, whose client is this process. A person's tree has not leaked merely by expiring. */
    spawnLeaked: (rid = "task") =>
      box.data(["worktree", "spawn", "--rid", rid, "--ttl", "1ms"], { env: AS_AGENT }).lease,
    /** What `list` says of the live leases. */
    leases: () => verbs.must("list").leases,
    branches: () => box.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n"),
    /** A hook call from a Claude Code client, which is this process unless `pid` says otherwise. */
    hook: (words, payload, pid = process.pid) =>
      box.run(words.split(" "), {
        stdin: { session_id: "s1", cwd: box.repo, ...payload },
        env: { CLAUDE_PID: `${pid}` },
      }),
    create(name, pid) {
      const path = verbs.hook("worktree hook create", { name }, pid).stdout.trim();
      return verbs.must("status", path).lease;
    },
    leaseFile,
    /** Stands in for the passing of time. */
    rewrite(lease, change, file = leaseFile(lease)) {
      box.write(file, { ...JSON.parse(box.read(file)), ...change });
    },
    /** Leaves git only the objects that a ref or a live worktree needs. */
    dropUnreachable: () => box.sh("git reflog expire --expire=now --all && git gc -q --prune=now"),
  };
  if (settings) verbs.configure(settings);
  return Object.assign(box, verbs);
}

export function commit(box, tree, file, content = `${file}\n`) {
  box.write(join(tree, file), content);
  return box.sh("git add -A && git commit -qm change && git rev-parse HEAD", tree);
}

export function daysAgo(days) {
  return new Date(Date.now() - days * 86_400_000).toISOString();
}

/** A process that stands in `cwd` until the end of its `using` scope. */
export function bystander(cwd) {
  const child = Bun.spawn(["sleep", "600"], { cwd });
  const stop = () => {
    child.kill("SIGKILL");
    return child.exited;
  };
  return { pid: child.pid, stop, [Symbol.asyncDispose]: stop };
}

/** The environment in which `script` runs before each git that treeward starts, with git's arguments. */
export function gitShim(box, script) {
  const folder = fs.mkdtempSync(join(box.root, "shim-"));
  const realGit = Bun.which("git", { PATH: box.env.PATH });
  const text = `#!/bin/sh\nPATH='${box.env.PATH}'\n${script}\nexec '${realGit}' "$@"\n`;
  fs.writeFileSync(join(folder, "git"), text, { mode: 0o755 });
  return { PATH: folder + delimiter + box.env.PATH };
}

export const CRASHES = { before: "", after: 'git "$@"; ' };

/** Runs a command that is killed just before, or just after, its `step`th git. Returns whether it got that far. */
export function killAtGit(box, args, step, when) {
  const count = 'n=1; until mkdir "${0%/*}/call-$n" 2>/dev/null; do n=$((n + 1)); done';
  const env = gitShim(box, `${count}\nif [ $n = ${step} ]; then ${CRASHES[when]}kill -9 $PPID; exit 1; fi`);
  return box.run(["worktree", ...args], { env }).exitCode !== 0;
}

/** Every file, link and folder of a tree, with its index and HEAD. Names and contents are read as bytes. */
export function snapshot(box, tree) {
  const files = {};
  const onDisk = (path) => Buffer.concat([Buffer.from(tree), Buffer.from(path, "latin1")]);
  const visit = (folder) => {
    for (const name of fs.readdirSync(onDisk(folder), "buffer")) {
      const path = `${folder}/${name.toString("latin1")}`;
      const entry = fs.lstatSync(onDisk(path));
      if (path === "/.git") continue;
      const content = entry.isFile() ? fs.readFileSync(onDisk(path), "latin1") : "";
      files[path] = entry.isSymbolicLink()
        ? `-> ${fs.readlinkSync(onDisk(path), "buffer").toString("latin1")}`
        : `${entry.mode.toString(8)} ${content}`;
      if (entry.isDirectory()) visit(path);
    }
  };
  visit("");
  const git = box.sh("git --no-optional-locks status --porcelain=v2 --branch -uall; git ls-files -sv", tree);
  return { files, git: git.split("\n") };
}

/** Releases by force, lets git drop all it may, restores, and expects the same tree. */
export function expectRoundTrip(box, { leaseId, path }) {
  const before = snapshot(box, path);
  box.must("release", leaseId, "--force");
  expect(box.exists(path)).toBe(false);
  box.dropUnreachable();
  expect(box.must("restore", leaseId).lease).toMatchObject({ leaseId, path, status: "active" });
  expect(snapshot(box, path)).toEqual(before);
  box.sh("git fsck --no-dangling", path);
}

/** Git, the disk and the records name the same trees, each locked and whole, and there is no stray branch. */
export async function expectAgreement(box) {
  const { leases, unmanaged, awaitingMerge, owed } = box.must("list");
  const paths = leases.map(({ path }) => path).sort();
  const listed = box.git("worktree", "list", "--porcelain");
  const inside = (folder) => (box.exists(folder) ? fs.readdirSync(folder) : []);
  expect({
    states: leases.map(({ status, folder }) => `${status} ${folder}`),
    git: [...listed.matchAll(/^worktree (.*)/gm)]
      .slice(1)
      .map(([, path]) => path)
      .sort(),
    locks: listed.match(/^locked treeward lease /gm)?.length ?? 0,
    gitFolders: inside(join(box.repo, ".git/worktrees")).length,
    disk: inside(box.trees)
      .map((name) => join(box.trees, name))
      .sort(),
    branches: box.branches().sort(),
    others: [...unmanaged, ...owed],
  }).toEqual({
    states: paths.map(() => "active tree"),
    git: paths,
    locks: paths.length,
    gitFolders: paths.length,
    disk: paths,
    branches: ["main", ...[...leases, ...awaitingMerge].map(({ branch }) => branch)].sort(),
    others: [],
  });
  await eventually(() => expect(inside(join(box.state, "trash"))).toEqual([]));
  return leases;
}

/** Commits a submodule at `sub`. */
export function addSubmodule(box) {
  box.sh(`git config --global protocol.file.allow always; git init -q ../sub; git -C ../sub commit -q --allow-empty -m first
    git submodule -q add ../sub sub; git commit -qm "add a submodule"`);
}

// Container isolation on real podman, with an image imported from this machine's own programs.

import { afterAll, beforeAll, expect, test } from "bun:test";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CONTAINER_DISPATCH, NO_TRACES, project, traces } from "../suite/setup/support";
import { eventually } from "../support/sandbox";

const IMAGE = "localhost/treeward-test";
const PROGRAMS = ["sh", "sleep", "git", "cat", "rm", "mv", "mkdir", ...(Bun.which("git-crypt") ? ["git-crypt"] : [])];
// These also work where podman itself runs in a container.
const ARGS = ["--pull=never", "--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"];
const CONFIG = `[container]\nimage = "${IMAGE}"\nargs = ${JSON.stringify(ARGS)}\n`;

// Storage of its own, so that the machine's images and containers are never touched.
const folder = mkdtempSync(join(tmpdir(), "treeward-podman-"));
const podmanEnv = {
  CONTAINERS_CONF: join(folder, "containers.conf"),
  CONTAINERS_STORAGE_CONF: join(folder, "storage.conf"),
};

function must(...argv) {
  const { success, stdout, stderr } = Bun.spawnSync(argv, {
    env: { PATH: process.env.PATH, HOME: folder, ...podmanEnv },
  });
  if (!success) throw new Error(`${argv.join(" ")} failed\n${stdout}${stderr}`);
  return stdout.toString().trim();
}

const hasContainer = ({ leaseId }) => must("podman", "ps", "--all", "--format={{.Names}}").includes(leaseId);

beforeAll(async () => {
  const engine = `runtime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\ntmp_dir = "${folder}/tmp"`;
  await Bun.write(podmanEnv.CONTAINERS_CONF, `[containers]\nlog_driver = "k8s-file"\n[engine]\n${engine}\n`);
  const storage = `driver = "vfs"\ngraphroot = "${folder}/storage"\nrunroot = "${folder}/run"`;
  await Bun.write(podmanEnv.CONTAINERS_STORAGE_CONF, `[storage]\n${storage}\n`);
  const root = join(folder, "root");
  mkdirSync(join(root, "tmp"), { recursive: true });
  for (const name of PROGRAMS) {
    const program = Bun.which(name, { PATH: "/usr/bin:/bin" });
    cpSync(realpathSync(program), join(root, "bin", name));
    for (const library of must("ldd", program).match(/\/\S+/g)) cpSync(realpathSync(library), join(root, library));
  }
  must("tar", "-C", root, "-cf", `${root}.tar`, ".");
  must("podman", "import", "--change=USER=1234", "--change=ENV=PATH=/bin", `${root}.tar`, IMAGE);
});

afterAll(() => {
  must("podman", "rm", "--all", "--force");
  rmSync(folder, { recursive: true });
});

function withPodman(config = "", options = {}) {
  const box = project(config + CONFIG, options);
  Object.assign(box.env, podmanEnv);
  return Object.assign(box, {
    contained: (rid = "task", ...flags) => box.spawn(rid, "--isolation", "container", ...flags),
    inside: (script, ...args) => box.run(["worktree", "exec", "task", "--", "sh", "-ec", script, "sh", ...args]),
  });
}

const COMMIT = "git add -A && git commit -qm inside";

test.each([
  ["a plain path", "app", ""],
  ["an awkward path, with the root inside it", `a:b, "c" l'é`, 'root = "trees"'],
])("a commit from inside lands on the lease's branch, under %s", (_, name, root) => {
  const box = withPodman(`[worktree]\nports = ["PORT"]\n${root}\n`, { name });
  box.data(["hooks", "install", "--git"]);
  box.git("pack-refs", "--all");
  const lease = box.contained();
  const { stdout, stderr } = box.inside(`test ! -e /usr/bin/git; echo "$PWD $PORT" > made; ${COMMIT}; cat made`);
  expect({ stdout, stderr }).toEqual({ stdout: `${lease.path} ${lease.ports.PORT}\n`, stderr: "" });
  expect(box.git("log", "-1", "--format=%s by %an", lease.branch)).toBe("inside by Dev");
  expect(box.git("log", "--format=%s", "main")).toBe("init");
  box.data(["worktree", "release", "task"]);
  expect(hasContainer(lease)).toBe(false);
  expect(box.git("show", `${lease.branch}:made`)).toBe(stdout.trim());
});

test("it cannot write the main checkout, another tree, git's config and hooks, or our state", () => {
  const box = withPodman();
  box.sh(
    "git init -q ../lib && git -C ../lib commit -q --allow-empty -m lib && git submodule -q add ../lib && git commit -qm lib",
  );
  const sibling = box.spawn("sibling");
  const lease = box.contained();
  const own = ["config.worktree", "commondir", "locked", "modules/lib/config", "modules/lib/hooks/pre-commit"];
  const targets = [
    ...["README.md", "new", "treeward.toml", ".git/config", ".git/hooks/pre-commit", ".git/info/exclude", ".git/HEAD"],
    ...[
      ".git/treeward/trust.json",
      `.git/treeward/worktree-leases/${lease.leaseId}.json`,
      ".git/worktrees/sibling/HEAD",
    ],
    ...own.map((name) => `.git/worktrees/task/${name}`),
  ].map((path) => join(box.repo, path));
  targets.push(join(lease.path, ".git"), join(sibling.path, "README.md"));
  const contents = () => targets.map((path) => box.exists(path) && box.read(path));
  const before = contents();
  const script = 'for file; do if (echo x >> "$file") || mv "$file" "$file.moved"; then echo "$file"; fi; done';
  expect(box.inside(script, ...targets, "README.md").stdout).toBe("README.md\n");
  expect(box.inside("git config core.fsmonitor evil").exitCode).not.toBe(0);
  expect(contents()).toEqual(before);
});

test("exec passes stdin and the exit status, also after the container was stopped", () => {
  const box = withPodman();
  const { leaseId } = box.contained();
  must("podman", "stop", `treeward-${leaseId}`);
  const exec = box.run(["worktree", "exec", "task", "--", "sh", "-c", "cat; exit 7"], { stdin: "hello" });
  expect(exec).toMatchObject({ stdout: "hello", exitCode: 7 });
  box.data(["worktree", "teardown", "task"]);
  expect(box.inside("true").stderr).toContain("treeward setup task");
  box.data(["worktree", "setup", "task"]);
  expect(box.inside("true").exitCode).toBe(0);
});

test("dispatch runs its command inside, keeps the commit and the report, and removes the container", () => {
  const box = withPodman();
  const report = "mkdir -p .treeward/_runtime && echo done > .treeward/_runtime/report.md";
  box.data([...CONTAINER_DISPATCH, "--", "sh", "-ec", `test ! -e /usr/bin/git; cat > prompt; ${report}; ${COMMIT}`]);
  const { lease } = box.data(["worktree", "status", "task"]);
  expect(box.git("show", `${lease.branch}:prompt`)).toContain("Fix it");
  expect(box.read(".treeward/_runtime/report.md")).toBe("done\n");
  expect([lease.status, hasContainer(lease)]).toEqual(["released", false]);
});

test("a signal to dispatch reaches the command inside, and its children", async () => {
  const box = withPodman();
  const dispatch = box.start([
    ...CONTAINER_DISPATCH,
    "--",
    "sh",
    "-c",
    "trap 'wait; exit 42' TERM; sleep 600 & mkdir node_modules; wait",
  ]);
  await eventually(() => expect(box.exists(join(box.trees, "task-dev/node_modules"))).toBe(true), 120_000);
  const [lease] = box.leases();
  dispatch.process.kill("SIGTERM");
  expect((await dispatch).exitCode).toBe(42);
  expect(hasContainer(lease)).toBe(false);
});

test("gc and prune remove the container", async () => {
  const box = withPodman();
  const [expired, deleted] = [box.contained("expired", "--ttl", "1s"), box.contained("deleted")];
  expect([expired, deleted].map(hasContainer)).toEqual([true, true]);
  rmSync(deleted.path, { recursive: true });
  box.data(["worktree", "prune"]);
  expect([expired, deleted].map(hasContainer)).toEqual([true, false]);
  await eventually(() => {
    box.data(["worktree", "gc"]);
    expect(hasContainer(expired)).toBe(false);
  });
  expect(traces(box)).toEqual(NO_TRACES);
});

test("an image that is not there leaves nothing behind", () => {
  const box = withPodman();
  const { message } = box.json([
    "worktree",
    "spawn",
    "--rid",
    "task",
    "--isolation",
    "container",
    "--image",
    "localhost/none",
  ]);
  expect(message).toContain("image not known");
  expect(message).toContain("The lease was rolled back.");
  expect(traces(box)).toEqual(NO_TRACES);
});

test.skipIf(!Bun.which("git-crypt"))(
  "git-crypt encrypts a commit from inside, with a key that cannot be changed",
  () => {
    const box = withPodman();
    box.sh("git-crypt init; echo 'secret filter=git-crypt' >.gitattributes; git add -A; git commit -qm crypt");
    const { branch, path } = box.contained();
    expect(box.inside(`echo hush > secret; ${COMMIT}`).exitCode).toBe(0);
    expect(box.git("show", `${branch}:secret`)).toContain("GITCRYPT");
    const key = box.git("-C", path, "rev-parse", "--git-path", "git-crypt/keys/default");
    expect(box.inside('echo > "$1"', key).stderr).toContain("Read-only");
  },
);

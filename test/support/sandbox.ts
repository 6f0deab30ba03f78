import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

export const PROJECT_DIR = join(import.meta.dir, "../..");
const IS_WINDOWS = process.platform === "win32";
export const BINARY =
  process.env.TREEWARD_TEST_BINARY ?? join(PROJECT_DIR, "dist", IS_WINDOWS ? "treeward.exe" : "treeward");

const GIT_CONFIG = `[user]
name = Dev
email = dev@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
`;

/** Every folder made so far; preload.ts deletes them when their tests have ended. */
export const scratchFolders = [];

/** A scratch HOME and a one-commit repository, with an environment that holds nothing of the machine's but PATH. */
export function sandbox({ name = "app", files = { "README.md": "hello\n" }, config = "" } = {}) {
  const root = fs.realpathSync.native(fs.mkdtempSync(join(tmpdir(), "treeward-")));
  scratchFolders.push(root);
  const home = join(root, "home");
  const repo = join(root, name);
  const env = { PATH: dirname(BINARY) + delimiter + process.env.PATH, HOME: home, LANG: "C.UTF-8" };
  if (IS_WINDOWS) Object.assign(env, { SystemRoot: process.env.SystemRoot, TEMP: tmpdir(), USERPROFILE: home });

  const spawnOptions = (options) => ({
    cwd: options.cwd ?? repo,
    env: { ...env, ...options.env },
    stdin: options.stdin === undefined ? "ignore" : Buffer.from(asText(options.stdin)),
    stdout: "pipe",
    stderr: "pipe",
  });
  const exec = (argv, options = {}) => {
    const { stdout, stderr, exitCode } = Bun.spawnSync(argv, spawnOptions(options));
    return result(stdout.toString(), stderr.toString(), exitCode);
  };
  const mustRun = (argv, options) => {
    const { stdout, stderr, exitCode } = exec(argv, options);
    if (exitCode !== 0) throw new Error(`${argv.join(" ")} exited ${exitCode}\n${stdout}${stderr}`);
    return stdout.trim();
  };

  const box = {
    root,
    home,
    repo,
    env,
    /** The default worktree root and the state folder. */
    trees: `${repo}.worktrees`,
    state: join(repo, ".git/treeward"),

    /** Any program. Options: cwd, env, stdin (text, or an object to send as JSON). */
    exec,
    /** The compiled binary. */
    run: (args, options = {}) => exec([BINARY, ...args], options),
    /** The same without waiting; the promise has the child's `process`. */
    start(args, options = {}) {
      const child = Bun.spawn([BINARY, ...args], spawnOptions(options));
      const ended = Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
      return Object.assign(
        ended.then((parts) => result(...parts)),
        { process: child },
      );
    },
    /** The `data` of a command that must succeed. */
    data: (args, options = {}) => JSON.parse(mustRun([BINARY, "--json", ...args], options)).data,
    /** The whole `--json` answer, success or not. */
    json: (args, options = {}) => box.run(["--json", ...args], options).json,

    git: (...args) => mustRun(["git", ...args]),
    sh: (script, cwd = repo) => mustRun(["bash", "-ec", script], { cwd }),
    /** Paths are relative to the repository. */
    write(path, content) {
      fs.mkdirSync(dirname(resolve(repo, path)), { recursive: true });
      fs.writeFileSync(resolve(repo, path), content instanceof Uint8Array ? content : asText(content));
    },
    read: (path) => fs.readFileSync(resolve(repo, path), "utf8"),
    exists: (path) => fs.lstatSync(resolve(repo, path), { throwIfNoEntry: false }) !== undefined,
  };

  box.write(join(home, ".gitconfig"), GIT_CONFIG);
  fs.mkdirSync(repo);
  for (const [path, content] of Object.entries(files)) box.write(path, content);
  if (config) box.write("treeward.toml", config);
  for (const command of ["init -q", "add -A", "commit -qm init --allow-empty"]) box.git(...command.split(" "));
  return box;
}

function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function result(stdout, stderr, exitCode) {
  return {
    stdout,
    stderr,
    exitCode,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** Waits for something a detached process does. */
export async function eventually(check, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; ; await Bun.sleep(25)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Where the store has a file with this content. */
export function inStore(box, content) {
  return join(box.state, "history/files", new Bun.CryptoHasher("sha256").update(content).digest("hex"));
}

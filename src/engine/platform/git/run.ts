// The only module that starts git.

import { handlingStopSignals } from "../children";
import { isMissing, TreewardError } from "../errors";
import { encodeLossless } from "../file-names";
import { hasContent } from "../peek";
import { lendingTerminal } from "../progress";
import { type RunOptions, type RunResult, runWithin } from "../run-program";
import { quote } from "../text";
import { trace } from "../trace";

/** Set for every git we start, so that our own git hook lets it through. */
export const OWN_GIT_MARK = "TREEWARD_OWN_GIT";

/** A partial clone fetches what it lacks from within any command. Git knows the first switch only since 2.39.4. */
const OFFLINE = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
const LAZY_FETCH_MS = 10_000;
/** How git exits at a closed pipe where SIGPIPE does not end it. */
const READER_LEFT = 141;

interface GitOptions {
  input?: string;
  env?: Record<string, string>;
  /**
   * For commands that run other people's programs (ssh, filters, hooks). Git then has no terminal to prompt on,
   * everything it started is stopped at the deadline, and a child that outlives it is not waited for.
   * Git may use the network only under a deadline.
   */
  timeoutMs?: number;
  /** Fail where a partial clone lacks an object, instead of trying again with a short time to fetch it. */
  neverFetches?: boolean;
  /** For deleting a ref: a git killed with our process group would leave `packed-refs.lock` stuck for everyone. */
  outlivesUs?: boolean;
  /** Run at a low priority, so that more urgent work beside it gets the processor first. */
  yields?: boolean;
}

export type GitResult = RunResult;

/** The environment without the variables that would point git at the repository of whoever called us. */
export function envWithoutRepository(): Record<string, string | undefined> {
  const { GIT_DIR, GIT_WORK_TREE, GIT_INDEX_FILE, GIT_COMMON_DIR, GIT_PREFIX, GIT_OBJECT_DIRECTORY, ...rest } =
    process.env;
  return rest;
}

/**
 * An agent's shell may blank these two for every command. Git would then try to start an ssh with no name, or would know
 * no password, so the blanks are given a key that means nothing. One that only clears the way for another value stays.
 */
function withoutBlankedLogins(): Record<string, string> {
  const { env } = process;
  const entries = Object.keys(env).flatMap((variable) => {
    const index = /^GIT_CONFIG_KEY_(\d+)$/.exec(variable)?.[1];
    return index ? { variable, key: env[variable]?.toLowerCase(), value: env[`GIT_CONFIG_VALUE_${index}`] } : [];
  });
  const blanked = ["core.sshcommand", "credential.helper"].flatMap((wanted) => {
    const given = entries.filter(({ key }) => key === wanted);
    return wanted === "credential.helper" && given.some(({ value }) => value)
      ? []
      : given.filter(({ value }) => !value);
  });
  return Object.fromEntries(blanked.map(({ variable }) => [variable, "treeward.blanked"]));
}

const openedGitFolders = new Set<string>();

/**
 * Lets git start in this folder under `safe.bareRepository=explicit`, a setting against folders that only pose as a
 * repository. `--git-dir` would do that too, but would also skip git's check of who owns the folder.
 */
export function allowGitIn(commonDir: string): void {
  openedGitFolders.add(commonDir);
}

function gitCommand(cwd: string, args: string[]): string[] {
  return [gitProgram(), ...(openedGitFolders.has(cwd) ? ["-c", "safe.bareRepository=all"] : []), ...args];
}

/** Git's output; a failure throws, in git's own words. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(cwd, args, options);
  if (result.ok) return result.stdout;
  throw gitFailure(cwd, args, result);
}

export function gitFailure(cwd: string, args: string[], result: GitResult): TreewardError {
  const subcommand = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  const said = result.stderr.trim() || `exit status ${result.exitCode}`;
  const message = `git ${subcommand} failed: ${said}`;
  // The message may be in another language, so the disk is asked too.
  const isFull = /No space left on device|Disk quota exceeded/.test(said) || hasNoRoom(cwd);
  return isFull
    ? new TreewardError("DISK_FULL", `The disk is full. ${message}`)
    : new TreewardError("GIT_FAILED", message);
}

/** A checkout says only that it was "unable to write". */
function hasNoRoom(folder: string): boolean {
  try {
    const { blocks, bavail } = require("node:fs").statfsSync(folder);
    return blocks > 0 && bavail === 0;
  } catch {
    return false;
  }
}

export async function gitLines(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\n").filter(Boolean);
}

/** For commands given `-z`. */
export async function gitRecords(cwd: string, args: string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).split("\0").filter(Boolean);
}

/** The one-line answer to a question, or undefined if git has none. */
export async function askGit(cwd: string, args: string[]): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(cwd, args);
  return ok ? stdout.replace(/\n$/, "") : undefined;
}

/** Once a remote has let one deadline pass, no other command of this process waits for it. */
let hasStalled = false;

export async function tryGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const result = await runTraced(cwd, args, options);
  if (options.timeoutMs !== undefined || options.neverFetches || hasStalled || !(await mayLackObjects(cwd, result)))
    return result;
  const deadline = Date.now() + LAZY_FETCH_MS;
  const online = await runTraced(cwd, args, { ...options, timeoutMs: LAZY_FETCH_MS });
  hasStalled ||= Date.now() >= deadline;
  return online;
}

const partialClones = new Map<string, Promise<GitResult>>();

/** Whether git died in a partial clone, which may have yet to fetch something. Its words depend on the language. */
export async function mayLackObjects(cwd: string, { exitCode }: GitResult): Promise<boolean> {
  if (exitCode <= 1) return false;
  const question = ["config", "--get-regexp", "^(remote\\..*\\.promisor|extensions\\.partialclone)$"];
  return (await partialClones.getOrInsertComputed(cwd, () => runTraced(cwd, question, {}))).ok;
}

/**
 * For a git that runs the person's hooks, as it would at their terminal: with the network, and for as long as it takes.
 * All that it prints is in `stderr`. That goes through a file, since a hook may leave a child that holds a pipe open.
 */
export async function gitAsPerson(
  cwd: string,
  args: string[],
  { input, env }: Pick<GitOptions, "input" | "env"> = {},
): Promise<GitResult> {
  const [{ withScratchFolder }, { open }] = await Promise.all([
    import("../scratch-folder"),
    import("node:fs/promises"),
  ]);
  return withScratchFolder("git", async (folder) => {
    const [startedAt, file] = [performance.now(), `${folder}/output`];
    await using output = await open(file, "a");
    // A hook, ssh or gpg may ask the person something there.
    using _ = lendingTerminal();
    const child = starting(cwd, () =>
      Bun.spawn(gitCommand(cwd, args), {
        cwd,
        env: { ...envWithoutRepository(), [OWN_GIT_MARK]: "1", ...withoutBlankedLogins(), ...env },
        stdio: [input === undefined ? "ignore" : encodeLossless(input), output.fd, output.fd],
        windowsHide: true,
      }),
    );
    const exitCode = await child.exited;
    trace?.(describeRun(cwd, args, exitCode, startedAt));
    return { ok: exitCode === 0, exitCode, stdout: "", stderr: await Bun.file(file).text() };
  });
}

async function runTraced(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  const startedAt = performance.now();
  const result = await runGit(cwd, args, options);
  trace?.(describeRun(cwd, args, result.exitCode, startedAt));
  return result;
}

function describeRun(cwd: string, args: string[], exitCode: number, startedAt: number): string {
  const took = (performance.now() - startedAt).toFixed(1);
  return `git ${args.map(quote).join(" ")} (in ${cwd}; exit ${exitCode}; ${took} ms)`;
}

function runGit(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  return runWithin(gitCommand(cwd, args), { ...options, cwd, env: envFor(options) }).catch((error) => {
    throw explainStart(cwd, error);
  });
}

function envFor({ timeoutMs, env }: GitOptions): RunOptions["env"] {
  const network = timeoutMs === undefined ? OFFLINE : withoutBlankedLogins();
  return { ...envWithoutRepository(), [OWN_GIT_MARK]: "1", GIT_TERMINAL_PROMPT: "0", ...network, ...env };
}

/** For a git that has our own terminal or pipe, and may start its pager there. A reader that leaves early is no error. */
export async function showGit(cwd: string, args: string[], env: Record<string, string>): Promise<void> {
  const startedAt = performance.now();
  const child = starting(cwd, () =>
    Bun.spawn(gitCommand(cwd, args), { cwd, env: envFor({ env }), stdio: ["inherit", "inherit", "inherit"] }),
  );
  // A pager outlives Ctrl-C, and so must we, or the shell would take the terminal from under it.
  const exitCode = await handlingStopSignals(
    (signal) => child.kill(signal),
    () => child.exited,
  );
  trace?.(describeRun(cwd, args, exitCode, startedAt));
  const wasLeft = child.signalCode === "SIGPIPE" || child.signalCode === "SIGINT" || exitCode === READER_LEFT;
  if (exitCode !== 0 && !wasLeft) throw gitFailure(cwd, args, { ok: false, exitCode, stdout: "", stderr: "" });
}

/** For the gate's command reader, which is synchronous. */
export function readGitAlias(name: string, cwd: string): string | undefined {
  // A newer git also takes `alias.NAME.command`.
  const key = `^alias\\.${name.replaceAll(".", "\\.")}(\\.command)?$`;
  const last = askGitSync(cwd, ["config", "--null", "--get-regexp", key])?.split("\0").findLast(Boolean);
  return last?.includes("\n") ? last.slice(last.indexOf("\n") + 1) : undefined;
}

/** Whether any key that matches has a last value other than false. In `key`, a star stands for any subsection. */
export function readGitSwitch(key: string, cwd: string): boolean {
  const pattern = `^${key.replaceAll(".", "\\.").replace("*", ".*")}$`;
  const found = askGitSync(cwd, ["config", "--null", "--type=bool-or-str", "--get-regexp", pattern])?.split("\0") ?? [];
  const settings = new Map(found.filter(Boolean).map((setting) => setting.split("\n") as [string, string]));
  return settings.values().some((value) => value !== "false");
}

export function askGitSync(cwd: string, args: string[]): string | undefined {
  try {
    const startedAt = performance.now();
    const { exitCode, stdout } = Bun.spawnSync(gitCommand(cwd, args), {
      cwd,
      env: envWithoutRepository(),
      timeout: 5000,
      windowsHide: true,
    });
    trace?.(describeRun(cwd, args, exitCode, startedAt));
    return exitCode === 0 ? stdout.toString().replace(/\n$/, "") : undefined;
  } catch {
    return undefined;
  }
}

/** For a git whose output goes to a log while it runs. The caller sets its deadline. */
export function startGit(
  args: string[],
  options: Bun.SpawnOptions.SpawnOptions<"ignore", number, number> & { cwd: string },
) {
  trace?.(`git ${args.map(quote).join(" ")} (in ${options.cwd}; logged)`);
  const env = { ...options.env, ...withoutBlankedLogins() };
  return starting(options.cwd, () => Bun.spawn(gitCommand(options.cwd, args), { ...options, env, windowsHide: true }));
}

let found: string | undefined;
/** Looked up once, since a command may start hundreds. */
function gitProgram(): string {
  found ??= Bun.which("git") ?? "git";
  return found;
}

function starting<Child>(cwd: string, start: () => Child): Child {
  try {
    return start();
  } catch (error) {
    throw explainStart(cwd, error);
  }
}

/** The system reports a missing git and a missing folder in the same way. */
function explainStart(cwd: string, error: unknown): unknown {
  if (!isMissing(error)) return error;
  if (Bun.which("git") && !hasContent(cwd)) return new TreewardError("GIT_FAILED", `${cwd} no longer exists.`);
  return new TreewardError("GIT_MISSING", "git was not found on PATH. Install git 2.39 or newer.");
}

import { basename, dirname, join, resolve } from "node:path";
import { TreewardError } from "../errors";
import { bestEffort } from "../failures";
import { canonical, entryAt, listFolder, readText, writeAtomically } from "../files";
import type { Reader } from "../next-action";
import { isInPassingSandbox } from "../process";
import { sharedBits } from "../sharing";
import { type Location, locate } from "./locate";
import { allowGitIn, askGit } from "./run";
import { isTracked } from "./tracked";

/** One repository, the same from each of its worktrees. All paths are real paths. */
export interface Repository extends Reader {
  commonDir: string;
  stateDir: string;
  /** Undefined in a bare layout. */
  mainCheckout: string | undefined;
  /** Where `treeward.toml` and reports live: the main checkout or, in a bare layout, the folder that stands for it. */
  home: string;
  /** Where to run git for questions about the whole repository. */
  mainDir: string;
  /** The checkout the caller stands in, or else the git folder: what "HEAD" refers to. */
  callerDir: string;
}

export async function findRepository(start: string): Promise<Repository | undefined> {
  const location = await locate(canonical(start));
  return location && repositoryAt(location);
}

export async function repositoryAt(location: Location): Promise<Repository> {
  // A tracked folder can pose as a bare repository, whose configuration would make git run a program.
  const mayPose = !location.checkout && basename(location.gitDir) !== ".git";
  const poses = mayPose && (await isTracked(join(location.gitDir, "HEAD")).catch(() => undefined));
  const around = poses && (await locate(dirname(location.gitDir)));
  if (around) return repositoryAt(around);

  const commonDir = canonical(location.commonDir);
  if (poses === false) allowGitIn(commonDir);
  // This opens the umask of a shared repository, which must happen before anything is written.
  sharedBits(location);
  const mainCheckout = await findMainCheckout(location, commonDir);
  // Bare layouts keep the repository either as `app.git`, or hidden in the project's folder as `app/.bare`.
  const home = mainCheckout ?? (basename(commonDir).startsWith(".") ? dirname(commonDir) : commonDir);
  const callerDir = location.checkout ?? commonDir;
  const mainDir = mainCheckout ?? commonDir;
  return { commonDir, stateDir: join(commonDir, "treeward"), mainCheckout, home, mainDir, callerDir };
}

export async function openRepository(start: string): Promise<Repository> {
  const exists = entryAt(start) !== undefined;
  const repository = exists ? await findRepository(start) : undefined;
  if (repository) return repository;
  const problem = exists ? "is not in a git repository" : "does not exist";
  throw new TreewardError(
    "NOT_A_REPOSITORY",
    `${resolve(start)} ${problem}. Run this in a repository, or pass --project DIR.`,
  );
}

export function fileThatMarksBare(commonDir: string): string | undefined {
  const files = ["config.worktree", "config"].map((name) => join(commonDir, name));
  return files.find((file) => /^\s*bare\s*=\s*(true|yes|on|1)\s*$/im.test(readText(file) ?? ""));
}

async function findMainCheckout(location: Location, commonDir: string): Promise<string | undefined> {
  if (fileThatMarksBare(commonDir)) return undefined;
  if (basename(commonDir) === ".git") return dirname(commonDir);

  // A submodule or a separate git folder. Git keeps no way back from the latter, so we note it when we see it.
  const note = join(commonDir, "treeward", "main-checkout");
  if (location.checkout && location.gitDir === location.commonDir) {
    const { checkout } = location;
    // A read-only repository can still be listed.
    await bestEffort(location, `writing ${note}`, () => readText(note) === checkout || writeAtomically(note, checkout));
    return checkout;
  }
  const configured = await askGit(commonDir, ["config", "--get", "core.worktree"]);
  return configured ? canonical(resolve(commonDir, configured)) : readText(note);
}

type Job =
  "sweep" | "empty-trash" | "await-start" | "await-exit" | "checkpoint" | "expire-history" | "refill-spares" | "sync";

/** Starts treeward again for a job that nobody should wait for. If that fails, `prune` does the job later. */
export function startInBackground(repository: Repository, job: Job, ...args: string[]): void {
  const options = {
    cwd: repository.mainDir,
    stdin: "ignore",
    stdout: "ignore",
    stderr: "ignore",
    detached: true,
    windowsHide: true,
  } as const;
  const command = [process.execPath, "background", job, ...args];
  // Such a sandbox ends the job along with us, and the disk would never get its space back.
  const mustWait = job === "empty-trash" && isInPassingSandbox();
  void bestEffort(repository, `starting ${job}`, () =>
    mustWait ? Bun.spawnSync(command, options) : Bun.spawn(command, options).unref(),
  );
}

export interface Registration {
  /** Git's folder for the worktree, under `<git-common-dir>/worktrees/`. */
  gitDir: string;
  path: string;
  /** The reason it is locked, which may be empty. */
  lock: string | undefined;
}

export function gitDirsOf({ commonDir }: Pick<Repository, "commonDir">): string[] {
  const folder = join(commonDir, "worktrees");
  return listFolder(folder).map((name) => join(folder, name));
}

/** Git's linked worktrees, read from its files: this costs no process, and works while git itself is confused. */
export function registrations(repository: Pick<Repository, "commonDir">): Registration[] {
  return gitDirsOf(repository).flatMap((gitDir) => registrationAt(gitDir) ?? []);
}

/** The main checkout and the linked ones. Where nothing tells the main one's folder, git's folder stands for it. */
export function allCheckouts(repository: Repository): Pick<Registration, "path" | "gitDir">[] {
  const { mainCheckout, mainDir, commonDir } = repository;
  const isBare = !mainCheckout && fileThatMarksBare(commonDir);
  return [...(isBare ? [] : [{ path: mainDir, gitDir: commonDir }]), ...registrations(repository)];
}

export function registrationAt(gitDir: string): Registration | undefined {
  const dotGit = readText(join(gitDir, "gitdir"))?.replace(/\r?\n$/, "");
  if (!dotGit) return undefined;
  return { gitDir, path: canonical(dirname(resolve(gitDir, dotGit))), lock: readText(join(gitDir, "locked"))?.trim() };
}

/** Git writes this file once, when it adds the tree. */
export function whenAdded(gitDir: string): number {
  return entryAt(join(gitDir, "commondir"))?.mtimeMs ?? Date.now();
}

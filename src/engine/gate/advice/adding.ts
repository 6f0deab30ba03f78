// From a raw add to the `spawn` that gives the same commit and branch. Names are read as `git worktree add` reads them.
// The line's earlier commands have yet to run, so names are handed on to `spawn`, and today's refs only choose the flags.

import { bestEffort } from "../../platform/failures";
import type { Location } from "../../platform/git/locate";
import {
  branchChecker,
  branchIn,
  HEADS,
  listBranches,
  onRemotes,
  REMOTES,
  type Ref,
  resolveCommit,
  TAGS,
  tipOf,
} from "../../platform/git/refs";
import { allCheckouts, type Repository, repositoryAt } from "../../platform/git/repository";
import { askGit } from "../../platform/git/run";
import { flatten } from "../../platform/naming";
import { type CommandLine, gitIn, gitInBare, program, spell, treeward } from "../../platform/next-action";
import type { AddRequest, Dialect } from "../../shell/operations";
import type { Advice } from "./attempt";
import { mayMeetRefs } from "./ref-files";

interface Surroundings {
  /** The folder that the add was aimed at, unless the caller stands there. */
  project: string | undefined;
  /** The repository that the add was aimed at, if it is bare. */
  bare?: string;
  /** The gate cannot read where the add was aimed. */
  isAimUnread?: boolean;
  /** The line prunes first, and may have deleted any tree's folder for that. */
  isPruned?: boolean;
  /** The trees that will be gone by then. */
  leaving: string[];
  dialect: Dialect;
}

const LOOKS_LIKE_A_REVISION = /^([A-Z_]*HEAD|@|[\da-f]{7,})$|[~^:]|@\{|^(refs|heads|tags|remotes)\//;
const MAY_NAME_A_BRANCH = /@\{(-\d+|u|upstream|push)\}$/i;
const PLAIN_BRANCH = /^(?!HEAD$)\w[\w-]*(\/\w[\w-]*)*$/;

/** Without a `location`, the repository has yet to be made, and the words alone decide. */
export async function insteadOfAdding(request: AddRequest, location: Location | undefined, around: Surroundings) {
  const lookedUp =
    location &&
    (await bestEffort(location, "looking up the names in a denied add", async () => {
      const repository = await repositoryAt(location);
      const names = [request.newBranch, request.start, request.folder].flatMap((name) => name || []);
      const tags = names.map((name) => TAGS + name);
      // The usual add names only a new folder, and then no ref bears on the advice.
      const refs = mayMeetRefs(repository, names) ? await listBranches(repository, tags) : [];
      return new AddAdvice(request, around, refs, repository).give();
    }));
  return lookedUp ?? new AddAdvice(request, around, []).give();
}

class AddAdvice {
  private readonly notes: string[] = [];
  private wouldFail = false;

  constructor(
    private readonly request: AddRequest,
    private readonly around: Surroundings,
    private readonly refs: Ref[],
    private readonly repository?: Repository,
  ) {}

  async give(): Promise<Advice> {
    if (this.request.noCheckout) this.notes.push("A lease has no equal of --no-checkout: its files are checked out.");
    const commands = await this.commands();
    return { commands, notes: this.notes, wouldFail: this.wouldFail };
  }

  private async commands(): Promise<CommandLine[]> {
    const { newBranch, folder, detach, orphan, resets } = this.request;
    const start = this.request.start === "-" ? "@{-1}" : this.request.start;
    if (orphan) return this.orphaned(newBranch ?? folder);
    if (newBranch && resets && !detach && (!this.repository || this.hasBranch(newBranch)))
      return this.onResetBranch(newBranch, start === null ? "HEAD" : start);
    if (start === undefined) {
      this.notes.push("The gate cannot read the start point, so this starts at your HEAD; --base takes another.");
    }
    if (detach) return this.detached(start ?? "HEAD");
    if (newBranch !== null) return this.onNewBranch(newBranch, start ?? "HEAD");
    if (start === undefined) return this.onNewBranch(undefined, "HEAD");
    if (start !== null) return this.at(start);
    if (folder === undefined) return this.onNewBranch(undefined, "HEAD");
    if (this.hasBranch(folder)) return this.onOldBranch(folder);
    return this.onNewBranch(folder, (await this.guessedRemote(folder)) ?? "HEAD");
  }

  /** `git worktree add PATH START` */
  private async at(start: string): Promise<CommandLine[]> {
    if (this.hasBranch(start)) return this.onOldBranch(start);
    const isRevision = LOOKS_LIKE_A_REVISION.test(start) || this.isOfRemote(start) || this.has(TAGS + start);
    if (isRevision && !MAY_NAME_A_BRANCH.test(start)) return this.detached(start);
    const remotes = onRemotes(this.refs, start);
    if (remotes.length > 1 && !(await this.ask("config", "checkout.defaultRemote"))) {
      const chosen = `${remotes.find(({ remote }) => remote === "origin")?.remote ?? remotes[0]?.remote}/${start}`;
      this.refuse(`Several remotes have a branch ${start}`, `this takes ${chosen}`);
      return this.onNewBranch(start, chosen);
    }
    if (remotes.length === 0) await this.noteIfUnknown(start);
    // With --branch, a mistyped name would become a new branch.
    return [this.spawn("--checkout", start)];
  }

  /** `-B` of a branch that exists. It is moved only if the gate has had to guess nothing. */
  private onResetBranch(branch: string, start: string | undefined): CommandLine[] {
    const { track, guessed } = this.request;
    if (start === branch) return this.onOldBranch(branch);
    if (this.isTaken(branch)) return [this.spawn("--detach", "--base", start ?? this.unambiguous(branch))];
    const tracking = track === undefined ? [] : [track ? "--track" : "--no-track"];
    const reset = this.gitBranch("--force", ...tracking, branch, start ?? "START");
    const spawn = this.spawn("--branch", branch);
    if (start === undefined || guessed || this.around.isAimUnread) {
      this.notes.push(
        `The gate cannot be sure whether or where -B would move ${branch}, so this takes it as it stands. ` +
          `To move it, first run \`${spell(reset, this.around.dialect)}\` with the start point that you mean.`,
      );
      return [spawn];
    }
    const tip = tipOf(this.refs, branch);
    const from = tip ? `, which is now at ${tip.slice(0, 10)}` : "";
    this.notes.push(`A lease never resets a branch, so git first moves ${branch}${from}, as -B would.`);
    return [reset, spawn];
  }

  private async onNewBranch(branch: string | undefined, start: string): Promise<CommandLine[]> {
    const { track } = this.request;
    if (branch !== undefined && this.hasBranch(branch)) {
      if (!this.mayHaveDeletedUnread()) {
        this.refuse(`The branch ${branch} exists already`, "this takes it as it stands");
        return this.onOldBranch(branch);
      }
      this.notes.push(`The branch ${branch} exists now, and this is refused if it still does by then.`);
      return [this.spawn("--branch", branch, "--base", await this.baseFor(start))];
    }

    const base = await this.baseFor(start);
    const problem = branch === undefined ? "The gate cannot read the branch" : await this.problemWith(branch);
    if (branch === undefined || problem) {
      this.notes.push(`${problem}, so the lease gets a branch of its own; --branch takes a name.`);
      return [this.spawn("--base", base)];
    }
    const spawn = this.spawn("--branch", branch, "--base", base);
    const spawnTracks = this.isOfRemote(start) && start.slice(start.indexOf("/") + 1) === branch;
    if (track === undefined || track === spawnTracks) return [spawn];
    return [spawn, this.gitBranch(...(track ? ["--set-upstream-to", start] : ["--unset-upstream"]), branch)];
  }

  private onOldBranch(branch: string): CommandLine[] {
    return [
      this.isTaken(branch)
        ? this.spawn("--detach", "--base", this.unambiguous(branch))
        : this.spawn("--branch", branch),
    ];
  }

  private async detached(start: string): Promise<CommandLine[]> {
    return [this.spawn("--detach", "--base", await this.baseFor(start))];
  }

  private orphaned(branch: string | undefined): Promise<CommandLine[]> {
    const next = spell(program("git", "switch", "--orphan", ...(branch ? [branch] : [])), this.around.dialect);
    this.notes.push(
      `A lease has no equal of --orphan, so afterwards run \`${next}\` in its tree${branch ? "" : ", with the branch's name"}.`,
    );
    return this.detached("HEAD");
  }

  /** What `--base` must be given to mean what `start` means to git. */
  private async baseFor(start: string): Promise<string> {
    if (start === "HEAD" || start === "@") return "head";
    // Git takes a tag before a branch of the same name.
    if (this.has(TAGS + start))
      return tipOf(this.refs, start) || this.unambiguous(start) !== start ? TAGS + start : start;
    if (this.hasBranch(start)) return this.unambiguous(start);
    if (this.has(REMOTES + start)) {
      this.notes.push(`${start} is fetched first.`);
      return start;
    }
    await this.noteIfUnknown(start);
    return start;
  }

  /** These two words mean something else to `--base`. */
  private unambiguous(branch: string): string {
    return branch === "head" || branch === "fresh" ? HEADS + branch : branch;
  }

  /** Why `spawn` would refuse to make the branch. */
  private async problemWith(branch: string): Promise<string | undefined> {
    if (this.has(TAGS + branch) || this.isOfRemote(branch) || /^(refs|heads|tags|remotes)\//.test(branch)) {
      return `A branch ${branch} would hide a tag or another ref`;
    }
    const staying = this.refs.filter(({ name }) => this.madeByLine(name.slice(HEADS.length)) !== false);
    if (!branchChecker(staying, [])(branch)) return `The name ${branch} clashes with another branch`;
    const isValid =
      PLAIN_BRANCH.test(branch) ||
      !this.repository ||
      (await this.ask("check-ref-format", "--branch", branch)) === branch;
    return isValid ? undefined : `"${branch}" is not a valid branch name`;
  }

  /** Whether another tree has the branch, which is then noted. */
  private isTaken(branch: string): boolean {
    if (!this.repository) return false;
    const { mainCheckout } = this.repository;
    const { isPruned, leaving } = this.around;
    const trees = allCheckouts(this.repository);
    const tree = trees.find(({ path, gitDir }) => !leaving.includes(path) && branchIn(gitDir) === branch);
    if (!tree) return false;
    if (this.comesAfter("switch", "checkout") || (isPruned && tree.path !== mainCheckout)) {
      this.notes.push(
        `The branch ${branch} is checked out in ${tree.path} now, and this is refused if it still is by then.`,
      );
      return false;
    }
    this.notes.push(
      `The branch ${branch} is checked out in ${tree.path}, and a lease never shares one, so this tree is detached.`,
    );
    this.wouldFail = true;
    return true;
  }

  private async guessedRemote(branch: string): Promise<string | undefined> {
    const [only, other] = onRemotes(this.refs, branch);
    const mayCome = !only && this.comesAfter("fetch", "pull", "remote", "clone");
    if (other || !(only || mayCome)) return undefined;
    const guesses = this.request.guessRemote ?? (await this.ask("config", "--bool", "worktree.guessRemote")) === "true";
    if (guesses && mayCome)
      this.notes.push(`No remote is known to have ${branch} yet. If one has by then, leave out --base to start there.`);
    return guesses && only ? `${only.remote}/${branch}` : undefined;
  }

  /** Whether the branch exists when the add runs. */
  private hasBranch(branch: string): boolean {
    const [isThere, willBe] = [Boolean(tipOf(this.refs, branch)), this.madeByLine(branch)];
    if (willBe !== undefined && willBe !== isThere)
      this.notes.push(`This counts on the line having ${willBe ? "made" : "deleted"} the branch ${branch}.`);
    return willBe ?? isThere;
  }

  /** False if the line deletes it, and undefined if it does neither. */
  private madeByLine(branch: string): boolean | undefined {
    const last = this.request.after?.findLast(({ made, deleted }) => made.includes(branch) || deleted.includes(branch));
    return last?.made.includes(branch);
  }

  /** As in `git branch --merged | xargs git branch -d`, or `git branch -m other`. */
  private mayHaveDeletedUnread(): boolean {
    return this.request.after?.some(({ deletesUnread }) => deletesUnread) ?? false;
  }

  private comesAfter(...subcommands: string[]): boolean {
    return this.request.after?.some(({ subcommand }) => subcommands.includes(subcommand)) ?? false;
  }

  private async noteIfUnknown(name: string): Promise<void> {
    if (this.repository && (await resolveCommit(this.repository.callerDir, name))) return;
    this.notes.push(`Git knows no ${name} here yet, and this is refused if there is none by then.`);
    this.wouldFail = true;
  }

  private refuse(problem: string, way: string): void {
    this.notes.push(`${problem}, so git would refuse too; ${way}.`);
    this.wouldFail = true;
  }

  private has(ref: string): boolean {
    return this.refs.some(({ name }) => name === ref);
  }

  private isOfRemote(name: string): boolean {
    const prefix = `${REMOTES}${name.split("/")[0]}/`;
    return name.startsWith("origin/") || this.refs.some((ref) => ref.name.startsWith(prefix));
  }

  private async ask(...args: string[]): Promise<string | undefined> {
    return this.repository && askGit(this.repository.callerDir, args);
  }

  private spawn(...flags: string[]): CommandLine {
    const { folder, newBranch, start } = this.request;
    const rid = flatten(folder ?? newBranch ?? start ?? "");
    const { project } = this.around;
    return treeward("spawn", "--rid", rid, ...flags, ...(project ? ["--project", project] : []));
  }

  private gitBranch(...args: string[]): CommandLine {
    const { bare, project } = this.around;
    const words = ["branch", "--quiet", ...args];
    return bare ? gitInBare(bare, ...words) : gitIn(project, ...words);
  }
}

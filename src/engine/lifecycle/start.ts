// Which commit a new tree starts from, and so which branch its work is meant for. Names resolve as in `git switch`.

import type { Project } from "../config/project";
import { targetOf } from "../lineage/target";
import { explain, TreewardError } from "../platform/errors";
import { Fetcher } from "../platform/git/fetch";
import { isContained } from "../platform/git/history";
import { gitDirOf } from "../platform/git/locate";
import type { Ref, RemoteBranch } from "../platform/git/refs";
import {
  branchIn,
  branchOf,
  commitsOfBranch,
  HEADS,
  headIn,
  listBranches,
  localTrunk,
  onRemotes,
  REMOTES,
  remoteTrunks,
  resolveCommit,
  TAGS,
  tipOf,
} from "../platform/git/refs";
import { askGit, git, gitLines } from "../platform/git/run";
import { program } from "../platform/next-action";
import { quote, someOf } from "../platform/text";
import type { Base, Lease } from "../state/lease";
import { isEnded } from "../state/lease";
import type { Origin } from "../state/origin";
import { treeStateOf } from "../tree/tree-state";
import { branchTipOf } from "./branches";

/** How a tree is checked out, in no client's terms. */
export interface CheckoutOptions {
  /** "fresh", "head" or a ref. */
  base?: string;
  /** A lease whose tip to start from. */
  from?: Lease;
  /** A pull request to fetch and start from. */
  pullRequest?: string;
  /** The branch that is asked for must exist, here or on a remote. */
  existingBranch?: boolean;
  /** Make no branch. */
  detach?: boolean;
  /** Copy the uncommitted changes of `from`, or else of the caller's checkout. */
  withChanges?: boolean;
  /** It has all files, whatever the caller's checkout has. */
  isWhole?: boolean;
  sparsePaths?: string[];
  /** Folders to link to the main checkout's instead of making them anew. */
  symlinks?: string[];
}

export interface Start extends Base {
  /** The remote branch that it is the tip of. A new local branch of that name tracks it. */
  upstream?: { remote: string; branch: string };
}

type Found = Omit<Start, "baseWarning">;

/** Nothing in it means anything special in a refspec. */
const PLAIN_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_./+@=,-]*$/u;

/** A fetch that fails leaves a warning, and the freshest commit we already have. */
export function chooseStart(project: Project, refs: Ref[], options: CheckoutOptions, branch?: string): Promise<Start> {
  const fetcher = new Fetcher(project, project.config.fetchTimeoutMs);
  return new StartChooser(project, refs, fetcher).choose(options, branch);
}

/** The start as of the last fetch, if the options ask for nothing but a new branch on a remote's trunk. */
export async function lastKnownStart(
  project: Project,
  refs: Ref[],
  { base, from, pullRequest, withChanges, detach }: CheckoutOptions,
  branch?: string,
): Promise<Start | undefined> {
  const isFresh = (base ?? project.config.base ?? "fresh") === "fresh";
  if (!isFresh || from || pullRequest || withChanges || detach || branch !== undefined) return undefined;
  const trunk = await remoteTrunk(project, refs);
  if (!trunk) return undefined;
  const { known, local = known.branch } = trunk;
  const baseRef = `${known.remote}/${known.branch}`;
  return { baseRef, baseCommit: known.commit, target: local, opened: null, baseWarning: null };
}

/** What `chooseStart` would do, without the network: the remotes whose branches it would fetch, and the commit as of now. */
export async function foreseeStart(project: Project, refs: Ref[], options: CheckoutOptions, branch?: string) {
  const remotes: string[] = [];
  const unasked = async () => ({ failure: "it was not asked", isAbsent: true });
  const noted = (remote: string) => {
    remotes.push(remote);
    return unasked();
  };
  const chooser = new StartChooser(project, refs, { trunk: unasked, branch: noted, ref: noted });
  const start = await chooser.choose(options, branch).catch((error) => {
    if (explain(error).code !== "BASE_NOT_FOUND") throw error;
  });
  return { remotes, commit: start?.baseCommit, baseRef: start?.baseRef };
}

/** In a fork, the local trunk tracks another remote than the one it was cloned from. `local` then names it. */
export async function remoteTrunk(
  { mainDir }: Project,
  refs: Ref[],
): Promise<{ known: RemoteBranch; local?: string } | undefined> {
  const [first, ...others] = remoteTrunks(refs);
  if (!first || others.length === 0) return first && { known: first };
  const format = "--format=%(upstream) %(upstream:remotename) %(upstream:remoteref)";
  const [name, remote = "", ref] = (await git(mainDir, ["for-each-ref", format, HEADS + first.branch]))
    .trim()
    .split(" ");
  const tracked = refs.find((other) => other.name === name && other.name.startsWith(REMOTES));
  if (!tracked || remote === first.remote) return { known: first };
  return { known: { ...tracked, remote, branch: branchOf(ref) ?? first.branch }, local: first.branch };
}

/** What `git worktree add PATH NAME` takes a name for: a local branch, a commit to detach at, or a remote's branch. */
export async function readCheckoutName(
  project: Project,
  given: string,
): Promise<CheckoutOptions & { branch?: string }> {
  const [refs, remotes, branch] = await Promise.all([
    listBranches(project, [TAGS + given]),
    gitLines(project.mainDir, ["remote"]),
    // This turns `@{-1}` into a branch's name.
    askGit(project.callerDir, ["check-ref-format", "--branch", given]),
  ]);
  if (branch && tipOf(refs, branch)) return { branch };
  // To `base`, the words head and fresh would mean something else.
  if (refs.some(({ name }) => name === TAGS + given)) return { base: `tags/${given}`, detach: true };
  const isOfRemote = remotes.some((remote) => given.startsWith(`${remote}/`));
  if (!branch || isOfRemote || (await resolveCommit(project.callerDir, given))) return { base: given, detach: true };
  return { branch, existingBranch: true };
}

class StartChooser {
  private readonly warnings: string[] = [];

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly fetcher: Pick<Fetcher, "trunk" | "branch" | "ref">,
  ) {}

  async choose(options: CheckoutOptions, branch?: string): Promise<Start> {
    const start = await this.find(options, branch);
    const [namesake] = branch === undefined || tipOf(this.refs, branch) ? [] : onRemotes(this.refs, branch);
    if (namesake && start.upstream?.branch !== branch) {
      this.warnings.push(
        `The new branch ${branch} starts from ${start.baseRef} and not from ${namesake.remote}/${branch}, to which a push would ` +
          "add its commits. To work on that one, give --branch with no other start.",
      );
    }
    return { ...start, baseWarning: this.warnings.join(" ") || null };
  }

  private async find(options: CheckoutOptions, branch?: string): Promise<Found> {
    const { base, from, pullRequest, withChanges, existingBranch } = options;
    if (from) return this.ofLease(from);
    if (pullRequest) return this.ofPullRequest(pullRequest);
    const existing = branch !== undefined && base === undefined ? await this.ofBranch(branch) : undefined;
    if (!existing && existingBranch && branch) return this.at(HEADS + branch, branch, null, "branch");
    return existing ?? this.named(base ?? (withChanges ? "head" : (this.project.config.base ?? "fresh")));
  }

  private async named(wanted: string): Promise<Found> {
    if (wanted === "fresh") return this.fresh();
    if (wanted === "head" || wanted === "HEAD") return this.callersHead();
    if (tipOf(this.refs, wanted)) return this.at(HEADS + wanted, wanted, wanted);

    // In `origin/main~2` too, it is the branch that has to be fetched.
    const [, name = "", steps = ""] = /^([^~^]*)(.*)$/s.exec(wanted) ?? [];
    const full = await askGit(this.project.callerDir, [
      "rev-parse",
      "--quiet",
      "--verify",
      "--symbolic-full-name",
      "--end-of-options",
      name,
    ]);
    if (full?.startsWith(HEADS)) return this.at(wanted, wanted, branchOf(full) ?? null);
    const upstream =
      full === undefined || full.startsWith(REMOTES)
        ? await this.onRemote(full?.slice(REMOTES.length) ?? name)
        : undefined;
    if (!upstream) return this.at(wanted, wanted, null);
    const ref = `${upstream.remote}/${upstream.branch}`;
    return {
      ...(await this.at(REMOTES + ref + steps, ref + steps, upstream.branch)),
      upstream: steps ? undefined : upstream,
    };
  }

  /** Undefined if neither this repository nor a remote has such a branch. */
  private async ofBranch(branch: string): Promise<Found | undefined> {
    if (tipOf(this.refs, branch)) return this.at(HEADS + branch, branch, null, "branch");
    const upstream = await this.guessRemote(branch);
    if (!upstream) return undefined;
    const ref = `${upstream.remote}/${branch}`;
    return { ...(await this.at(REMOTES + ref, ref, null, "branch")), upstream };
  }

  private async ofLease(source: Lease): Promise<Found> {
    const { gitDir } = isEnded(source) ? { gitDir: undefined } : await treeStateOf(this.project, source);
    const { tip, branch } = gitDir ? await headIn(gitDir) : (source.ending ?? { tip: null, branch: null });
    const name = tip === null ? source.branch : branch;
    const branchTip = branchTipOf(this.project, this.refs, source, name);
    const target = branchTip ? name : targetOf(this.project, this.refs, source);
    const baseRef = (branchTip && name) || `lease ${source.leaseId}`;
    const start = await this.at(branchTip ?? tip ?? source.baseCommit, baseRef, target);
    return { ...start, opened: null, builtOn: [source.leaseId, ...(source.builtOn ?? [])] };
  }

  /** GitHub and GitLab each have a place of their own for it. In a fork, it is with the trunk's upstream. */
  private async ofPullRequest(number: string): Promise<Found> {
    const remote = (await remoteTrunk(this.project, this.refs))?.known.remote ?? (await this.remotes())[0] ?? "origin";
    const name = `${remote}/pull/${number}`;
    let fetched = await this.fetcher.ref(remote, `refs/pull/${number}/head`, REMOTES + name);
    if (fetched.isAbsent)
      fetched = await this.fetcher.ref(remote, `refs/merge-requests/${number}/head`, REMOTES + name);
    if (!fetched.failure) return this.at(REMOTES + name, name, null, "request");
    const why = fetched.isAbsent ? `${remote} has none of that number` : fetched.failure;
    throw new TreewardError(
      "BASE_NOT_FOUND",
      `Pull request #${number} could not be fetched (${why}). Nothing was made.`,
    );
  }

  private async fresh(): Promise<Found> {
    const trunk = await remoteTrunk(this.project, this.refs);
    if (!trunk) return (await this.renamedTrunk()) ?? this.callersHead();
    const { known, local } = trunk;
    const { failure, branch: current = known.branch } = await this.fetcher.trunk(
      known.remote,
      known,
      local !== undefined,
    );
    const branch = failure ? known.branch : current;
    const ref = `${known.remote}/${branch}`;
    if (failure) this.warnOfFetch(ref, failure);
    if (branch !== known.branch) {
      const advice = `To tell git too, run: git remote set-head ${quote(known.remote)} --auto`;
      this.warnings.push(
        `The default branch of ${known.remote} is ${branch} and not ${known.branch}, so this tree starts there. ${advice}`,
      );
    }
    return this.at(REMOTES + ref, ref, local ?? branch);
  }

  /** A remote whose branches we have, but none that looks like a trunk, may have renamed it. */
  private async renamedTrunk(): Promise<Found | undefined> {
    const names = this.refs.flatMap(({ name }) => (name.startsWith(REMOTES) ? (name.split("/")[2] ?? []) : []));
    const remote = names.includes("origin") ? "origin" : names[0];
    if (!remote) return undefined;
    const { failure, isAbsent, branch } = await this.fetcher.trunk(remote);
    if (!failure && branch) return this.at(`${REMOTES}${remote}/${branch}`, `${remote}/${branch}`, branch);
    if (!isAbsent)
      this.warnings.push(`Could not ask ${remote} for its default branch (${failure}); this tree starts from HEAD.`);
    return undefined;
  }

  private async callersHead(): Promise<Found> {
    const { callerDir, commonDir } = this.project;
    const branch = branchIn((await gitDirOf(callerDir)) ?? commonDir);
    const baseCommit = tipOf(this.refs, branch ?? null);
    return branch && baseCommit
      ? { baseRef: "HEAD", baseCommit, target: branch, opened: null }
      : this.at("HEAD", "HEAD", branch ?? null);
  }

  /** Fetches `origin/topic`, or a plain `topic` that only a remote has. */
  private async onRemote(name: string): Promise<Start["upstream"]> {
    const remote = (await this.remotes()).findLast((other) => name.startsWith(`${other}/`));
    if (!remote) return this.guessRemote(name);
    const branch = name.slice(remote.length + 1);
    return (await this.refresh(remote, branch)) ? { remote, branch } : undefined;
  }

  /** Unlike git, this also asks the trunk's remote, which may have gained the branch since the last fetch. */
  private async guessRemote(branch: string): Promise<Start["upstream"]> {
    const known = onRemotes(this.refs, branch).map(({ remote }) => remote);
    const preferred = known.length > 1 && (await askGit(this.project.mainDir, ["config", "checkout.defaultRemote"]));
    if (known.length > 1 && !known.includes(preferred || "")) {
      const problem = `Several remotes have a branch ${branch}: ${someOf(known)}. Name one, as in --base ${known[0]}/${branch}`;
      throw new TreewardError("BASE_NOT_FOUND", `${problem}. Nothing was made.`);
    }
    const remote = preferred || (known[0] ?? remoteTrunks(this.refs)[0]?.remote);
    return remote && (await this.refresh(remote, branch)) ? { remote, branch } : undefined;
  }

  /** Returns whether we have the branch afterwards. */
  private async refresh(remote: string, branch: string): Promise<boolean> {
    const isKnown = this.refs.some(({ name }) => name === `${REMOTES}${remote}/${branch}`);
    if (!PLAIN_NAME.test(branch) || branch.includes("..")) return isKnown;
    const { failure, isAbsent } = await this.fetcher.branch(remote, branch);
    if (failure && isKnown) this.warnOfFetch(`${remote}/${branch}`, failure);
    else if (failure && !isAbsent)
      this.warnings.push(`Could not ask ${remote} whether it has a branch ${branch} (${failure}).`);
    return isKnown || !failure;
  }

  private warnOfFetch(ref: string, failure: string): void {
    this.warnings.push(`Could not fetch ${ref} (${failure}); this tree starts from the last known one.`);
  }

  private remotes(): Promise<string[]> {
    return gitLines(this.project.mainDir, ["remote"]);
  }

  /** A null `target` stands for the trunk. If that lacks the commit, the lease is opened on a `kind`. */
  private async at(
    revision: string,
    baseRef: string,
    target: string | null,
    kind: Origin["opened"] = "commit",
  ): Promise<Found> {
    const baseCommit = await resolveCommit(this.project.callerDir, revision);
    if (baseCommit && target) return { baseRef, baseCommit, target, opened: null };
    if (baseCommit) {
      const trunk = localTrunk(this.project, this.refs);
      const isOnTrunk = await isContained(this.project.mainDir, baseCommit, commitsOfBranch(this.refs, trunk));
      return { baseRef, baseCommit, target: trunk, opened: isOnTrunk ? null : kind };
    }
    const [problem, next] =
      baseRef === "HEAD"
        ? [
            "HEAD has no commit yet, so there is nothing to start from; commit, or pass --base",
            program("git", "commit", "--allow-empty", "-m", "init"),
          ]
        : [`The base "${baseRef}" is not a commit in this repository`, program("git", "branch", "--all")];
    throw new TreewardError("BASE_NOT_FOUND", [`${problem}.`, ...this.warnings, "Nothing was made."].join(" "), [next]);
  }
}

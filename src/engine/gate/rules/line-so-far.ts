// Where a line's earlier commands put a stranger's commits. They have not run yet, so the repository cannot tell.

import type { Project } from "../../config/project";
import type { Strangers } from "../../lifecycle/strangers";
import { canonical, entryAt } from "../../platform/files";
import { gitDirOf, locate } from "../../platform/git/locate";
import { branchIn, onRemotes, resolveCommit } from "../../platform/git/refs";
import { gitLines } from "../../platform/git/run";
import type { RefChange } from "../../shell/operations";

export class LineSoFar {
  /** The remotes other than the trunk's whose branches it fetches. */
  readonly remotes = new Set<string>();
  /** It handles a stranger's commit at all, so a name that means nothing yet may come to mean one. */
  hasStranger = false;
  /** It fetches one under a name that cannot be read, which may be any that is not taken yet. */
  hasUnreadName = false;
  private readonly names = new Set<string>();
  /** Those whose HEAD it puts on such a commit. Undefined stands for one that cannot be told. */
  private readonly checkouts = new Set<string | undefined>();

  private constructor(
    private readonly project: Project,
    private readonly strangers: Strangers,
  ) {}

  static async of(project: Project, strangers: Strangers, changes: readonly RefChange[]): Promise<LineSoFar> {
    const line = new LineSoFar(project, strangers);
    for (const change of changes) await line.follow(change);
    return line;
  }

  /** Whether it makes `revision`, as it is read in `dir`, lead to a stranger's commit. */
  async redirects(revision: string, dir: string): Promise<boolean> {
    const name = revision.replace(/^(refs\/)?(heads|remotes)\/|[~^].*/g, "");
    if (name === "HEAD" || name === "@")
      return this.checkouts.has(undefined) || this.checkouts.has((await locate(dir))?.checkout);
    return this.names.has(name) || this.remotes.values().some((remote) => name.startsWith(`${remote}/`));
  }

  private async follow({ dir, fetch, sources, made, moves }: RefChange): Promise<void> {
    const location = dir !== undefined && entryAt(dir) ? await locate(canonical(dir)) : undefined;
    if (location && location.commonDir !== this.project.commonDir) return;
    const checkout = location?.checkout;
    let isTheirs = fetch !== undefined && (await this.fetchesStranger(fetch));
    for (const source of sources) isTheirs ||= await this.isTheirs(source, checkout ?? this.project.callerDir);
    if (!isTheirs) return;

    this.hasStranger = true;
    this.hasUnreadName ||= made.length === 0 && Boolean(fetch?.refspecs.includes(undefined));
    if (moves) this.checkouts.add(checkout);
    const gitDir = moves === "branch" && checkout && (await gitDirOf(checkout));
    for (const name of [...made, gitDir && branchIn(gitDir), fetch && "FETCH_HEAD"]) if (name) this.names.add(name);
  }

  private async fetchesStranger(fetch: NonNullable<RefChange["fetch"]>): Promise<boolean> {
    const { remote, refspecs, isFromAll, isOfRequest } = fetch;
    const { strangers } = this;
    const named = isFromAll ? await gitLines(this.project.mainDir, ["remote"]) : [remote ?? strangers.trunksRemote];
    const others = named.filter((name) => strangers.isFromOutside(name, []));
    for (const other of others) this.remotes.add(other);
    const read = refspecs.filter((refspec) => refspec !== undefined);
    if (isOfRequest || named.some((name) => strangers.isFromOutside(name, read))) return true;
    return ((remote === undefined && !isFromAll) || read.length < refspecs.length) && strangers.areAround();
  }

  private async isTheirs(revision: string | undefined, dir: string): Promise<boolean> {
    const { strangers } = this;
    if (revision === undefined) return this.hasStranger || strangers.areAround();
    if (await this.redirects(revision, dir)) return true;
    const commit = await resolveCommit(dir, revision);
    // Git takes a name that only a remote has for that remote's branch.
    const commits = commit ? [commit] : onRemotes(strangers.refs, revision).map((branch) => branch.commit);
    return commits.length > 0 ? strangers.areBehind(commits) : this.hasStranger;
  }
}

// Whose commit it was that came into a lease's tree: by the name in the reflog's entry, or else by who has had it.

import type { Project } from "../config/project";
import { graphOf } from "../platform/git/history";
import type { Ref, ReflogEntry } from "../platform/git/refs";
import { HEADS, localTrunk, REMOTES, realBranch, reflogOf, tipOf, upstreamOf } from "../platform/git/refs";
import { mapLimited } from "../platform/parallel";
import { endedLately, endedNamed } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { keptBranches } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { liveLeases } from "../state/store";
import { allArrivals } from "./landings";
import type { Taker } from "./target";
import { targetOf } from "./target";

const MOVES = [
  /^(reset|checkout|branch): /,
  /^(rebase|pull)[^:]* \((start|reset)\): /,
  /^(merge|pull).*: Fast-forward/,
];
/** Each finds the revisions that a command was given. */
const NAMING = [/^merge ([^:]+): /, /^pull ([^:]*?)(?: \(start\))?: /, /^reset: moving to (\S+)$/, /: checkout (\S+)$/];
/** What these find may be a source, or just a new branch's name or a word of a commit message. */
const HINTING = [/^checkout: moving .* to (\S+)$/, /^branch: Reset to (\S+)$/, /^commit \(merge\): [^']*'([^']+)'/];
const NO_NAME = /^(-.*|[0-9a-f]{7,64}|(FETCH_|ORIG_)?HEAD|@|.*@\{.*)$/;

const MOST_ENDED = 100;

/** Whether HEAD went to a commit that was there already. Any other entry has made its commit. */
export function isMove({ message }: ReflogEntry): boolean {
  return MOVES.some((pattern) => pattern.test(message));
}

/** The live leases and the kept branches. */
export function branchOwners(project: Project): (Lease | KeptBranch)[] {
  return [...liveLeases(project).where(({ ownsBranch }) => ownsBranch), ...keptBranches(project).all()];
}

export class Sources {
  private readonly mainLines: string[];
  private readonly reflogs = new Map<string, Promise<ReflogEntry[]>>();

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly lease: Taker,
  ) {
    this.mainLines = [...new Set([targetOf(project, refs, lease), localTrunk(project, refs)])].filter(
      (branch) => branch !== null,
    );
  }

  /** Undefined for a commit from anywhere else, such as a colleague's branch, which the lease then brings as git would. */
  async of(commit: string, { message, at }: ReflogEntry): Promise<string | undefined> {
    const given = namesIn(message, NAMING);
    const named = [...given, ...namesIn(message, HINTING)].map((name) => this.named(name)).find(Boolean);
    if (named || given.length > 0) return named;
    return (await this.mainLineWith(commit, at)) ?? this.leaseWith(commit);
  }

  private named(name: string): string | undefined {
    const { project, refs } = this;
    const mainLine = this.mainLines.find(
      (branch) => branch === realBranch(refs, name) || upstreamOf(refs, branch)?.name === REMOTES + name,
    );
    if (mainLine) return mainLine;
    const owners = [...branchOwners(project), ...endedNamed(project, name).filter(({ ownsBranch }) => ownsBranch)];
    return owners.some((other) => other.branch === name && this.isOther(other)) ? name : undefined;
  }

  /** The target or the trunk, if it had the commit by that time, and not from this lease's own landing. */
  private async mainLineWith(commit: string, time: number): Promise<string | undefined> {
    const { project, refs, lease } = this;
    if (allArrivals(project).some(({ leaseId, tip }) => leaseId === lease.leaseId && tip === commit)) return undefined;
    for (const branch of this.mainLines) {
      const names = [HEADS + branch, upstreamOf(refs, branch)?.name];
      const tips = await mapLimited(
        refs.filter(({ name }) => names.includes(name)),
        async (ref) => {
          const log = await this.reflogOf(ref.name);
          return log.length > 0 ? log.filter(({ at }) => at <= time).map((entry) => entry.commit) : [ref.commit];
        },
      );
      if (!(await graphOf(project.mainDir, [commit], tips.flat())).has(commit)) return branch;
    }
    return undefined;
  }

  /** The branch of the lease that made the commit. An ended lease's reflog has gone, so its last tip has to do. */
  private async leaseWith(commit: string): Promise<string | undefined> {
    const { project, refs, lease } = this;
    const current = await mapLimited(branchOwners(project), async (other) => {
      const log = await this.reflogOf(HEADS + other.branch);
      const tookItToo = log.findLast((entry) => entry.commit === commit && isMove(entry));
      const tips = [tipOf(refs, other.branch), ...log.map((entry) => entry.commit)];
      return { other, tips: tookItToo ? [] : tips.filter((tip) => tip !== undefined) };
    });
    const ended = endedLately(project, MOST_ENDED)
      .filter(({ ownsBranch }) => ownsBranch)
      .map((other) => ({ other, tips: other.ending.branchTip ? [other.ending.branchTip] : [] }));
    const suspects = [...current, ...ended].filter(({ other }) => this.isOther(other));
    const allTips = suspects.flatMap(({ tips }) => tips);
    const graph = await graphOf(project.mainDir, allTips, [lease.baseCommit]);
    const maker = suspects.find(({ other, tips }) => {
      const line = new Set(tips);
      for (const id of line) if (id !== other.baseCommit) line.add(graph.get(id)?.[0] ?? id);
      return commit !== other.baseCommit && line.has(commit);
    });
    return maker?.other.branch ?? undefined;
  }

  /** The work of a lease that was built on this one is meant for it, and is its own once it has merged that. */
  private isOther({ leaseId, builtOn }: Pick<Lease, "leaseId" | "builtOn">): boolean {
    return leaseId !== this.lease.leaseId && !builtOn?.includes(this.lease.leaseId);
  }

  private reflogOf(ref: string): Promise<ReflogEntry[]> {
    return this.reflogs.getOrInsertComputed(ref, () => reflogOf(this.project.commonDir, ref));
  }
}

function namesIn(message: string, patterns: RegExp[]): string[] {
  return patterns
    .flatMap((pattern) => pattern.exec(message)?.[1]?.split(" ") ?? [])
    .map((word) => word.replace(/^(refs\/)?(heads|remotes)\/|[~^].*/g, ""))
    .filter((name) => name && !NO_NAME.test(name));
}

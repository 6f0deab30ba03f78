// What a lease has taken in from its target, the trunk or other leases. Git writes each merge, rebase and reset into the
// reflog of the tree's HEAD, in words that no language changes. A release records the answer, since that reflog goes.

import { join } from "node:path";
import type { Project } from "../config/project";
import { entryAt, readText } from "../platform/files";
import { graphOf, reachedFrom } from "../platform/git/history";
import type { Ref, ReflogEntry } from "../platform/git/refs";
import { reflogOf } from "../platform/git/refs";
import type { Intake } from "../state/origin";
import { isMove, Sources } from "./intake-sources";
import type { Rebase } from "./replays";
import { copiesIn, rebasesIn } from "./replays";
import type { Taker } from "./target";
import { targetOf, wasGivenItsBase } from "./target";

const MAY_TAKE_IN = /\t(merge|pull|rebase|checkout|branch|commit \(merge\)|reset: moving to (?!HEAD$))/m;

/** Those on record, and those that its tree's reflog adds. */
export async function intakesOf(project: Project, refs: Ref[], lease: Taker): Promise<Intake[]> {
  const { gitDir, tookIn = [] } = lease;
  // Most trees have only committed, and telling that takes no process.
  if (!gitDir || !(entryAt(join(gitDir, "reftable")) || MAY_TAKE_IN.test(readText(join(gitDir, "logs", "HEAD")) ?? "")))
    return tookIn;
  return intakesAfter(project, refs, lease, []);
}

/**
 * As `intakesOf`, with `moves` added to the reflog. A sync makes those elsewhere, so the tree's reflog will lack them.
 */
export async function intakesAfter(
  project: Project,
  refs: Ref[],
  lease: Taker,
  moves: ReflogEntry[],
): Promise<Intake[]> {
  const { gitDir, baseCommit, tookIn = [] } = lease;
  const entries = [...(gitDir ? await reflogOf(gitDir, "HEAD") : []).reverse(), ...moves];
  const commits = [...tookIn, ...entries].map(({ commit }) => commit);
  const graph = await graphOf(project.mainDir, commits, [baseCommit]);
  return new Retracing(project, refs, lease, graph).through(entries);
}

/** Goes through a tree's past, and sorts each commit that appears into the lease's own and those that it took in. */
class Retracing {
  private readonly intakes: Intake[] = [];
  private readonly own = new Set<string>();
  /** Each with the intake that first brought it. */
  private readonly taken = new Map<string, Intake>();
  private readonly sources: Sources;

  /** `graph` has the commits after the lease's base. */
  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly lease: Taker,
    private readonly graph: Map<string, string[]>,
  ) {
    this.sources = new Sources(project, refs, lease);
    for (const intake of lease.tookIn ?? []) this.note(intake);
  }

  /** `entries` are the oldest first. */
  async through(entries: ReflogEntry[]): Promise<Intake[]> {
    const rebases = rebasesIn(entries);
    for (const [place, entry] of entries.entries()) {
      const { commit, message } = entry;
      // What a landing, a sync or an undo has put here is the lease's own, and so is what a restored tree begins with.
      const isGiven = place === 0 || message.startsWith("treeward:");
      const arrived = isGiven ? [] : isMove(entry) ? [commit] : (this.graph.get(commit)?.slice(1) ?? []);
      for (const head of arrived) await this.noteArrival(head, entry);
      const rebase = rebases.get(entry);
      if (rebase) await this.noteCopies(rebase);
      // A commit that was only looked at, as in a bisection, may yet be merged from a source that we know.
      if (!isGiven && message.startsWith("checkout: ")) continue;
      for (const id of reachedFrom(this.graph, [commit], this.own)) if (!this.taken.has(id)) this.own.add(id);
    }
    return this.intakes;
  }

  private async noteArrival(commit: string, entry: ReflogEntry): Promise<void> {
    const { graph, own } = this;
    if (!graph.has(commit) || own.has(commit) || this.intakes.some((known) => known.commit === commit)) return;
    const from = await this.sources.of(commit, entry);
    if (!from) return;
    const parents = [...reachedFrom(graph, [commit], own)].flatMap((id) => graph.get(id) ?? []);
    this.note({ commit, from, over: [...own.intersection(new Set(parents))] });
  }

  /** A rebase replays what the lease only took in too, and skips an own commit of which the new base has a copy. */
  private async noteCopies(rebase: Rebase): Promise<void> {
    const { project, refs, lease, graph, own, taken } = this;
    const beneath = reachedFrom(graph, [rebase.onto]);
    const keepsBase = [rebase.onto, ...[...beneath].flatMap((id) => graph.get(id) ?? [])].includes(lease.baseCommit);
    const toReplay = reachedFrom(graph, [rebase.before], beneath);
    // Most rebases replay all the lease's own commits and nothing else, and telling that takes no process.
    if (keepsBase && toReplay.isDisjointFrom(taken) && toReplay.size === rebase.picks.length) return;

    const { made, found } = await copiesIn(project.mainDir, rebase, lease.baseCommit);
    const sourceOfBase = (await wasGivenItsBase(project, refs, lease)) ? targetOf(project, refs, lease) : null;
    for (const { commit, original } of made) {
      const intake = taken.get(original);
      const from = graph.has(original) ? intake?.from : sourceOfBase;
      if (from && !taken.has(commit)) this.note({ commit, from, over: [], copyOf: intake?.copyOf ?? original });
    }
    for (const { commit, original } of found) {
      const from = taken.get(commit)?.from;
      if (from && own.has(original)) this.note({ commit, from, over: [], copyOf: original, isOwn: true });
    }
  }

  private note(intake: Intake): void {
    const { graph, taken } = this;
    const { commit, over, copyOf } = intake;
    this.intakes.push(intake);
    if (intake.isOwn) {
      taken.delete(commit);
      return;
    }
    for (const id of copyOf ? [commit] : reachedFrom(graph, [commit], reachedFrom(graph, over)))
      taken.getOrInsert(id, intake);
  }
}

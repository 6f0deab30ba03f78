// Decides which leases land on one target, and as which commits. All that fit are combined and checked together. If
// that fails, a bisection finds the first at fault; those before it stand, and those after it go round again.
// So the commit that a plan ends on is always one that has passed, or the one that it started from.

import type { Project } from "../config/project";
import { type Borrowed, borrowedTips, Lineage, mergeBasesOf } from "../lineage/borrowed";
import type { Arrival, Submission } from "../lineage/landings";
import { targetCommitsOf, targetOf } from "../lineage/target";
import type { Ref } from "../platform/git/refs";
import { commitsOfBranch, nameOfLine } from "../platform/git/refs";
import { askGit } from "../platform/git/run";
import { mapLimited } from "../platform/parallel";
import { someOf } from "../platform/text";
import { titleOf } from "../state/lease";
import type { Checker, Fault } from "./check";
import type { Recipe } from "./combine";
import { Combiner } from "./combine";
import type { Aim, Failure } from "./setback";
import {
  asSetback,
  Conflict,
  conflictWith,
  entangledWith,
  failedCheck,
  failingAlready,
  heldBackBy,
  onItsOwnTarget,
} from "./setback";
import { branchesBroughtBy, leasesStackedOn, type Queued } from "./stacks";
import { requireClearWay } from "./target-checkout";
import type { Workbench } from "./workbench";

interface Plan {
  arrivals: Arrival[];
  failures: Failure[];
}

export class Planner {
  private readonly combiner: Combiner;
  private readonly lineage: Lineage;

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly recipe: Recipe,
    private readonly bench: Workbench,
    private readonly checker: Checker,
    private readonly landingId: string,
  ) {
    this.combiner = new Combiner(project, recipe, bench);
    this.lineage = new Lineage(project, refs);
  }

  /** `failures` are the leases that have already been ruled out. */
  async plan(from: string, queue: Queued[], failures: Failure[]): Promise<Plan> {
    const { project, recipe, checker } = this;
    let decided: Plan = { arrivals: [], failures };
    let rest = queue.filter(({ submission }) => !failures.some(({ lease }) => isSame(lease, submission)));
    for (let round = 1; ; round++) {
      const all = await this.extend(decided, from, rest).finally(() => this.bench.close());
      const culprit = await this.firstAtFault(from, all.arrivals, decided.arrivals.length);
      if (!culprit) return all;
      const { arrival, fault } = culprit;
      rest = rest.slice(rest.findIndex(({ submission }) => isSame(submission, arrival)) + 1);
      // The first two leases have each failed alone, so check the target. If it is at fault, every lease would cost a
      // bisection.
      const isSuspect = round === 2 && arrival.before === from;
      const ownFault = isSuspect && (await checker.faultIn(arrival.base, `${recipe.target} alone`));
      if (ownFault) {
        const error = failingAlready(recipe.target, ownFault);
        return { arrivals: [], failures: queue.map(({ submission }) => ({ lease: submission, error })) };
      }
      // One that comes later may have conflicted only with the culprit.
      const standing = all.failures.filter(({ lease }) => !rest.some(({ submission }) => submission === lease));
      const arrivals = all.arrivals.slice(0, all.arrivals.indexOf(arrival));
      const aim = await this.aimOf(arrival, from, arrivals);
      decided = {
        arrivals,
        failures: [...standing, { lease: arrival, error: failedCheck(project, arrival, aim, fault) }],
      };
    }
  }

  /** Adds each that combines without a conflict, and that the target's checkout can follow. */
  private async extend(plan: Plan, from: string, queue: Queued[]): Promise<Plan> {
    const [arrivals, failures] = [[...plan.arrivals], [...plan.failures]];
    for (const { submission, parent } of queue) {
      const failedParent = parent && failures.find(({ lease }) => isSame(lease, parent));
      try {
        if (failedParent) failures.push(heldBackBy(failedParent, submission));
        else arrivals.push(await this.arrivalOf(submission, from, arrivals));
      } catch (cause) {
        const error =
          cause instanceof Conflict
            ? conflictWith(
                this.project,
                submission,
                await this.aimOf(submission, from, arrivals),
                this.describe(arrivals),
                cause.paths,
              )
            : asSetback(cause);
        failures.push({ lease: submission, error });
      }
    }
    return { arrivals, failures };
  }

  private async arrivalOf(submission: Submission, from: string, earlier: Arrival[]): Promise<Arrival> {
    const { project, landingId } = this;
    const { target } = this.recipe;
    // It would count as landed, and its branch, the only one with the work, would be deleted.
    if (submission.branch === target) throw onItsOwnTarget(submission, targetOf(project, this.refs, submission));
    const before = earlier.at(-1)?.commit ?? from;
    const borrowed = await this.borrowedBy(submission, from, earlier);
    if (borrowed.entangled?.length) throw entangledWith(project, submission, borrowed.entangled);
    const { base, commit } = await this.combiner.add(before, submission, borrowed, this.upstreamsFor(submission));
    if (commit !== before) await requireClearWay(project, { target, from, to: commit });
    const stacked = leasesStackedOn(project, this.refs, submission);
    const alongside = commit === before ? [] : await branchesBroughtBy(project, this.refs, submission, before);
    return {
      ...submission,
      landingId,
      into: target,
      before,
      base,
      commit,
      stacked,
      leftOut: borrowed.leftOut,
      alongside,
    };
  }

  /** Whether each of a plan's leases would still bring the same commits. */
  async stillHolds(from: string, arrivals: Arrival[]): Promise<boolean> {
    const now = await mapLimited([...arrivals.entries()], ([at, arrival]) =>
      this.borrowedBy(arrival, from, arrivals.slice(0, at)),
    );
    return now.every(({ leftOut }, at) => Bun.deepEquals(leftOut, arrivals[at]?.leftOut));
  }

  private upstreamsFor(submission: Submission): string[] {
    const { project, refs, recipe } = this;
    const isOwn = targetOf(project, refs, submission) === recipe.target;
    return (isOwn ? targetCommitsOf(project, refs, submission) : commitsOfBranch(refs, recipe.target)).slice(1);
  }

  private borrowedBy(submission: Submission, from: string, earlier: Arrival[]): Promise<Borrowed> {
    const destination = [earlier.at(-1)?.commit ?? from, ...this.upstreamsFor(submission)];
    const planned = earlier.filter(({ before, commit }) => before !== commit);
    return this.lineage.borrowedBy(submission, destination, planned);
  }

  private async aimOf(submission: Submission, from: string, earlier: Arrival[]): Promise<Aim> {
    const { target, strategy } = this.recipe;
    const borrowed = await this.borrowedBy(submission, from, earlier);
    const tips = strategy === "rebase" ? borrowedTips(borrowed) : mergeBasesOf(borrowed);
    const ownAfter =
      tips.length > 0 ? await askGit(this.project.mainDir, ["merge-base", submission.tip, ...tips]) : undefined;
    const [front] = await this.lineage.containment.foremostOf([
      earlier.at(-1)?.commit ?? from,
      ...this.upstreamsFor(submission),
    ]);
    return {
      target: nameOfLine(this.refs, target, front ?? from),
      rebases: strategy === "rebase" || ownAfter !== undefined,
      ownAfter,
    };
  }

  /** The first `passed` of the arrivals are known to be good. */
  private async firstAtFault(from: string, arrivals: Arrival[], passed: number) {
    const suspects = arrivals.slice(passed).filter(({ before, commit }) => before !== commit);
    let culprit: { arrival: Arrival; fault: Fault } | undefined;
    let [low, high] = [0, suspects.length];
    for (let at = high - 1; low < high; at = (low + high - 1) >> 1) {
      const arrival = suspects[at] as Arrival;
      const included = arrivals.slice(0, arrivals.indexOf(arrival) + 1);
      const fault = await this.checker.faultIn(arrival.commit, this.describe(included), from);
      if (fault) [culprit, high] = [{ arrival, fault }, at];
      else low = at + 1;
    }
    return culprit;
  }

  private describe(arrivals: Arrival[]): string {
    const { target } = this.recipe;
    return arrivals.length > 0 ? `${target} (with ${someOf(arrivals.map(titleOf))})` : target;
  }
}

function isSame(one: Failure["lease"], other: Failure["lease"]): boolean {
  return one.leaseId === other.leaseId && one.branch === other.branch;
}

// Decides which leases land on one target, and as which commits. All that fit are combined and checked together. If
// that fails, a bisection finds the first at fault; those before it stand, and those after it go round again.
// So the commit that a plan ends on is always one that has passed, or the one that it started from.

import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { isContained } from "../../platform/git/history";
import type { Ref } from "../../platform/git/refs";
import { resolveCommit } from "../../platform/git/refs";
import { randomId } from "../../platform/ids";
import { mapLimited } from "../../platform/parallel";
import { someOf } from "../../platform/text";
import type { Checker, Fault } from "./check";
import type { Recipe } from "./combine";
import { Combiner, Conflict } from "./combine";
import type { Arrival, Submission } from "./records";
import { pastArrivals } from "./records";
import type { Failure } from "./setback";
import { conflictWith, failedCheck, failingAlready, heldBackBy, onItsOwnTarget } from "./setback";
import { leasesStackedOn, type Queued } from "./stacks";
import { requireClearWay } from "./target-checkout";

interface Plan {
  arrivals: Arrival[];
  failures: Failure[];
}

export class Planner {
  private readonly landingId = randomId();
  private readonly combiner: Combiner;

  constructor(
    private readonly project: Project,
    private readonly refs: Ref[],
    private readonly recipe: Recipe,
    private readonly checker: Checker,
  ) {
    this.combiner = new Combiner(recipe);
  }

  async plan(from: string, queue: Queued[]): Promise<Plan> {
    const { project, recipe, checker } = this;
    let decided: Plan = { arrivals: [], failures: [] };
    let rest = queue;
    for (let round = 1; ; round++) {
      const all = await this.extend(decided, from, rest);
      const culprit = await this.firstAtFault(all.arrivals, decided.arrivals.length);
      if (!culprit) return all;
      const { arrival, fault } = culprit;
      rest = rest.slice(rest.findIndex(({ submission }) => isSame(submission, arrival)) + 1);
      // Two in a row have failed with nothing before them. If the target is the cause, the rest would each cost a search.
      const isSuspect = round === 2 && arrival.before === from;
      const ownFault = isSuspect && (await checker.faultIn(from, `${recipe.target} alone`));
      if (ownFault) {
        const error = failingAlready(recipe.target, ownFault);
        return { arrivals: [], failures: queue.map(({ submission }) => ({ lease: submission, error })) };
      }
      // One that comes later may have conflicted only with the culprit.
      const failures = all.failures.filter(({ lease }) => !rest.some(({ submission }) => submission === lease));
      decided = {
        arrivals: all.arrivals.slice(0, all.arrivals.indexOf(arrival)),
        failures: [...failures, { lease: arrival, error: failedCheck(project, arrival, recipe, fault) }],
      };
    }
  }

  /** Adds each that combines without a conflict, and that the target's checkout can follow. */
  private async extend(plan: Plan, from: string, queue: Queued[]): Promise<Plan> {
    const { project, recipe } = this;
    const [arrivals, failures] = [[...plan.arrivals], [...plan.failures]];
    for (const { submission, parent } of queue) {
      try {
        const failedParent = parent && failures.find(({ lease }) => isSame(lease, parent));
        if (failedParent) throw heldBackBy(failedParent);
        arrivals.push(await this.arrivalOf(submission, from, arrivals));
      } catch (cause) {
        const error =
          cause instanceof Conflict
            ? conflictWith(project, submission, recipe, this.describe(arrivals), cause.paths)
            : explain(cause);
        failures.push({ lease: submission, error });
      }
    }
    return { arrivals, failures };
  }

  private async arrivalOf(submission: Submission, from: string, earlier: Arrival[]): Promise<Arrival> {
    const { project, landingId } = this;
    const { target } = this.recipe;
    // It would count as landed, and its branch, the only one with the work, would be deleted.
    if (submission.branch === target) throw onItsOwnTarget(submission);
    const before = earlier.at(-1)?.commit ?? from;
    const copied = await this.copiesIn(before, submission, earlier);
    const { base, commit } = await this.combiner.add(before, submission, copied);
    if (commit !== before) await requireClearWay(project, { target, from, to: commit });
    const stacked = leasesStackedOn(project, this.refs, submission);
    return { ...submission, landingId, into: target, before, base, commit, stacked };
  }

  /** The tips at which this lease, or one that it was built on, has joined the history of `onto` before. */
  private async copiesIn(onto: string, submission: Submission, planned: Arrival[]): Promise<string[]> {
    const { leaseId, builtOn = [], branch } = submission;
    const { cwd } = this.recipe;
    const isKin = (other: Arrival) =>
      [leaseId, ...builtOn].includes(other.leaseId) ||
      other.stacked.includes(leaseId) ||
      (branch && other.branch === branch);
    const kin = [...pastArrivals(this.project), ...planned].filter(isKin);
    // A branch's last landing on a target includes those before it.
    const latest = new Map(kin.map((one) => [`${one.branch ?? one.leaseId} ${one.into}`, one]));
    const tips = await mapLimited([...latest.values()], async ({ tip, commit }) => {
      // Git may have collected either since.
      const exist = (await resolveCommit(cwd, tip)) && (await resolveCommit(cwd, commit));
      return exist && (await isContained(cwd, commit, [onto])) ? [tip] : [];
    });
    return [...new Set(tips.flat())];
  }

  /** The first `passed` of the arrivals are known to be good. */
  private async firstAtFault(arrivals: Arrival[], passed: number) {
    const suspects = arrivals.slice(passed).filter(({ before, commit }) => before !== commit);
    let culprit: { arrival: Arrival; fault: Fault } | undefined;
    let [low, high] = [0, suspects.length];
    for (let at = high - 1; low < high; at = (low + high - 1) >> 1) {
      const arrival = suspects[at] as Arrival;
      const included = arrivals.slice(0, arrivals.indexOf(arrival) + 1);
      const fault = await this.checker.faultIn(arrival.commit, this.describe(included));
      if (fault) [culprit, high] = [{ arrival, fault }, at];
      else low = at + 1;
    }
    return culprit;
  }

  private describe(arrivals: Arrival[]): string {
    const rids = arrivals.map(({ rid }) => rid);
    return rids.length > 0 ? `${this.recipe.target} (with ${someOf(rids)})` : this.recipe.target;
  }
}

function isSame(one: Failure["lease"], other: Failure["lease"]): boolean {
  return one.leaseId === other.leaseId && one.branch === other.branch;
}

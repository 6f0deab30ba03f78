// The size of what each candidate would bring, and whom it would conflict with. `list`, `status`, `conflicts` and what a
// parent agent is told all come from here. What cannot be found out is a gap in the answer, and never an error.

import type { Project } from "../../config/project";
import { type ErrorCode, explain } from "../../platform/errors";
import type { Ref } from "../../platform/git/refs";
import { NOTHING, type Size } from "../../platform/git/tree-diff";
import { type ScratchObjects, withScratchObjects } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";
import { someOf } from "../../platform/text";
import { fitsAnother, shortNameOf } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { reviewAnswers } from "./answers";
import { type Candidate, openCandidates } from "./candidates";
import type { CheckView } from "./checked";
import { LastChecks } from "./checked";
import { type Clash, findClashes, type Measured } from "./conflicts";
import { Contribution, type Effort, IN_PASSING, mayBringAnything } from "./contribution";

/** As `--json` shows it for a lease. */
export interface Outlook {
  /** Null if it could not be measured. */
  changes: Size | null;
  conflicts: { with: string; paths: string[] }[];
}

export class Review {
  /** What could not be found out, in sentences. */
  readonly gaps: string[] = [];
  /** Why the first candidate that could not be measured was not. */
  code: ErrorCode | undefined;
  private readonly sizes = new Map<Candidate, Size>();
  private readonly checks = new Map<Candidate, CheckView>();
  private clashes: Clash[] = [];

  private constructor(
    private readonly candidates: Candidate[],
    private readonly isOfTargetsOnly = false,
  ) {}

  static of(project: Project, candidates: Candidate[], effort = IN_PASSING): Promise<Review> {
    return new Review(candidates).made(project, effort);
  }

  /** It does not compare the candidates with each other. */
  static withTargetsOnly(project: Project, candidates: Candidate[]): Promise<Review> {
    return new Review(candidates, true).made(project, IN_PASSING);
  }

  /** Of one candidate among all that are open. The other trees are looked at only if it brings something. */
  static async around(project: Project, refs: Ref[], candidate: Candidate): Promise<Review> {
    if (!mayBringAnything(candidate)) return new Review([candidate]);
    const { leaseId } = candidate.lease;
    try {
      const leases = liveLeases(project)
        .scan()
        .records.filter((lease) => lease.leaseId !== leaseId);
      const isItsBranch = ({ lease, branch }: Candidate) => lease.leaseId === leaseId && branch === candidate.branch;
      const others = (await openCandidates(project, refs, leases)).filter((other) => !isItsBranch(other));
      return await Review.of(project, [...others, candidate]);
    } catch (error) {
      const alone = await Review.of(project, [candidate]);
      alone.gaps.push(`The other leases were not compared: ${explain(error).message}`);
      return alone;
    }
  }

  get conflicts(): { between: [string, string]; paths: string[] }[] {
    return this.clashes.map((clash) => ({ between: this.namesIn(clash), paths: clash.paths }));
  }

  outlookFor(candidate: Candidate): Outlook {
    const isInFlight = candidate.kind === "live" && !candidate.found;
    const changes = this.sizes.get(candidate) ?? (isInFlight || mayBringAnything(candidate) ? null : NOTHING);
    const conflicts = this.clashes
      .filter(({ one, other }) => candidate === one || candidate === other)
      .map((clash) => ({ with: this.namesIn(clash)[candidate === clash.one ? 1 : 0], paths: clash.paths }));
    return { changes, conflicts };
  }

  conflictsWithTarget(candidate: Candidate): boolean {
    return this.clashes.some(({ one, other }) => one === candidate && typeof other === "string");
  }

  checkOf(candidate: Candidate): CheckView | null {
    return this.checks.get(candidate) ?? null;
  }

  private async made(project: Project, effort: Effort): Promise<Review> {
    if (!this.candidates.some(mayBringAnything)) return this;
    await withScratchObjects(project, (objects) => this.examine(project, objects, effort)).catch((error) =>
      this.gaps.push(`The leases were not compared: ${explain(error).message}`),
    );
    return this;
  }

  private async examine(project: Project, objects: ScratchObjects, effort: Effort): Promise<void> {
    const answers = reviewAnswers(project);
    const lastChecks = new LastChecks(project, answers.trees);
    const measured = await mapLimited(
      this.candidates.filter(mayBringAnything),
      async (candidate): Promise<Measured[]> => {
        try {
          const contribution = await Contribution.of(project, objects, candidate, effort);
          const measure = await answers.measures.getOrFind(contribution.fingerprint, () => contribution.measure());
          this.sizes.set(candidate, measure.size);
          const check = await lastChecks.of({ ...measure, contribution });
          if (check) this.checks.set(candidate, check);
          return measure.size.files > 0 ? [{ ...measure, contribution }] : [];
        } catch (error) {
          this.code ??= explain(error).code;
          this.gaps.push(`The changes of ${this.nameOf(candidate)} were not measured: ${explain(error).message}`);
          return [];
        }
      },
    );
    const means = {
      repository: project,
      objects,
      memory: answers.merges,
      deadline: Date.now() + effort.mergingMs,
      withTargetsOnly: this.isOfTargetsOnly,
    };
    const { clashes, failure } = await findClashes(means, measured.flat(), this.candidates);
    this.clashes = clashes;
    if (failure) this.gaps.push(`Some conflicts may be missing, because not every merge could be tried: ${failure}`);
    // It would replace what a whole review has remembered.
    if (!this.isOfTargetsOnly) await answers.remember();
  }

  private namesIn({ one, other }: Clash): [string, string] {
    return [this.nameOf(one), typeof other === "string" ? other : this.nameOf(other)];
  }

  /** For a name in a conflict, the one on the board, if that is as sure. */
  shorter(name: string): string {
    const live = this.candidates.flatMap((candidate) => (candidate.kind === "live" ? candidate.lease : []));
    const lease = live.find(({ rid }) => rid === name);
    if (!lease) return name;
    return fitsAnother(shortNameOf(lease), lease, live) ? lease.leaseId : shortNameOf(lease);
  }

  /** A lease goes by its rid, unless another has that too. */
  nameOf(candidate: Candidate): string {
    const { kind, lease, branch } = candidate;
    const isShared = this.candidates.some((other) => other !== candidate && other.lease.rid === lease.rid);
    return kind === "kept" || isShared ? (branch ?? lease.leaseId) : lease.rid;
  }
}

/** "main in a.ts, b.ts; login-fix in c.ts" */
export function describeConflicts(conflicts: Outlook["conflicts"], most = 3): string {
  const named = conflicts.slice(0, most).map((conflict) => `${conflict.with} in ${someOf(conflict.paths, most)}`);
  return [...named, ...(conflicts.length > most ? [`and ${conflicts.length - most} more`] : [])].join("; ");
}

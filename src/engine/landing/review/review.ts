// The size of what each candidate would bring, and whom it would conflict with. `list`, `status`, `conflicts` and what a
// parent agent is told all come from here. What cannot be found out is a gap in the answer, and never an error.

import type { Project } from "../../config/project";
import { type ErrorCode, explain } from "../../platform/errors";
import type { Ref } from "../../platform/git/refs";
import { NOTHING, type Size } from "../../platform/git/tree-diff";
import { type ScratchObjects, withScratchObjects } from "../../platform/git/trial-merge";
import { mapLimited } from "../../platform/parallel";
import { someOf } from "../../platform/text";
import { LeaseNames } from "../../state/names";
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
  private readonly paths = new Map<Candidate, string[]>();
  private clashes: Clash[] = [];
  private names: LeaseNames | undefined;

  private constructor(
    private readonly project: Project,
    private readonly candidates: Candidate[],
    private readonly isOfTargetsOnly = false,
  ) {}

  static of(project: Project, candidates: Candidate[], effort = IN_PASSING): Promise<Review> {
    return new Review(project, candidates).complete(effort);
  }

  /** It does not compare the candidates with each other. */
  static withTargetsOnly(project: Project, candidates: Candidate[]): Promise<Review> {
    return new Review(project, candidates, true).complete(IN_PASSING);
  }

  /** Of one candidate among all that are open. The other trees are looked at only if it brings something. */
  static async around(project: Project, refs: Ref[], candidate: Candidate): Promise<Review> {
    if (!mayBringAnything(candidate)) return new Review(project, [candidate]);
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

  /** Its conflicts, under the board's names. */
  rivalsOf(candidate: Candidate): Outlook["conflicts"] {
    return this.outlookFor(candidate).conflicts.map((conflict) => ({ ...conflict, with: this.onBoard(conflict.with) }));
  }

  pathsOf(candidate: Candidate): string[] {
    return this.paths.get(candidate) ?? [];
  }

  conflictsWithTarget(candidate: Candidate): boolean {
    return this.clashes.some(({ one, other }) => one === candidate && typeof other === "string");
  }

  checkOf(candidate: Candidate): CheckView | null {
    return this.checks.get(candidate) ?? null;
  }

  private async complete(effort: Effort): Promise<Review> {
    if (!this.candidates.some(mayBringAnything)) return this;
    await withScratchObjects(this.project, (objects) => this.examine(objects, effort)).catch((error) =>
      this.gaps.push(`The leases were not compared: ${explain(error).message}`),
    );
    return this;
  }

  private async examine(objects: ScratchObjects, effort: Effort): Promise<void> {
    const { project } = this;
    const answers = reviewAnswers(project);
    const lastChecks = new LastChecks(project, answers.trees);
    const measured = await mapLimited(
      this.candidates.filter(mayBringAnything),
      async (candidate): Promise<Measured[]> => {
        try {
          const contribution = await Contribution.of(project, objects, candidate, effort);
          const measure = await answers.measures.getOrFind(contribution.fingerprint, () => contribution.measure());
          this.sizes.set(candidate, measure.size);
          this.paths.set(candidate, measure.paths);
          const check = await lastChecks.of({ ...measure, contribution });
          if (check) this.checks.set(candidate, check);
          return measure.size.files > 0 ? [{ ...measure, contribution }] : [];
        } catch (error) {
          this.code ??= explain(error).code;
          this.gaps.push(`The changes of ${this.boardNameOf(candidate)} were not measured: ${explain(error).message}`);
          return [];
        }
      },
    );
    const context = {
      repository: project,
      objects,
      memory: answers.merges,
      deadline: Date.now() + effort.mergingMs,
      withTargetsOnly: this.isOfTargetsOnly,
    };
    const { clashes, failure } = await findClashes(context, measured.flat(), this.candidates);
    this.clashes = clashes;
    if (failure) this.gaps.push(`Some conflicts may be missing, because not every merge could be tried: ${failure}`);
    // A partial review is not remembered, since it would replace the answers of a whole one.
    if (!this.isOfTargetsOnly) await answers.remember();
  }

  private namesIn({ one, other }: Clash): [string, string] {
    return [this.nameOf(one), typeof other === "string" ? other : this.nameOf(other)];
  }

  boardNameOf({ lease }: Candidate): string {
    this.names ??= new LeaseNames(this.project);
    return this.names.of(lease);
  }

  /** For a name in a conflict. That of a target stays as it is, unless it is a lease's branch. */
  onBoard(name: string): string {
    const { candidates } = this;
    const found = candidates.find((one) => this.nameOf(one) === name) ?? candidates.find((one) => one.branch === name);
    return found ? this.boardNameOf(found) : name;
  }

  /** In JSON, a lease goes by its rid, unless another has that too. */
  private nameOf(candidate: Candidate): string {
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

// What a candidate would bring to its target: one commit that holds all its work, and the commit to compare that with.

import { type Uncommitted, uncommittedIn, uncommittedSavedFor } from "../../history/uncommitted";
import { mergeBasesOf } from "../../lineage/borrowed";
import { mergeAside, throwawayCommit, withBases } from "../../lineage/throwaway";
import { TreewardError } from "../../platform/errors";
import type { Repository } from "../../platform/git/repository";
import { git, tryGit } from "../../platform/git/run";
import { type Difference, differenceBetween } from "../../platform/git/tree-diff";
import type { ScratchObjects } from "../../platform/git/trial-merge";
import { conflictsIn } from "../../platform/git/trial-merge";
import { digest } from "../../platform/ids";
import { treeward } from "../../platform/next-action";
import { foldersAbove } from "../../platform/paths";
import { formatSize } from "../../platform/units";
import { CHECK_ROLE } from "../brief-leases";
import type { Candidate } from "./candidates";

/** The most uncommitted work that is read in one tree, and the time for all trial merges. */
export type Effort = { files: number; bytes: number; mergingMs: number };

/** For a command that was run for another reason. */
export const IN_PASSING: Effort = { files: 5000, bytes: 100 * 1024 ** 2, mergingMs: 10_000 };
/** What is read is also copied, into the scratch objects. */
export const IN_FULL: Effort = { files: Infinity, bytes: 1024 ** 3, mergingMs: 3_600_000 };

export interface Measure extends Difference {
  base: string;
  commit: string;
}

export class Contribution {
  private written: Promise<string> | undefined;

  private constructor(
    private readonly repository: Repository,
    private readonly objects: ScratchObjects,
    readonly candidate: Candidate,
    readonly uncommitted: Uncommitted | undefined,
  ) {}

  /** It can be used for as long as `objects` last. */
  static async of(repository: Repository, objects: ScratchObjects, candidate: Candidate, effort: Effort) {
    const uncommitted = await uncommittedOf(repository, candidate);
    if (uncommitted) checkSize(uncommitted, effort);
    return new Contribution(repository, objects, candidate, uncommitted);
  }

  /** Names all that its measure depends on, without reading a file. Undefined where only reading can tell. */
  get fingerprint(): string | undefined {
    const { uncommitted, candidate } = this;
    if (uncommitted && !uncommitted.fingerprint) return undefined;
    return digest(
      JSON.stringify([
        this.parents,
        this.knownBase ?? [candidate.against, mergeBasesOf(candidate.borrowed)],
        uncommitted?.fingerprint,
      ]),
    );
  }

  commit(): Promise<string> {
    this.written ??= this.writeCommit();
    return this.written;
  }

  /** `result` is what the diff from `base` leads to. */
  async measure(): Promise<Measure & { result: string }> {
    const commit = await this.commit();
    const [base, result] = this.knownBase ? [this.knownBase, commit] : await this.endsOf(commit);
    return { base, commit, result, ...(await differenceBetween(this.repository.mainDir, base, result, this.objects)) };
  }

  /** Together with its target, as a throwaway merge. A conflict leaves neither a commit nor a tree. */
  async combined(): Promise<{ commit?: string; tree?: string; conflicted: string[] }> {
    const { repository, objects, candidate } = this;
    const [cwd, bases] = [repository.mainDir, mergeBasesOf(candidate.borrowed)];
    const folders = (await this.measure()).paths.flatMap(foldersAbove);
    let commit = await this.commit();
    for (const onto of candidate.standing.behind > 0 || bases.length > 0 ? candidate.fronts : []) {
      const pair: [string, string] = [await withBases(cwd, onto, bases, objects), commit];
      const [merge] = await mergeAside(repository, objects, [pair], { onto, folders });
      if (!merge?.isClean) return { conflicted: merge ? conflictsIn(merge) : [] };
      commit = await throwawayCommit(cwd, merge.tree, [onto, commit], { objects, message: "Merge for the checks" });
    }
    const tree = (await git(cwd, ["rev-parse", `${commit}^{tree}`], { env: objects })).trim();
    return { commit, tree, conflicted: [] };
  }

  private get parents(): [string, ...string[]] {
    const { tip, lease } = this.candidate;
    return [tip ?? lease.baseCommit, ...(this.uncommitted?.merging ?? [])];
  }

  private get knownBase(): string | undefined {
    return this.parents.length === 1 ? this.candidate.fork : undefined;
  }

  private async writeCommit(): Promise<string> {
    const { repository, objects, uncommitted, parents } = this;
    if (!uncommitted) return parents[0];
    const tree = await uncommitted.writeTree(parents[0], objects);
    return throwawayCommit(repository.mainDir, tree, parents, { objects });
  }

  /** Where a shallow clone or an unrelated history has no merge base, it is measured from its start. */
  private async endsOf(commit: string): Promise<[string, string]> {
    const { repository, objects, candidate } = this;
    const [onto, ...remotes] = candidate.against;
    const others = [...remotes, ...mergeBasesOf(candidate.borrowed)];
    if (!onto) return [candidate.lease.baseCommit, commit];
    const found = await tryGit(repository.mainDir, ["merge-base", "--all", commit, onto, ...others], { env: objects });
    const [base = candidate.lease.baseCommit, ...more] = found.stdout.split("\n").filter(Boolean);
    if (more.length === 0) return [base, commit];
    // No one commit holds all that is not its own, so only the merge can show what is.
    const ours = await withBases(repository.mainDir, onto, others, objects);
    const [merge] = await mergeAside(repository, objects, [[ours, commit]], { onto });
    return merge?.isClean ? [onto, merge.tree] : [base, commit];
  }
}

/** False if it has neither commits nor uncommitted work. Most leases have none, and telling costs nothing. */
export function mayBringAnything(candidate: Candidate): boolean {
  if (candidate.kind === "live" && candidate.lease.role === CHECK_ROLE) return false;
  if (candidate.standing.ahead > 0) return true;
  if (candidate.kind === "ended") return candidate.lease.ending.rescued.length > 0;
  return candidate.kind === "live" && (candidate.found?.holdings.work.length ?? 0) > 0;
}

async function uncommittedOf(repository: Repository, candidate: Candidate): Promise<Uncommitted | undefined> {
  if (candidate.kind === "ended" && candidate.lease.ending.rescued.length > 0)
    return uncommittedSavedFor(repository, candidate.lease);
  if (candidate.kind !== "live" || !candidate.found) return undefined;
  const { folder, holdings } = candidate.found;
  const unknown = holdings.work.find(({ kind }) => kind === "unknown");
  if (unknown) {
    const next = [treeward("status", candidate.lease)];
    throw new TreewardError("GIT_FAILED", `What ${folder.path} holds is unknown: ${unknown.summary}`, next);
  }
  return folder.state === "tree" ? uncommittedIn(folder, holdings) : undefined;
}

function checkSize({ files }: Uncommitted, limit: Effort): void {
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  if (files.length <= limit.files && bytes <= limit.bytes) return;
  const [largest] = files.toSorted((a, b) => b.size - a.size);
  const excess =
    bytes > limit.bytes
      ? `take ${formatSize(bytes)}, over the limit of ${formatSize(limit.bytes)}. The largest is ${largest?.path}`
      : `number ${files.length}, over the limit of ${limit.files}`;
  throw new TreewardError("RESCUE_TOO_LARGE", `The uncommitted files ${excess}. Commit, ignore or delete some.`);
}

// What a candidate would bring to its target: one commit that holds all its work, and the commit to compare that with.

import { TreewardError } from "../../platform/errors";
import type { Repository } from "../../platform/git/repository";
import { git, tryGit } from "../../platform/git/run";
import { type Difference, differenceBetween } from "../../platform/git/tree-diff";
import type { ScratchObjects } from "../../platform/git/trial-merge";
import { digest } from "../../platform/ids";
import { formatSize } from "../../platform/units";
import { type Uncommitted, uncommittedIn, uncommittedSavedFor } from "../../tree/uncommitted";
import type { Candidate } from "./candidates";

/** The same files on the same parents always make the same commit. Git looks for a merge base from the newest down. */
const NOBODY = { NAME: "treeward", EMAIL: "treeward@localhost", DATE: "@4000000000 +0000" };
const BY_NOBODY = Object.fromEntries(
  Object.entries(NOBODY).flatMap(([key, value]) => ["AUTHOR", "COMMITTER"].map((who) => [`GIT_${who}_${key}`, value])),
);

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
    private readonly cwd: string,
    private readonly objects: ScratchObjects,
    readonly candidate: Candidate,
    readonly uncommitted: Uncommitted | undefined,
  ) {}

  /** It can be used for as long as `objects` last. */
  static async of(repository: Repository, objects: ScratchObjects, candidate: Candidate, effort: Effort) {
    const uncommitted = await uncommittedOf(repository, candidate);
    if (uncommitted) checkSize(uncommitted, effort);
    return new Contribution(repository.mainDir, objects, candidate, uncommitted);
  }

  /** Names all that its measure depends on, without reading a file. Undefined where only reading can tell. */
  get fingerprint(): string | undefined {
    const { uncommitted, candidate } = this;
    if (uncommitted && !uncommitted.fingerprint) return undefined;
    return digest(JSON.stringify([this.parents, this.knownBase ?? candidate.against, uncommitted?.fingerprint]));
  }

  commit(): Promise<string> {
    this.written ??= this.writeCommit();
    return this.written;
  }

  async measure(): Promise<Measure> {
    const commit = await this.commit();
    const base = this.knownBase ?? (await this.mergeBaseOf(commit));
    return { base, commit, ...(await differenceBetween(this.cwd, base, commit, this.objects)) };
  }

  private get parents(): [string, ...string[]] {
    const { tip, lease } = this.candidate;
    return [tip ?? lease.baseCommit, ...(this.uncommitted?.merging ?? [])];
  }

  private get knownBase(): string | undefined {
    return this.parents.length === 1 ? this.candidate.fork : undefined;
  }

  private async writeCommit(): Promise<string> {
    const { cwd, objects, uncommitted, parents } = this;
    if (!uncommitted) return parents[0];
    const tree = await uncommitted.writeTree(parents[0], objects);
    const commit = ["commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", ...parents.flatMap((id) => ["-p", id])];
    return (await git(cwd, [...commit, tree], { env: { ...objects, ...BY_NOBODY } })).trim();
  }

  /** Where a shallow clone or an unrelated history has none, it is measured from its start. */
  private async mergeBaseOf(commit: string): Promise<string> {
    const { against, lease } = this.candidate;
    const { stdout } = await tryGit(this.cwd, ["merge-base", commit, ...against], { env: this.objects });
    return stdout.trim() || lease.baseCommit;
  }
}

/** False if it has neither commits nor uncommitted work. Most leases have none, and telling costs nothing. */
export function mayBringAnything(candidate: Candidate): boolean {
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
    const next = [`treeward worktree status ${candidate.lease.leaseId}`];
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
  throw new TreewardError("GIT_FAILED", `The uncommitted files ${excess}. Commit, ignore or delete some.`);
}

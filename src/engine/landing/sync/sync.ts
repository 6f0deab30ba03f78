// Brings leases onto their targets. Until step 3 a lease's branch and tree are as they were:
//   1. fetch (remote/fetch.ts), and wait for our turn among the landings (queue.ts);
//   2. have git make the new commits, in a tree of our own (catch-up.ts);
//   3. move the branch and its tree, with the uncommitted work and the submodules (journal.ts, carry.ts, move.ts);
//   4. run `prepare` again if it read a file that has changed, and tell the lease's agent.

import type { Project } from "../../config/project";
import type { SyncStrategy } from "../../config/schema";
import { UNASKED } from "../../history/actors";
import { folderOf } from "../../lifecycle/exec";
import { intakesAfter } from "../../lineage/intakes";
import { submissionOf } from "../../lineage/landings";
import type { Published } from "../../lineage/published";
import { asTaker, targetOf } from "../../lineage/target";
import { requireWritable } from "../../platform/access";
import { explain } from "../../platform/errors";
import { bestEffort } from "../../platform/failures";
import type { Ref } from "../../platform/git/refs";
import { branchIn, HEADS, listBranches, tipOf } from "../../platform/git/refs";
import { changedPaths } from "../../platform/git/status";
import type { Locked } from "../../platform/lock";
import { gitIn, treeward } from "../../platform/next-action";
import { mapLimited } from "../../platform/parallel";
import { working } from "../../platform/progress";
import { isKeptBranch } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import { isEnded, label, lastBranchOf, titleOf } from "../../state/lease";
import { currentBranch } from "../../state/lookup";
import { spellIn } from "../../state/names";
import type { Publication } from "../../state/origin";
import { currentLease, ignoreIfEnded, liveLeases, requireActive } from "../../state/store";
import { amendOrigin, maintain, noteForAgent } from "../../state/transitions";
import { describeWork } from "../../tree/holdings";
import { pausedOperations } from "../../tree/paused";
import { awaitsPreparation, outdatePreparation, prepareAgain } from "../../tree/setup/again";
import { CHECK_ROLE } from "../brief-leases";
import { GitHabits, runLaterHooks } from "../git-habits";
import { tell, tellOfConflicts, tellOfSync } from "../news";
import { inLandingQueue } from "../queue";
import { OPENED, type Source } from "../ready";
import { fetchFor } from "../remote/fetch";
import type { Failure } from "../setback";
import { asSetback, Conflict, divergenceOf, heldBackBy, Setback, workplaceOf } from "../setback";
import { followMergedLeases } from "../stacks";
import { Workbench } from "../workbench";
import { toResolveByHand } from "./by-hand";
import type { CaughtUp } from "./catch-up";
import { CatchUp, StrideConflict } from "./catch-up";
import { moveLease } from "./journal";
import { dueForSync, isInTurn, syncLater } from "./turns";
import { planCarrying } from "./work";

interface SyncOptions {
  strategy?: SyncStrategy;
  dryRun?: boolean;
  skipFetch?: boolean;
  /** The holder keys of whoever asks, as far as they concern that lease. */
  callerOf(lease: Lease): Promise<string[]>;
}

export interface Synced {
  lease: Lease;
  /** What it took in, as people call it. */
  onto: string[];
  before: string;
  commit: string;
  paths: string[];
  wasPrepared: boolean;
}

/** `reason` continues a sentence that starts with "it". */
type Passed = { lease: Lease; reason: string };

export interface Sync {
  synced: Synced[];
  deferred: Passed[];
  skipped: Passed[];
  failures: Failure[];
  warnings: string[];
}

class TurnBegan extends Error {}

export async function sync(project: Project, wanted: Source[] | "all", options: SyncOptions): Promise<Sync> {
  const { dryRun, skipFetch } = options;
  if (!dryRun) requireWritable(project.commonDir, project.stateDir);
  const job = new SyncJob(project, options);
  const ids = job.choose(wanted).map(({ leaseId }) => leaseId);
  if (ids.length === 0) return job.result;
  if (!skipFetch) job.result.warnings.push(...(await fetchFor(project)));
  await (dryRun ? job.run(ids) : inLandingQueue(project, (locked) => job.run(ids, locked)));
  if (dryRun) return job.result;

  // Outside the queue, since it may be slow.
  for (const synced of job.result.synced) {
    const { lease } = synced;
    synced.wasPrepared &&= await prepareAgain(project, lease.leaseId).then(
      () => true,
      (error) => job.warnOfSetup(lease, error),
    );
  }
  // An earlier sync was killed before it had prepared, or that failed.
  for (const { lease } of job.result.skipped.filter(
    ({ lease }) => ids.includes(lease.leaseId) && awaitsPreparation(lease),
  ))
    await prepareAgain(project, lease.leaseId).catch((error) => job.warnOfSetup(lease, error));
  await tellOfConflicts(project);
  // A turn may have ended while its sync was being deferred.
  if (job.result.deferred.length > 0) syncLater(project);
  return job.result;
}

/** In the background, on behalf of whoever asked for each. Nobody watches, so its agent is told of a failure. */
export async function runDeferredSyncs(project: Project): Promise<void> {
  const requests = Map.groupBy(dueForSync(project), ({ deferredSync }) => JSON.stringify(deferredSync));
  for (const leases of requests.values()) {
    const { actor, strategy } = leases[0]?.deferredSync ?? {};
    const options = { strategy, skipFetch: true, callerOf: async () => [], isDeferred: true };
    const { failures } = await sync({ ...project, actor }, leases, options);
    for (const { lease, error } of failures) {
      // Skip a conflict of which `tellOfConflicts` has told the agent already.
      if (error.code === "CONFLICT" && liveLeases(project).get(lease.leaseId)?.told?.conflict) continue;
      const retry = spellIn(project, treeward("sync", lease));
      await tell(project, lease.leaseId, `Your tree could not be synced. ${error.message} To try again: ${retry}`);
    }
  }
}

class SyncJob {
  readonly result: Sync = { synced: [], deferred: [], skipped: [], failures: [], warnings: [] };
  private readonly habits = new Map<string, Promise<GitHabits>>();
  /** Absent in a dry run, which takes no place in the queue. */
  private locked: Locked<"landing", Project> | undefined;

  constructor(
    private readonly project: Project,
    private readonly options: SyncOptions & { isDeferred?: boolean },
  ) {}

  /** The oldest first, so that a lease comes after the one that it is stacked on. */
  choose(wanted: Source[] | "all"): Lease[] {
    const { project, result } = this;
    const all = () => liveLeases(project).where(({ status, role }) => status === "active" && role !== CHECK_ROLE);
    const chosen = new Map<string, Lease>();
    for (const source of wanted === "all" ? all() : wanted) {
      if (isKeptBranch(source) || isEnded(source)) result.failures.push(withoutTree(project, source));
      else if (wanted === "all" && source.opened)
        result.skipped.push({
          lease: source,
          reason: `was opened on ${OPENED[source.opened]}, and is synced only by name`,
        });
      else chosen.set(source.leaseId, source);
    }
    return [...chosen.values()].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  async run(leaseIds: string[], locked?: Locked<"landing", Project>): Promise<void> {
    this.locked = locked;
    const { project, options, result } = this;
    let refs = await listBranches(project);
    if (!options.dryRun) await followMergedLeases(project, refs);
    // Another process may have done a deferred one while we waited.
    let rest = liveLeases(project)
      .scan(leaseIds)
      .records.filter((lease) => !options.isDeferred || lease.deferredSync);
    const known = refs;
    const below = (upper: Lease, others: Lease[]) =>
      others.find((lower) => lower !== upper && currentBranch(lower) === targetOf(project, known, upper));
    const all = rest;
    let begun = 0;
    using task = working("Syncing");
    while (rest.length > 0) {
      const bottom = rest.filter((lease) => !below(lease, rest));
      const level = bottom.length > 0 ? bottom : rest;
      const current = refs;
      await this.forEach(level, (lease) => {
        task?.update(`Syncing ${++begun} of ${all.length}: ${titleOf(lease)}`);
        return this.attempt(lease, current, below(lease, all));
      });
      rest = rest.filter((lease) => !level.includes(lease));
      const moved = new Map(result.synced.map(({ lease, commit }) => [HEADS + currentBranch(lease), commit]));
      refs = refs.map((ref) => ({ ...ref, commit: moved.get(ref.name) ?? ref.commit }));
    }
    for (const list of [result.synced, result.deferred, result.skipped])
      list.sort((a, b) => a.lease.createdAt.localeCompare(b.lease.createdAt));
  }

  /** Tells the lease's agent too, since nobody sees the warnings of a sync in the background. */
  private async warn(lease: Lease, warning: string): Promise<void> {
    this.result.warnings.push(warning);
    await tell(this.project, lease.leaseId, warning.replaceAll("\n", " "), await this.options.callerOf(lease));
  }

  async warnOfSetup(lease: Lease, error: unknown): Promise<false> {
    const retry = spellIn(this.project, treeward("setup", lease));
    await this.warn(
      lease,
      `${label(lease)} is synced, but not prepared. ${explain(error).message}\nTo try again: ${retry}`,
    );
    return false;
  }

  /** Hooks may not expect to run in parallel, and the tree that is set up for them serves one lease at a time. */
  private async forEach(leases: Lease[], task: (lease: Lease) => Promise<void>): Promise<void> {
    const habits = await mapLimited(leases, (lease) => this.habitsOf(lease));
    const hasHooks = habits.some(
      (one) => one.isSteered("merge") || one.isSteered("rebase") || one.hasHook("post-merge"),
    );
    await mapLimited(leases, task, hasHooks ? 1 : navigator.hardwareConcurrency * 2);
  }

  private habitsOf(lease: Lease): Promise<GitHabits> {
    return this.habits.getOrInsertComputed(lease.leaseId, () =>
      GitHabits.of(this.project, currentBranch(lease) ?? "HEAD"),
    );
  }

  private async attempt(lease: Lease, refs: Ref[], lower: Lease | undefined): Promise<void> {
    const { project, options, result } = this;
    const isLower = (other: { lease: Pick<Lease, "leaseId"> }) => other.lease.leaseId === lower?.leaseId;
    try {
      const failedBelow = result.failures.find(isLower);
      const caller = await options.callerOf(lease);
      if (lower && result.deferred.some(isLower)) return await this.defer(lease, `is stacked on ${label(lower)}`);
      if (isInTurn(project, lease, caller)) throw new TurnBegan();
      if (lease.deferredSync && !options.dryRun)
        await noteForAgent(project, lease.leaseId, () => ({ deferredSync: undefined }));
      if (failedBelow) result.failures.push(heldBackBy(failedBelow, lease, "was not synced"));
      else if (options.dryRun) await this.syncOne(requireActive(project, lease), refs, caller);
      else await maintain(project, lease.leaseId, (current) => this.syncOne(current, refs, caller));
    } catch (error) {
      if (error instanceof TurnBegan) await this.defer(lease, "has an agent in the middle of a turn");
      else result.failures.push({ lease, error: asSetback(error) });
    }
  }

  private async defer(lease: Lease, reason: string): Promise<void> {
    const { project, options } = this;
    const deferredSync = { actor: project.actor ?? UNASKED, strategy: options.strategy };
    if (!options.dryRun) await noteForAgent(project, lease.leaseId, () => ({ deferredSync })).catch(ignoreIfEnded);
    this.result.deferred.push({ lease, reason });
  }

  private async syncOne(lease: Lease, refs: Ref[], caller: string[]): Promise<void> {
    const { project, options, result } = this;
    const path = await folderOf(project, lease);
    const paused = await pausedOperations(lease.gitDir ?? "");
    if (paused.length > 0)
      throw new Setback("HOLDS_WORK", `It has ${describeWork(paused)}. Finish or abort that first.`, [
        gitIn(path, "status"),
      ]);
    const branch = branchIn(lease.gitDir ?? "");
    const tip = tipOf(refs, branch ?? null);
    if (!branch || !tip) return void result.skipped.push({ lease, reason: "is on no branch" });

    const habits = await this.habitsOf(lease);
    const strategy =
      options.strategy ?? project.config.syncStrategy ?? (habits.pullsBy === "merge" ? "merge" : "rebase");
    const bench = new Workbench(project, habits, Boolean(options.dryRun));
    const hasWork = async () => (await changedPaths(path)).length > 0;
    let caughtUp: CaughtUp | undefined;
    try {
      caughtUp = await new CatchUp(project, refs, { ...lease, branch, tip }, bench, strategy)
        .run(hasWork)
        .finally(() => bench.close());
      if (caughtUp && caughtUp.commit !== tip) await this.move({ ...lease, branch }, refs, tip, caughtUp, caller);
      else result.skipped.push({ lease, reason: caughtUp ? "is up to date" : "has been merged" });
    } catch (error) {
      if (!(error instanceof Conflict)) throw error;
      const strides = error instanceof StrideConflict ? error.strides : (caughtUp?.strides ?? []);
      throw await toResolveByHand(path, error, strides);
    } finally {
      result.warnings.push(...bench.warnings);
    }
    const divergence = await divergenceOf(project, refs, targetOf(project, refs, lease) ?? "");
    if (divergence) result.warnings.push(divergence.message);
  }

  private async move(
    lease: Lease & { branch: string },
    refs: Ref[],
    from: string,
    caughtUp: CaughtUp,
    caller: string[],
  ) {
    const { project, result, locked } = this;
    const { commit, strides, moves, taken, hasMerged, refEdits } = caughtUp;
    const leap = { target: lease.branch, from, to: commit, refEdits };
    const onto = strides.map(({ name }) => name);
    if (!locked) {
      const paths = (await planCarrying(project, lease, leap))?.changes.map(({ path }) => path) ?? [];
      return void result.synced.push({ lease, onto, before: from, commit, paths, wasPrepared: false });
    }

    // Written first, so that no kill can leave the target's commits looking like the lease's own.
    const tookIn = await intakesAfter(project, refs, asTaker(lease), moves);
    await amendOrigin(project, lease.leaseId, () => ({ tookIn, ...(taken && { pushed: withTaken(taken) }) }));
    const { paths, warnings } = await outdatePreparation(project, lease, leap, () =>
      moveLease(locked, lease, leap, {
        kind: "sync",
        summary: `Synced ${titleOf(lease)} with ${onto.join(" and ")}`,
        confirm() {
          if (isInTurn(project, currentLease(project, lease.leaseId), caller)) throw new TurnBegan();
        },
      }),
    );
    const wasPrepared = awaitsPreparation(currentLease(project, lease.leaseId));
    const synced = { lease, onto, before: from, commit, paths, wasPrepared };
    result.synced.push(synced);
    await tellOfSync(project, synced, caller);
    for (const warning of warnings) await this.warn(lease, warning);

    const said =
      hasMerged &&
      (await bestEffort(project, "running git's hooks after a sync", async () =>
        runLaterHooks(await this.habitsOf(lease), leap, "merge"),
      ));
    if (said) project.narrate(said);
  }
}

function withTaken({ tip, ...publication }: Published): Publication {
  return { ...publication, taken: tip };
}

function withoutTree(project: Project, source: Source): Failure {
  const branch = isKeptBranch(source) || !isEnded(source) ? source.branch : lastBranchOf(source);
  const { first } = workplaceOf(project, submissionOf(source, source.baseCommit, branch));
  return {
    lease: { ...source, branch, wasLive: false },
    error: new Setback("LEASE_NOT_FOUND", "It has no tree to sync.", first),
  };
}

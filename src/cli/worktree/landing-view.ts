// How `land` reports, to a person and as JSON.

import type { Project } from "../../engine/config/project";
import type { Landing, LandOptions } from "../../engine/landing/land";
import type { Source } from "../../engine/landing/ready";
import type { Failure } from "../../engine/landing/setback";
import { Setback } from "../../engine/landing/setback";
import type { Settled } from "../../engine/landing/settle";
import type { Undone, UndoOptions } from "../../engine/landing/undo";
import { describeLeftovers } from "../../engine/lifecycle/release-notes";
import type { Word } from "../../engine/platform/next-action";
import { treeward } from "../../engine/platform/next-action";
import { printable, someOf } from "../../engine/platform/text";
import { isKeptBranch } from "../../engine/state/kept-branches";
import { label, warningsOf } from "../../engine/state/lease";
import { spellIn } from "../../engine/state/names";
import type { CommandResult } from "../framework/result";
import { aftermathOf, asOneFailure, type Whereabouts } from "./aftermath";

/** Of a check's or a hook's output. */
const MOST_LINES = { alone: 20, amongOthers: 3 };

const MOST_ADDED = 50;

const short = (commit: string) => commit.slice(0, 10);

export function landingView(
  project: Project,
  landing: Landing,
  options: LandOptions,
  whereabouts: Whereabouts,
): CommandResult {
  const { landed, failures, skipped, strategy, checks, checkRuns } = landing;
  const { dryRun = false } = options;
  const failed = failures.map((failure) => failureView(failure, failures, options));
  const removals = landed.flatMap(({ released }) => released ?? []);
  const { notes, warnings, nextActions } = aftermathOf(removals, whereabouts);
  const lines = [
    ...landed.flatMap((one) => describeArrival(one, dryRun)),
    ...skipped.map(({ lease, reason }) => `Passed over ${label(lease)}: it ${reason}.`),
    ...(dryRun && landed.length > 0 ? checks.map((command) => `Would check first: ${command}`) : []),
    ...(landed.length + failed.length === 0 ? ["There is nothing to land."] : []),
  ];
  const hasMoved = !dryRun && landed.some(({ before, commit }) => before !== commit);
  const outcome = `${dryRun ? "would" : "did"} not land`;
  const groups = [...Map.groupBy(failures, ({ error }) => messageOf(error, MOST_LINES.alone)).values()];
  const setbacks = groups.map((alike) => {
    const names = alike.map(({ lease }) => label(lease)).join(", ");
    const problem = messageOf(
      (alike[0] as Failure).error,
      groups.length > 1 ? MOST_LINES.amongOthers : MOST_LINES.alone,
    );
    // The steps for a stack stand with the lease at its bottom.
    const own = alike.flatMap((failure) =>
      failure.cause ? [] : (failed[failures.indexOf(failure)]?.nextActions ?? []),
    );
    return { message: `${names} ${outcome}. ${problem}`, nextActions: own };
  });
  const passedOver = skipped.map(({ lease: { leaseId, rid }, reason }) => ({ leaseId, rid, reason }));
  return {
    data: { dryRun, strategy, landed: landed.map(arrivalView), failed, skipped: passedOver, checks, checkRuns },
    text: lines.map(printable).join("\n"),
    notes: [...(hasMoved ? [`To undo: ${spellIn(project, treeward("land", "--undo"))}`] : []), ...notes],
    warnings: [...landing.warnings, ...warnings],
    nextActions: [...nextActions, ...failed.flatMap((one) => one.nextActions)],
    failure: asOneFailure(
      failed,
      outcome,
      setbacks.map(({ message }) => message),
    ),
    setbacks,
  };
}

function arrivalView({ leaseId, rid, branch, tip, into, before, commit, kept, added = [] }: Settled) {
  return { leaseId, rid, branch, tip, target: into, before, commit, added, kept: kept ?? null };
}

function describeArrival(arrival: Settled, dryRun: boolean): string[] {
  const { into, before, commit, kept, released } = arrival;
  const name = label(arrival);
  const change = dryRun
    ? `Would land ${name} on ${into}.`
    : `Landed ${name} on ${into}: ${short(before)}..${short(commit)}.`;
  return [
    before === commit ? `${name} has nothing more to bring to ${into}.` : change,
    ...(arrival.added?.length ? [`Its last commit adds ${someOf(arrival.added, MOST_ADDED)}.`] : []),
    ...(kept ? [`It stays, since it ${kept}.`] : []),
    // The commits that a squash or a rebase has replaced are no news.
    ...(released ? describeLeftovers({ ...released, branch: null, pinned: [] }) : []),
  ];
}

function failureView(failure: Failure, all: Failure[], options: LandOptions) {
  const { lease, error, cause = failure } = failure;
  const { leaseId, rid, branch } = lease;
  const { paths = [], log = null } = detailsOf(error);
  // A stack that failed together is tried again together.
  const stack = all.filter((one) => (one.cause ?? one) === cause).map((one) => nameForRetry(one.lease));
  const { retryWith = [], retryInto = options.into, isFinal } = detailsOf(cause.error);
  const retry = treeward("land", ...stack, ...retryWith, ...flagsOf({ ...options, into: retryInto ?? undefined }));
  const nextActions = [...cause.error.nextActions, ...(isFinal ? [] : [retry])];
  return {
    leaseId,
    rid,
    branch,
    code: error.code,
    message: messageOf(error, MOST_LINES.alone),
    paths,
    log,
    nextActions,
  };
}

function messageOf(error: Error, mostLines: number): string {
  const { lastLines = [], log } = detailsOf(error);
  const [first, ...rest] = error.message.split("\n");
  return [first, ...lastLines.slice(-mostLines), ...(log ? [`The log is ${log}`] : []), ...rest].join("\n");
}

function detailsOf(error: Error): Setback["details"] {
  return error instanceof Setback ? error.details : {};
}

/** A kept branch may get a new lease before the next try, and an ended lease may have left several. */
function nameForRetry({ leaseId, branch, wasLive = true }: Failure["lease"]): Word {
  return (!wasLive && branch) || { leaseId };
}

function flagsOf({ into, strategy, message, keep, skipChecks }: LandOptions): string[] {
  const flags = [
    into && ["--into", into],
    strategy && ["--strategy", strategy],
    message && ["-m", message],
    keep && "--keep",
    skipChecks && "--no-check",
  ];
  return flags.flatMap((flag) => flag || []);
}

export function refuseLanding(error: unknown, wanted: Source[] | "all", options: LandOptions): never {
  const names = wanted === "all" ? ["--all"] : wanted.map((one) => (isKeptBranch(one) ? one.branch : one));
  throw withRetry(error, ...names, ...flagsOf(options), ...(options.dryRun ? ["--dry-run"] : []));
}

export function refuseUndo(error: unknown, { leaseId, into }: UndoOptions): never {
  throw withRetry(error, "--undo", ...(leaseId ? [{ leaseId }] : []), ...flagsOf({ into }));
}

/** A setback's commands only remove its cause. */
function withRetry(error: unknown, ...words: Word[]): unknown {
  if (!(error instanceof Setback)) return error;
  return new Setback(error.code, error.message, [...error.nextActions, treeward("land", ...words)]);
}

export function undoView({ moves, restored, warnings }: Undone, dryRun = false): CommandResult {
  const targets = moves.map(({ target, to }) => ({ target, commit: to }));
  const undone = moves
    .flatMap(({ arrivals }) => arrivals)
    .map(({ leaseId, rid, branch }) => {
      const lease = restored.find((one) => one.leaseId === leaseId);
      return { leaseId, rid, branch: lease?.branch ?? branch, path: lease?.path ?? null };
    });
  const lines = [
    ...moves.map(
      ({ target, to, arrivals }) =>
        `${dryRun ? "Would move" : "Moved"} ${target} back to ${short(to)}, before ${someOf(arrivals.map(label), 10)}.`,
    ),
    ...undone.flatMap((one) =>
      dryRun || one.path || !one.branch ? [] : `The work of ${label(one)} is on ${one.branch}.`,
    ),
    ...restored.map((lease) => `Restored ${label(lease)} at ${lease.path}.`),
  ];
  return {
    data: { dryRun, ...targets[0], targets, undone },
    text: lines.map(printable).join("\n"),
    warnings: [...warnings, ...restored.flatMap(warningsOf)],
  };
}

// How `land` reports, to a person and as JSON.

import type { Project } from "../../engine/config/project";
import type { Landing, LandOptions } from "../../engine/landing/land";
import type { Source } from "../../engine/landing/ready";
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
import { aftermathOf, type Whereabouts } from "./aftermath";
import { reportFailures } from "./setbacks";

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
  const retry = (leases: Word[], { retryWith = [], retryInto = options.into }: Setback["details"]) =>
    treeward("land", ...leases, ...retryWith, ...flagsOf({ ...options, into: retryInto ?? undefined }));
  const { failed, failure, setbacks } = reportFailures(failures, `${dryRun ? "would" : "did"} not land`, retry);
  const removals = landed.flatMap(({ released }) => released ?? []);
  const { notes, warnings, nextActions } = aftermathOf(removals, whereabouts);
  const lines = [
    ...landed.flatMap((one) => describeArrival(one, dryRun)),
    ...skipped.map(({ lease, reason }) => `Passed over ${label(lease)}: it ${reason}.`),
    ...(dryRun && landed.length > 0 ? checks.map((command) => `Would check first: ${command}`) : []),
    ...(landed.length + failed.length === 0 ? ["There is nothing to land."] : []),
  ];
  const hasMoved = !dryRun && landed.some(({ before, commit }) => before !== commit);
  const passedOver = skipped.map(({ lease: { leaseId, rid }, reason }) => ({ leaseId, rid, reason }));
  return {
    data: { dryRun, strategy, landed: landed.map(arrivalView), failed, skipped: passedOver, checks, checkRuns },
    text: lines.map(printable).join("\n"),
    notes: [...(hasMoved ? [`To undo: ${spellIn(project, treeward("land", "--undo"))}`] : []), ...notes],
    warnings: [...landing.warnings, ...warnings],
    nextActions: [...nextActions, ...failed.flatMap((one) => one.nextActions)],
    failure,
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
    // The commits that a squash or a rebase has replaced are expected to go, so they are not mentioned.
    ...(released ? describeLeftovers({ ...released, branch: null, pinned: [] }) : []),
  ];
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

/** A setback's commands only remove its cause, so the command that tries again is added to them. */
function withRetry(error: unknown, ...words: Word[]): unknown {
  if (!(error instanceof Setback)) return error;
  return new Setback(error.code, error.message, [...error.nextActions, treeward("land", ...words)]);
}

export function undoView({ moves, restored, warnings }: Undone, dryRun = false): CommandResult {
  const targets = moves.map(({ target, to }) => ({ target, commit: to }));
  const takenOff = moves.flatMap(({ arrivals }) => arrivals);
  const restoredFor = (leaseId: string) => restored.find((one) => one.leaseId === leaseId);
  const undone = takenOff.map(({ leaseId, rid, branch }) => {
    const lease = restoredFor(leaseId);
    return { leaseId, rid, branch: lease?.branch ?? branch, path: lease?.path ?? null };
  });
  const lines = [
    ...moves.map(
      ({ target, to, arrivals }) =>
        `${dryRun ? "Would move" : "Moved"} ${target} back to ${short(to)}, before ${someOf(arrivals.map(label), 10)}.`,
    ),
    ...takenOff.flatMap((one) =>
      dryRun || restoredFor(one.leaseId) || !one.branch ? [] : `The work of ${label(one)} is on ${one.branch}.`,
    ),
    ...restored.map((lease) => `Restored ${label(lease)} at ${lease.path}.`),
  ];
  return {
    data: { dryRun, ...targets[0], targets, undone },
    text: lines.map(printable).join("\n"),
    warnings: [...warnings, ...restored.flatMap(warningsOf)],
  };
}

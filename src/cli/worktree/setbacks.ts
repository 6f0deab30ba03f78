// How `land`, `sync`, `check` and `push` report the leases that they could not deal with.

import type { Failure } from "../../engine/landing/setback";
import { Setback } from "../../engine/landing/setback";
import type { CommandLine, Word } from "../../engine/platform/next-action";
import { label } from "../../engine/state/lease";
import { asOneFailure } from "./aftermath";

/** How much of a check's or a hook's output is shown. */
const MOST_LINES = { alone: 20, amongOthers: 3 };

/** The command that tries these leases again, once the cause has gone. */
type Retry = (leases: Word[], details: Setback["details"]) => CommandLine;

/** `outcome`, such as "did not land", follows the names of one lease or of several. */
export function reportFailures(failures: Failure[], outcome: string, retry: Retry) {
  const failed = failures.map((failure) => failureView(failure, failures, retry));
  const groups = [...Map.groupBy(failures, ({ error }) => messageOf(error, MOST_LINES.alone)).values()];
  const setbacks = groups.map((alike) => {
    const names = alike.map(({ lease }) => label(lease)).join(", ");
    const mostLines = groups.length > 1 ? MOST_LINES.amongOthers : MOST_LINES.alone;
    const problem = messageOf((alike[0] as Failure).error, mostLines);
    // For a stack of leases, the next steps are printed once, under the lease that caused the failure.
    const own = alike.flatMap((failure) =>
      failure.cause ? [] : (failed[failures.indexOf(failure)]?.nextActions ?? []),
    );
    return { message: `${names} ${outcome}. ${problem}`, nextActions: own };
  });
  const messages = setbacks.map(({ message }) => message);
  const nextActions = failed.flatMap((one) => one.nextActions);
  return { failed, setbacks, nextActions, failure: asOneFailure(failed, outcome, messages) };
}

function failureView(failure: Failure, all: Failure[], retry: Retry) {
  const { lease, error, cause = failure } = failure;
  const { leaseId, rid, branch } = lease;
  const { paths = [], log = null } = detailsOf(error);
  // A stack that failed together is tried again together.
  const stack = all.filter((one) => (one.cause ?? one) === cause).map((one) => nameForRetry(one.lease));
  const details = detailsOf(cause.error);
  const nextActions = [...cause.error.nextActions, ...(details.isFinal ? [] : [retry(stack, details)])];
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

/** A kept branch goes by its own name: it may get a new lease meanwhile, and its lease may have left others. */
function nameForRetry({ leaseId, branch, wasLive = true }: Failure["lease"]): Word {
  return (!wasLive && branch) || { leaseId };
}

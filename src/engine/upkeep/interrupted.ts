// The one way back from a kill. The log tells which operations were under way, and a lease's record how far one got.

import type { Project } from "../config/project";
import type { Checkout } from "../history/checkout";
import { checkoutAt } from "../history/checkout";
import type { LogEntry } from "../history/log";
import { operationsUnderWay } from "../history/log";
import { closeOperation } from "../history/operations";
import { finishReturn, hasOurLock } from "../history/return";
import { recoverLanding } from "../landing/queue";
import { syncsUnderWay } from "../landing/sync/journal";
import type { CleanupAction } from "../lifecycle/cleanup/action";
import { recoveryActions } from "../lifecycle/recovery";
import { landingUnderWay } from "../lineage/landings";
import { bestEffort } from "../platform/failures";
import { entryAt } from "../platform/files";
import { allCheckouts } from "../platform/git/repository";
import { statePath } from "../platform/layout";
import { unlessHeld } from "../platform/lock";
import { livenessOf } from "../platform/process";

export async function interruptedActions(project: Project): Promise<CleanupAction[]> {
  const entries = (await bestEffort(project, "reading the log", () => operationsUnderWay(project))) ?? [];
  const {
    ofCheckouts = [],
    ofLandings = [],
    ofLeases = [],
  } = Object.groupBy(entries, ({ checkout, detail }) =>
    checkout ? "ofCheckouts" : detail.move || detail.checkLeaseId || detail.leap ? "ofLandings" : "ofLeases",
  );
  const repairs = recoveryActions(project);
  const isRepaired = ({ leases }: LogEntry) => repairs.some(({ leaseId }) => leaseId === leases[0]?.leaseId);
  return [
    ...ofLeases.filter((entry) => isCutOff(entry) && !isRepaired(entry)).map((entry) => closing(project, entry)),
    ...repairs,
    ...(ofLandings.length > 0 || hasWorkbench(project) ? await landingActions(project) : []),
    ...returnActions(project, ofCheckouts.filter(isCutOff), ofCheckouts),
  ];
}

/** Whether the process that began an unfinished entry has gone. */
export function isCutOff({ detail: { operator } }: LogEntry): boolean {
  return !operator || livenessOf(operator) === "dead";
}

function closing(project: Project, { id, kind }: LogEntry): CleanupAction {
  const perform = async () => void closeOperation(project, id);
  return { kind: "record", name: `entry ${id} of the log`, reason: `its ${kind} was interrupted`, perform };
}

async function landingActions(project: Project): Promise<CleanupAction[]> {
  const hasLeftovers = async () => landingUnderWay(project) ?? syncsUnderWay(project)[0] ?? hasWorkbench(project);
  if (!(await unlessHeld(project, "landing", hasLeftovers))) return [];
  const perform = () => unlessHeld(project, "landing", async (locked) => ({ notes: await recoverLanding(locked) }));
  return [
    {
      kind: "landing",
      name: "queue",
      reason: syncsUnderWay(project)[0] ? "a sync was interrupted" : "a landing was interrupted",
      perform,
    },
  ];
}

function hasWorkbench(project: Project): boolean {
  return entryAt(statePath(project, "workbench")) !== undefined;
}

/** A rewind that was killed before it had an entry has left only its lock on the index. */
function returnActions(project: Project, cutOff: LogEntry[], all: LogEntry[]): CleanupAction[] {
  const isLocked = (checkout: Checkout) =>
    hasOurLock(checkout) && !all.some((entry) => entry.checkout === checkout.key);
  const checkouts = allCheckouts(project).map(({ path, gitDir }) => checkoutAt(project, path, gitDir));
  const actions = checkouts
    .filter((checkout) => cutOff.some((entry) => entry.checkout === checkout.key) || isLocked(checkout))
    .map((checkout): CleanupAction => {
      const perform = async () => {
        const finished = await finishReturn(project, checkout);
        return { notes: finished ? [`${finished.summary}.`, ...finished.plan.warnings] : [] };
      };
      return {
        kind: "rewind",
        name: checkout.path,
        path: checkout.path,
        reason: "a rewind or an undo was interrupted",
        perform,
      };
    });
  const homeless = cutOff.filter((entry) => !checkouts.some(({ key }) => key === entry.checkout));
  return [...actions, ...homeless.map((entry) => closing(project, entry))];
}

import { join } from "node:path";

/** Of every record and event that treeward stores. */
export const SCHEMA_VERSION = 1;

/** Everything kept under `<git-common-dir>/treeward/`. docs/formats.md describes each. */
const LAYOUT = {
  grants: "worktree-auth.json",
  approvals: "tickets.json",
  callerNotes: "claims.json",
  trust: "trust.json",
  fetch: "fetch.json",
  sweep: "sweep.json",
  mergeAnswers: "merge-answers.json",
  reviewAnswers: "review-answers.json",
  checkResults: "checks.json",
  forgeQuota: "forge-quota.json",
  failures: "failures.log",
  leases: "worktree-leases",
  leaseFolders: "lease-folders.json",
  spares: "spares",
  spareDemand: "spare-demand.json",
  spareFailure: "spare-failure.json",
  sparesFollowed: "spares-followed",
  holders: "holders",
  turns: "turns",
  baselines: "baselines",
  prepareReads: "prepare-reads",
  ended: "ended-leases",
  endedByName: "ended-by-name",
  endedByDay: "ended-by-day",
  keptBranches: "kept-branches",
  history: "history",
  pendingTeardowns: "ledger",
  dispatches: "dispatches",
  endedDispatches: "ended-dispatches",
  reports: "reports",
  sessions: "sessions",
  logs: "logs",
  attaching: "attaching",
  workbench: "workbench",
  trash: "trash",
  stuckTrash: "stuck-trash.json",
  locks: "locks",
  installs: "installs",
  excluded: "excluded.txt",
};

export type StatePart = keyof typeof LAYOUT;

export interface HasState {
  stateDir: string;
}

export function statePath({ stateDir }: HasState, part: StatePart, ...below: string[]): string {
  return join(stateDir, LAYOUT[part], ...below);
}

/** Relative to the top of a checkout. */
export const REPORTS_FOLDER = ".treeward/_runtime";

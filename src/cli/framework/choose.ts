// The list that a person at a terminal gets when a command needs a lease and was given none.

import { basename } from "node:path";
import { explain, TreewardError } from "../../engine/platform/errors";
import type { HasState } from "../../engine/platform/layout";
import { printable } from "../../engine/platform/text";
import { endedLately } from "../../engine/state/ended";
import type { KeptBranch } from "../../engine/state/kept-branches";
import { isKeptBranch, keptBranches } from "../../engine/state/kept-branches";
import type { Lease } from "../../engine/state/lease";
import { fitsAnother, taskOf } from "../../engine/state/lease";
import { NoLeaseNamed } from "../../engine/state/lookup";
import { LeaseNames } from "../../engine/state/names";
import { liveLeases } from "../../engine/state/store";
import type { Context } from "./context";
import type { LeaseKind } from "./flags";
import { shorten } from "./table";
import { select, terminalWidth } from "./terminal";
import type { Command } from "./tree";

/** Tab must stay instant however long the history is. */
const MOST_ENDED = 200;
/** The prompt's own marks before and after a row. */
const MARGIN = 7;

type Row = Lease | KeptBranch;

export function leasesOfKind(state: HasState, kind: LeaseKind): Row[] {
  if (kind === "ended-lease") return endedLately(state, MOST_ENDED);
  const live = liveLeases(state)
    .all()
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  return kind === "lease" ? live : [...live, ...keptBranches(state).all()];
}

/** The word that names the chosen lease. Undefined if `error` has another cause, or if there is nothing to choose. */
export async function chooseMissingLease(
  name: string,
  { args: { lease: flag } }: Command,
  context: Context,
  error: unknown,
): Promise<string | undefined> {
  const isMissing = flag?.required
    ? !context.given.lease && explain(error).code === "USAGE"
    : error instanceof NoLeaseNamed;
  const kind = flag?.completes;
  if (!isMissing || !kind || kind === "path" || kind === "agent") return undefined;
  const repository = await context.repository();
  const rows = leasesOfKind(repository, kind);
  if (rows.length === 0) return undefined;

  const chosen = await select(`${name}: which lease?`, labelsOf(rows, new LeaseNames(repository)));
  const row = chosen === undefined ? undefined : rows[chosen];
  if (!row) throw new TreewardError("LEASE_NOT_FOUND", "No lease was chosen. Nothing was changed.");
  return isKeptBranch(row) ? wordForKept(repository, row) : row.leaseId;
}

/** Prefers the branch's name to the lease's id, because one lease may have left several branches. */
export function wordForKept(state: HasState, kept: Pick<KeptBranch, "leaseId" | "branch">): string {
  const { leaseId, branch } = kept;
  const rows = leasesOfKind(state, "lease-or-branch");
  const isFolderName = rows.some((row) => !isKeptBranch(row) && basename(row.path) === branch);
  if (!isFolderName && !fitsAnother(branch, kept, rows)) return branch;
  const byId = rows.filter((row) => row.leaseId === leaseId && !(isKeptBranch(row) && row.isSideBranch));
  if (byId.every((row) => row.branch === branch) && byId.length > 0) return leaseId;
  throw new TreewardError("LEASE_AMBIGUOUS", `"${branch}" also names another lease. Nothing was changed.`);
}

function labelsOf(rows: Row[], onBoard: LeaseNames): string[] {
  const width = terminalWidth() - MARGIN;
  const cut = rows.map((row) => shorten(printable(onBoard.of(row)), Math.floor(width / 2)));
  const names = rows.map(({ leaseId }, index) => {
    const name = cut[index] ?? "";
    return cut.indexOf(name) === cut.lastIndexOf(name) ? name : `${name} (${leaseId})`;
  });
  const widest = Math.max(...names.map((name) => Bun.stringWidth(name)));
  return rows.map((row, index) => {
    const name = names[index] ?? "";
    const padding = " ".repeat(widest - Bun.stringWidth(name));
    return shorten(`${name}${padding}  ${printable(describe(row))}`.trimEnd(), width);
  });
}

function describe(row: Row): string {
  const [task = ""] = taskOf(row).split("\n");
  return isKeptBranch(row) ? `(kept branch) ${task}` : task;
}

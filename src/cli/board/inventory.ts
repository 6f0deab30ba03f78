// All that `list` prints.

import { basename } from "node:path";
import type { Project } from "../../engine/config/project";
import { plural, printable, someOf } from "../../engine/platform/text";
import { formatSize } from "../../engine/platform/units";
import type { Inventory, LeaseReport, LeaseView } from "../../engine/reporting/inventory";
import { type Column, renderTable } from "../framework/table";
import { style, terminalWidth } from "../framework/terminal";
import { ageOf, type Row, rowsOf, type Shown } from "./rows";
import { AT_RISK, Board, renderNeeds, SIZE } from "./tables";

export interface Listed {
  project: Project;
  inventory: Inventory;
}

export interface Listing {
  repositories: Listed[];
  warnings: string[];
  isEverywhere: boolean;
}

export function renderListing({ repositories, isEverywhere }: Listing, selected?: Row): string {
  const needy = repositories.flatMap(({ project, inventory }) =>
    rowsOf(inventory).map((row) => ({ row, prefix: isEverywhere ? `${basename(project.home)}: ` : "" })),
  );
  const parts = repositories.map(({ project, inventory }) => {
    const heading = isEverywhere ? `${style.bold(style.cyan(printable(project.home)))}\n` : "";
    return heading + renderInventory(inventory, selected);
  });
  return [...renderNeeds(needy), ...parts].join("\n\n") || "treeward has not been used in any repository.";
}

function renderInventory(inventory: Shown, selected: Row | undefined): string {
  const { leases, sessions, spares, unmanaged, strays, awaitingMerge, owed, savedIgnored, ended = [] } = inventory;
  const board = new Board(inventory, selected);
  const remarks = leases.flatMap((lease) => {
    // For an agent at work, the STATE column already shows that the tree is in use.
    const isAtWork = lease.state === "running" || lease.state === "waiting";
    const busy = isAtWork ? [] : lease.busy.filter((who) => !who.endsWith(`(pid ${lease.ownerPid})`));
    return remarksOn({ ...lease, busy }).map((remark) => printable(`${lease.shortName} ${remark}`));
  });
  const sections = [
    leases.length > 0 ? [board.renderLeases(), ...remarks.map(wrap).map(style.dim)].join("\n") : "No leases.",
    awaitingMerge.length > 0 && `${style.bold("Branches awaiting merge")}\n${board.renderKept()}`,
    sessions.length > 0 && `${style.bold("Sessions outside a lease")}\n${board.renderSessions()}`,
    spares.length > 0 && describeSpares(spares),
    section<Shown["unmanaged"][number]>("Unmanaged (treeward adopt <path>)", unmanaged, [
      {
        title: "PATH",
        cell: ({ path, folder }) => (folder === "tree" ? path : `${path} (${folder})`),
        minWidth: 24,
        keepEnd: true,
      },
      { title: "BRANCH", cell: ({ branch }) => branch ?? "-", minWidth: 8 },
      { title: "AGE", cell: ({ createdAt }) => ageOf(createdAt), alignRight: true, worth: 1 },
      { title: "AHEAD", cell: ({ ahead }) => `${ahead}`, alignRight: true, worth: 10 },
      SIZE,
      AT_RISK,
    ]),
    section("Stray folders (treeward doctor says what to do)", strays, [
      { title: "PATH", cell: ({ path }) => path, minWidth: 24, keepEnd: true },
      { title: "WHY", cell: ({ reason }) => reason, minWidth: 20 },
    ]),
    section("Owed teardown", owed, [
      { title: "LEASE", cell: ({ leaseId }) => leaseId },
      { title: "RID", cell: ({ rid }) => rid, minWidth: 6 },
      { title: "STEPS", cell: ({ steps }) => steps.join("; "), minWidth: 20 },
    ]),
    section("Ignored files that only a rescue has (treeward restore <lease>)", savedIgnored, [
      { title: "LEASE", cell: ({ leaseId }) => leaseId, paint: () => style.cyan },
      {
        title: "NAME",
        cell: ({ shortName, leaseId }) => (shortName === leaseId ? "" : shortName),
        minWidth: 10,
        unlessEmpty: true,
      },
      { title: "FILES", cell: ({ paths }) => someOf(paths), minWidth: 20 },
      { title: "UNTIL", cell: ({ restorableUntil }) => restorableUntil.slice(0, "YYYY-MM-DD".length) },
    ]),
    section("Ended (treeward restore <lease>)", ended, [
      { title: "LEASE", cell: ({ leaseId }) => leaseId, paint: () => style.cyan },
      {
        title: "NAME",
        cell: ({ shortName, leaseId }) => (shortName === leaseId ? "" : shortName),
        minWidth: 10,
        unlessEmpty: true,
      },
      { title: "TASK", cell: ({ purpose }) => purpose, minWidth: 18, worth: 11, unlessEmpty: true },
      { title: "ENDED", cell: ({ ending }) => (ending ? `${ageOf(ending.at)} ago` : ""), alignRight: true },
      { title: "WHY", cell: ({ ending }) => ending?.reason ?? "", minWidth: 8, worth: 10 },
      { title: "SAVED", cell: whatWasSaved, minWidth: 10 },
    ]),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function describeSpares(spares: Shown["spares"]): string {
  const ready = spares.filter(({ status }) => status === "ready").length;
  const others = spares.length > ready ? `, ${spares.length - ready} not ready` : "";
  const bytes = spares.reduce((sum, { sizeBytes = 0 }) => sum + sizeBytes, 0);
  return `Spares: ${ready} ready${others}${bytes > 0 ? ` (${formatSize(bytes)})` : ""}.`;
}

export function whatWasSaved({ ending }: LeaseView): string {
  return ending?.rescued.join("; ") || (ending?.savedFiles ? plural(ending.savedFiles, "file") : "-");
}

/** Each continues a sentence that starts with the lease's name. */
export function remarksOn(lease: LeaseReport): string[] {
  const { status, interrupted, folder, busy, lock, kept, keptCode, work, due, leaked, unseen, pushed } = lease;
  const isStillKept =
    kept && keptCode !== "IN_USE" && kept !== unseen && !(keptCode === "HOLDS_WORK" && work.length === 0);
  return [
    interrupted ? `was interrupted while ${status}` : status !== "active" && `is ${status}`,
    leaked && due && `has leaked: ${due}`,
    folder === "missing" && "has lost its folder",
    folder === "husk" && "has a folder that is no longer a checkout",
    folder === "foreign" && "belongs to the repository this was copied from",
    folder === "unlinked" && "has lost its link to a repository that moved",
    (due || folder === "unseen") && unseen,
    busy.length > 0 && `is in use by ${busy.join(", ")}`,
    lock && `is locked by someone else (${lock})`,
    lease.syncDeferred && "is synced when its agent's turn ends",
    pushed?.commit === null &&
      lease.state !== "merged" &&
      lease.ahead > 0 &&
      `has lost its branch on ${pushed.remote}, and is not merged`,
    isStillKept && `was kept: it ${kept}`,
  ].filter((remark) => typeof remark === "string");
}

export function wrap(line: string): string {
  return Bun.stringWidth(line) > terminalWidth() ? Bun.wrapAnsi(line, terminalWidth(), { hard: true }) : line;
}

function section<Row>(title: string, rows: Row[], columns: Column<Row>[]): string | undefined {
  return rows.length > 0 ? `${style.bold(title)}\n${renderTable(columns, rows)}` : undefined;
}

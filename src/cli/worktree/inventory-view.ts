import { describeConflicts, type Outlook } from "../../engine/lifecycle/review/review";
import { describeSize } from "../../engine/platform/git/tree-diff";
import { plural, printable } from "../../engine/platform/text";
import { formatDuration, formatSize } from "../../engine/platform/units";
import type { Inventory, LeaseReport, LeaseView } from "../../engine/reporting/inventory";
import type { Work } from "../../engine/tree/holdings";
import { type Column, renderTable } from "../framework/table";
import { style, terminalWidth } from "../framework/terminal";

type Shown = Omit<Inventory, "warnings" | "gaps">;
type Tree = { createdAt: string; ahead: number; work: Work[]; folder: string | null; sizeBytes?: number };

/** In fewer columns, the size of a change would squeeze out the work at risk. */
const WIDE = 100;

const AGE: Column<Tree> = { title: "AGE", cell: ({ createdAt }) => ageOf(createdAt), alignRight: true };
const AHEAD: Column<{ ahead: number }> = { title: "AHEAD", cell: ({ ahead }) => `${ahead}`, alignRight: true };
const BEHIND: Column<{ behind: number }> = { title: "BEHIND", cell: ({ behind }) => `${behind}`, alignRight: true };
const SIZE: Column<Tree> = { title: "SIZE", cell: ({ sizeBytes = 0 }) => formatSize(sizeBytes), alignRight: true };
const WORK: Column<Tree> = {
  title: "AT RISK",
  cell: ({ work }) => work.map(({ summary }) => summary).join(", ") || "-",
  paint: ({ work }) => (work.length > 0 ? style.yellow : style.dim),
  minWidth: 10,
};
const CHANGES: Column<Outlook> = {
  title: "CHANGES",
  cell: ({ changes }) => (!changes ? "?" : changes.files > 0 ? describeSize(changes) : "-"),
  minWidth: 7,
};
const NAMES: Column<LeaseView>[] = [
  { title: "LEASE", cell: ({ leaseId }) => leaseId, paint: () => style.cyan },
  { title: "RID", cell: ({ rid }) => rid, minWidth: 6 },
  { title: "ROLE", cell: ({ role }) => role, minWidth: 4 },
];

export function renderInventory(
  { leases, spares, unmanaged, strays, awaitingMerge, owed, ended = [] }: Shown,
  withSize: boolean,
) {
  const size = withSize ? [SIZE] : [];
  const leaseColumns: Column<LeaseReport>[] = [
    ...NAMES,
    { title: "BRANCH", cell: ({ head, branch }) => head ?? branch ?? "-", minWidth: 8, keepEnd: true },
    AGE,
    {
      title: "LEFT",
      cell: timeLeft,
      paint: (lease) => (timeLeft(lease) === "expired" ? style.red : undefined),
      alignRight: true,
    },
    AHEAD,
    ...(leases.some(({ behind }) => behind > 0) ? [BEHIND] : []),
    ...(terminalWidth() >= WIDE && leases.some(({ changes }) => changes?.files) ? [CHANGES] : []),
    ...[...size, WORK],
  ];
  const remarks = leases.flatMap((lease) => remarksOn(lease).map((remark) => printable(`${lease.leaseId} ${remark}`)));
  const conflicts = [
    ...leases.map((lease) => ({ ...lease, name: lease.rid })),
    ...awaitingMerge.map((kept) => ({ ...kept, name: kept.branch })),
  ].flatMap(({ name, conflicts }) =>
    conflicts.length > 0 ? printable(`${name} conflicts with ${describeConflicts(conflicts)}`) : [],
  );
  const sections = [
    leases.length > 0
      ? [renderTable(leaseColumns, leases), ...remarks.map(wrap).map(style.dim)].join("\n")
      : "No leases.",
    spares.length > 0 && describeSpares(spares, withSize),
    section<Shown["unmanaged"][number]>("Unmanaged (treeward worktree adopt <path>)", unmanaged, [
      {
        title: "PATH",
        cell: ({ path, folder }) => (folder === "tree" ? path : `${path} (${folder})`),
        minWidth: 24,
        keepEnd: true,
      },
      { title: "BRANCH", cell: ({ branch }) => branch ?? "-", minWidth: 8 },
      ...[AGE, AHEAD, ...size, WORK],
    ]),
    section("Stray folders (treeward doctor says what to do)", strays, [
      { title: "PATH", cell: ({ path }) => path, minWidth: 24, keepEnd: true },
      { title: "WHY", cell: ({ reason }) => reason, minWidth: 20 },
    ]),
    section<Shown["awaitingMerge"][number]>("Branches awaiting merge", awaitingMerge, [
      { title: "BRANCH", cell: ({ branch }) => branch, minWidth: 16 },
      { title: "RID", cell: ({ rid }) => rid, minWidth: 6 },
      { title: "INTO", cell: ({ target }) => target ?? "-", minWidth: 6 },
      { title: "KEPT", cell: ({ keptAt }) => `${ageOf(keptAt)} ago`, alignRight: true },
      AHEAD,
      CHANGES,
    ]),
    conflicts.length > 0 && [style.bold("Conflicts (treeward worktree conflicts)"), ...conflicts.map(wrap)].join("\n"),
    section("Owed teardown", owed, [
      { title: "LEASE", cell: ({ leaseId }) => leaseId },
      { title: "RID", cell: ({ rid }) => rid, minWidth: 6 },
      { title: "STEPS", cell: ({ steps }) => steps.join("; "), minWidth: 20 },
    ]),
    section("Ended (treeward worktree restore <lease>)", ended, [
      ...NAMES,
      { title: "ENDED", cell: ({ ending }) => (ending ? `${ageOf(ending.at)} ago` : ""), alignRight: true },
      { title: "WHY", cell: ({ ending }) => ending?.reason ?? "", minWidth: 8 },
      { title: "SAVED", cell: whatWasSaved, minWidth: 10 },
    ]),
  ];
  return sections.filter(Boolean).join("\n\n");
}

function describeSpares(spares: Shown["spares"], withSize: boolean): string {
  const ready = spares.filter(({ status }) => status === "ready").length;
  const others = spares.length > ready ? `, ${spares.length - ready} not ready` : "";
  const bytes = spares.reduce((sum, { sizeBytes = 0 }) => sum + sizeBytes, 0);
  return `Spares: ${ready} ready${others}${withSize ? ` (${formatSize(bytes)})` : ""}.`;
}

export function timeLeft({ expiresAt }: LeaseView): string {
  const left = Date.parse(expiresAt) - Date.now();
  return left > 0 ? formatDuration(Math.max(left, 1000)) : "expired";
}

export function whatWasSaved({ ending }: LeaseView): string {
  return ending?.rescued.join("; ") || (ending?.savedFiles ? plural(ending.savedFiles, "file") : "-");
}

/** Each continues a sentence that starts with the lease's name. */
export function remarksOn(lease: LeaseReport): string[] {
  const { status, interrupted, folder, busy, lock, kept, keptCode, work, due, leaked, unseen } = lease;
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
    isStillKept && `was kept: it ${kept}`,
  ].filter((remark) => typeof remark === "string");
}

function wrap(line: string): string {
  return Bun.stringWidth(line) > terminalWidth() ? Bun.wrapAnsi(line, terminalWidth(), { hard: true }) : line;
}

function section<Row>(title: string, rows: Row[], columns: Column<Row>[]): string | undefined {
  return rows.length > 0 ? `${style.bold(title)}\n${renderTable(columns, rows)}` : undefined;
}

function ageOf(time: string): string {
  return formatDuration(Math.max(Date.now() - Date.parse(time), 1000));
}

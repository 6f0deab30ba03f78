// The first two tables of `list`: who is doing what, and what waits to land.

import { basename } from "node:path";
import type { Outlook } from "../../engine/landing/review/review";
import { formatDuration, formatSize } from "../../engine/platform/units";
import type { Inventory, LeaseReport, LeaseView } from "../../engine/reporting/inventory";
import { DEFAULT_ROLE } from "../../engine/state/lease";
import { nameOnBoard } from "../../engine/state/names";
import type { Work } from "../../engine/tree/holdings";
import type { Column } from "../framework/table";
import { renderTable } from "../framework/table";
import type { Paint } from "../framework/terminal";
import { style } from "../framework/terminal";

type Kept = Inventory["awaitingMerge"][number];
type Row = Outlook & Pick<Kept, "leaseId" | "shortName" | "purpose" | "ahead" | "behind" | "check" | "pr">;
type Tree = { work: Work[]; sizeBytes?: number };

const STATE_PAINTS: Partial<Record<LeaseReport["state"], Paint>> = {
  running: style.cyan,
  ready: style.green,
  pushed: style.green,
  merged: style.magenta,
  failed: style.red,
  idle: style.dim,
};

const VERDICT_PAINTS: Record<string, Paint> = { passed: style.green, failed: style.red, stale: style.dim };

export const AT_RISK: Column<Tree> = {
  title: "AT RISK",
  cell: ({ work }) => work.map(({ summary }) => summary).join(", "),
  brief: ({ work }) => work.map(({ summary }) => summary.replace(/ (file|change)s?$/, "")).join(", "),
  // Yellow is hard to read on a light background.
  paint: () => style.magenta,
  minWidth: 11,
  worth: 19,
  unlessEmpty: true,
};
export const SIZE: Column<Tree> = {
  title: "SIZE",
  cell: ({ sizeBytes }) => (sizeBytes === undefined ? "" : formatSize(sizeBytes)),
  alignRight: true,
  unlessEmpty: true,
};

export class Board {
  private readonly names = new Map<object, string>();

  constructor(
    private readonly leases: LeaseReport[],
    private readonly kept: Kept[],
  ) {
    const all = [...leases, ...kept];
    for (const row of all) this.names.set(row, nameOnBoard(row.shortName, row, all));
  }

  /** What to type for it. */
  nameOf(row: object): string {
    return this.names.get(row) ?? "";
  }

  renderLeases(): string {
    const unlessNamed = (lease: LeaseReport, text: string) => (text === this.nameOf(lease) ? "" : text);
    return renderTable<LeaseReport>(
      [
        ...this.naming(),
        {
          title: "STATE",
          cell: ({ state }) => state,
          paint: ({ state }) => STATE_PAINTS[state] ?? style.yellow,
          worth: 20,
        },
        // A stacked lease is ready to land on another lease, and not where the others go.
        ...(new Set(this.leases.flatMap(({ target }) => target ?? [])).size > 1 ? [this.into()] : []),
        ...this.progress(),
        AT_RISK,
        SIZE,
        { title: "PORTS", cell: ({ ports }) => Object.values(ports).join(" "), worth: 11, unlessEmpty: true },
        { title: "NOTE", cell: ({ note }) => oneLine(note ?? ""), minWidth: 16, worth: 10, unlessEmpty: true },
        { title: "BRANCH", cell: unexpectedBranch, worth: 5, unlessEmpty: true },
        { title: "ROLE", cell: ({ role }) => (role === DEFAULT_ROLE ? "" : role), worth: 4, unlessEmpty: true },
        { title: "AGE", cell: ({ createdAt }) => ageOf(createdAt), alignRight: true, worth: 3 },
        {
          title: "LEFT",
          cell: timeLeft,
          paint: (lease) => (timeLeft(lease) === "expired" ? style.red : undefined),
          alignRight: true,
          worth: 2,
        },
        {
          title: "LEASE",
          cell: (lease) => unlessNamed(lease, lease.leaseId),
          paint: () => style.dim,
          worth: 1,
          unlessEmpty: true,
        },
      ],
      this.leases,
    );
  }

  renderKept(): string {
    return renderTable<Kept>(
      [
        ...this.naming(),
        {
          title: "STATE",
          cell: ({ state }) => (state === "ready" ? "" : state),
          paint: ({ state }) => STATE_PAINTS[state],
          worth: 20,
          unlessEmpty: true,
        },
        this.into(),
        ...this.progress(),
        { title: "KEPT", cell: ({ keptAt }) => `${ageOf(keptAt)} ago`, alignRight: true, worth: 2 },
        {
          title: "BRANCH",
          cell: (kept) => (kept.branch === this.nameOf(kept) ? "" : kept.branch),
          worth: 1,
          unlessEmpty: true,
        },
      ],
      this.kept,
    );
  }

  private naming(): Column<Row>[] {
    return [
      { title: "NAME", cell: (row) => this.nameOf(row), paint: () => style.bold },
      {
        title: "TASK",
        cell: (row) => oneLine(row.purpose) || (row.shortName === this.nameOf(row) ? "" : row.shortName),
        minWidth: 18,
        worth: 21,
        unlessEmpty: true,
      },
    ];
  }

  private into(): Column<Pick<Kept, "target">> {
    const cell = ({ target }: Pick<Kept, "target">) => {
      const lower = target && this.leases.find(({ branch }) => branch === target);
      return lower ? this.nameOf(lower) : (target ?? "");
    };
    return { title: "INTO", cell, minWidth: 6, worth: 13 };
  }

  private progress(): Column<Row>[] {
    const lines = ({ changes }: Row) =>
      !changes ? "?" : changes.files > 0 ? `+${changes.insertions} -${changes.deletions}` : "";
    const commits = ({ ahead, behind }: Row) =>
      [ahead > 0 && `↑${ahead}`, behind > 0 && `↓${behind}`].filter(Boolean).join(" ");
    const rivals = ({ conflicts }: Row) => conflicts.map((conflict) => this.rivalNamed(conflict.with)).join(", ");
    return [
      { title: "LINES", cell: lines, worth: 14, unlessEmpty: true },
      { title: "↑↓", cell: commits, worth: 12, unlessEmpty: true },
      { title: "CONFLICTS", cell: rivals, paint: () => style.red, minWidth: 10, worth: 18, unlessEmpty: true },
      {
        title: "CHECK",
        cell: ({ check }) => check?.status ?? "",
        paint: ({ check }) => VERDICT_PAINTS[check?.status ?? ""],
        worth: 16,
        unlessEmpty: true,
      },
      {
        title: "REQUEST",
        cell: ({ pr }) => describeRequest(pr),
        brief: ({ pr }) => describeRequest(pr, true),
        paint: ({ pr }) => VERDICT_PAINTS[pr?.checks ?? ""],
        minWidth: 12,
        worth: 17,
        unlessEmpty: true,
      },
    ];
  }

  /** A conflict names a rid or a branch. */
  private rivalNamed(name: string): string {
    const row =
      this.leases.find(({ rid }) => rid === name) ??
      [...this.leases, ...this.kept].find(({ branch }) => branch === name);
    return row ? this.nameOf(row) : name;
  }
}

/** The branch that treeward made only repeats the folder's name. */
function unexpectedBranch({ head, branch, path }: LeaseReport): string {
  const current = head ?? branch ?? "";
  return current === branch && current.endsWith(basename(path))
    ? ""
    : current.replace(/^([0-9a-f]{10})[0-9a-f]{30,}$/, "$1");
}

/** "#12, CI passed, approved", or briefly "#12 ✓ approved". */
export function describeRequest(pr: Row["pr"], briefly = false): string {
  if (!pr) return "";
  const { number, state, checks, review } = pr;
  if (state === "merged" || state === "closed") return `#${number} ${state}`;
  const ci = checks && (briefly ? { passed: "✓", failed: "✗", pending: "…" }[checks] : `CI ${checks}`);
  const verdict =
    review &&
    {
      approved: "approved",
      "changes-requested": briefly ? "changes" : "changes requested",
      required: briefly ? "" : "needs review",
    }[review];
  return [`#${number}`, state === "draft" && state, ci, verdict].filter(Boolean).join(briefly ? " " : ", ");
}

function oneLine(text: string): string {
  return text.replace(/[ \t\r\n]+/g, " ");
}

export function timeLeft({ expiresAt }: LeaseView): string {
  const left = Date.parse(expiresAt) - Date.now();
  return left > 0 ? formatDuration(Math.max(left, 1000)) : "expired";
}

export function ageOf(time: string): string {
  return formatDuration(Math.max(Date.now() - Date.parse(time), 1000));
}

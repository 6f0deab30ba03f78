// The board: who needs the person, who is doing what, and what waits to land.

import { basename } from "node:path";
import { formatDuration, formatSize } from "../../engine/platform/units";
import type { LeaseReport, LeaseView } from "../../engine/reporting/inventory";
import { DEFAULT_ROLE } from "../../engine/state/lease";
import type { Work } from "../../engine/tree/holdings";
import type { Column } from "../framework/table";
import { renderTable, shorten } from "../framework/table";
import type { Paint } from "../framework/terminal";
import { style } from "../framework/terminal";
import type { Kept, Need, Row, Session, Shown } from "./rows";
import { ageOf, byUrgency, isSession, nameOf, needOf } from "./rows";

type Attempt = LeaseReport | Kept;
type Tree = { work: Work[]; sizeBytes?: number };

/** Marks the selected row of the live board. */
export const POINTER = "›";
const LEAST_NAME_WIDTH = 16;
const MOST_NOTE_WIDTH = 32;

const urgent: Paint = (text) => style.bold(style.magenta(text));

const STATE_PAINTS: Partial<Record<LeaseReport["state"] | Need["verb"], Paint>> = {
  waiting: urgent,
  asked: urgent,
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

const FOR: Column<Row> = {
  title: "FOR",
  cell: ({ agent }) => (agent?.since ? ageOf(agent.since) : ""),
  alignRight: true,
  worth: 6,
  unlessEmpty: true,
};

/** One paragraph, or none if nobody needs the person. `prefix` tells a row's repository. */
export function renderNeeds(rows: { row: Row; prefix: string }[]): string[] {
  const prefixes = new Map(rows.map(({ row, prefix }) => [row, prefix]));
  const needy = byUrgency([...prefixes.keys()]).flatMap((row) => {
    const need = needOf(row);
    return need ? { ...need, name: prefixes.get(row) + nameOf(row) } : [];
  });
  const columns: Column<Need & { name: string }>[] = [
    { title: "", cell: ({ name }) => name, paint: () => style.bold, minWidth: 24, keepApart: true },
    { title: "", cell: ({ verb }) => verb, paint: ({ verb }) => STATE_PAINTS[verb] },
    { title: "", cell: ({ since }) => (since ? ageOf(since) : ""), alignRight: true, unlessEmpty: true },
    { title: "", cell: ({ why }) => why, minWidth: 10 },
  ];
  // The columns have no titles, so the heading takes the table's first line.
  return needy.length > 0 ? [style.bold("Needs you") + renderTable(columns, needy)] : [];
}

export class Board {
  private readonly leases: LeaseReport[];
  private readonly kept: Kept[];
  private readonly sessions: Session[];

  constructor(
    { leases, awaitingMerge, sessions }: Shown,
    private readonly selected: Row | undefined,
  ) {
    this.leases = byUrgency(leases);
    this.kept = byUrgency(awaitingMerge);
    this.sessions = byUrgency(sessions);
  }

  renderLeases(): string {
    return renderTable<LeaseReport>(
      [
        ...this.naming(),
        {
          title: "STATE",
          cell: ({ state }) => state,
          paint: ({ state }) => STATE_PAINTS[state] ?? style.magenta,
          worth: 22,
        },
        FOR,
        // INTO is shown only if the targets differ, as when one lease is stacked on another.
        ...(new Set(this.leases.flatMap(({ target }) => target ?? [])).size > 1 ? [this.into()] : []),
        ...this.progress(),
        AT_RISK,
        SIZE,
        { title: "PORTS", cell: ({ ports }) => Object.values(ports).join(" "), worth: 11, unlessEmpty: true },
        { title: "NOTE", cell: noteOf, minWidth: 16, worth: 10, unlessEmpty: true },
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
          cell: (lease) => (lease.leaseId === lease.shortName ? "" : lease.leaseId),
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
          cell: (kept) => (kept.branch === kept.shortName ? "" : kept.branch),
          worth: 1,
          unlessEmpty: true,
        },
      ],
      this.kept,
    );
  }

  renderSessions(): string {
    return renderTable<Session>(
      [
        ...this.naming("WHERE"),
        { title: "STATE", cell: ({ agent }) => agent.status, paint: ({ agent }) => STATE_PAINTS[agent.status] },
        FOR,
        { title: "CLIENT", cell: ({ agent }) => agent.client ?? "", worth: 11 },
        {
          title: "NOTE",
          cell: ({ agent }) => shorten(agent.message ?? "", MOST_NOTE_WIDTH),
          minWidth: 16,
          worth: 10,
          unlessEmpty: true,
        },
      ],
      this.sessions,
    );
  }

  private naming(title = "NAME"): Column<Row>[] {
    const pointer: Column<Row> = { title: " ", cell: (row) => (row === this.selected ? POINTER : "") };
    return [
      ...(this.selected ? [pointer] : []),
      {
        title,
        cell: nameOf,
        paint: (row) => (row === this.selected ? (text) => style.inverse(style.bold(text)) : style.bold),
        minWidth: LEAST_NAME_WIDTH,
        keepApart: true,
      },
      {
        title: "TASK",
        cell: (row) => oneLine(row.purpose) || sharedNameOf(row),
        minWidth: 18,
        worth: 21,
        unlessEmpty: true,
      },
    ];
  }

  private into(): Column<Pick<Kept, "target">> {
    const cell = ({ target }: Pick<Kept, "target">) => {
      const lower = target && this.leases.find(({ branch }) => branch === target);
      return lower ? lower.shortName : (target ?? "");
    };
    return { title: "INTO", cell, minWidth: 6, worth: 13 };
  }

  private progress(): Column<Attempt>[] {
    const lines = ({ changes }: Attempt) =>
      !changes ? "?" : changes.files > 0 ? `+${changes.insertions} -${changes.deletions}` : "";
    const commits = ({ ahead, behind }: Attempt) =>
      [ahead > 0 && `↑${ahead}`, behind > 0 && `↓${behind}`].filter(Boolean).join(" ");
    const rivals = ({ conflicts }: Attempt) => conflicts.map((conflict) => this.rivalNamed(conflict.with)).join(", ");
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

  /** A conflict gives the other side's rid or branch. This finds its name on the board. */
  private rivalNamed(name: string): string {
    const row =
      this.leases.find(({ rid }) => rid === name) ??
      [...this.leases, ...this.kept].find(({ branch }) => branch === name);
    return row?.shortName ?? name;
  }
}

/** The lease's own name, if the NAME column cannot use it because another lease has it too. */
function sharedNameOf(row: Row): string {
  const name = isSession(row) || !("status" in row) ? "" : (row.name ?? row.rid);
  return name === nameOf(row) || /[0-9a-f]{7}/.test(name) ? "" : name;
}

/** A heartbeat's note while it works, and afterwards its last word. */
function noteOf({ note, agent }: LeaseReport): string {
  return agent?.status === "idle" && agent.message ? shorten(agent.message, MOST_NOTE_WIDTH) : oneLine(note ?? "");
}

/** Empty for the branch that treeward made, which would only repeat the folder's name. */
function unexpectedBranch({ head, branch, path }: LeaseReport): string {
  const current = head ?? branch ?? "";
  return current === branch && current.endsWith(basename(path))
    ? ""
    : current.replace(/^([0-9a-f]{10})[0-9a-f]{30,}$/, "$1");
}

/** "#12, CI passed, approved", or briefly "#12 ✓ approved". */
export function describeRequest(pr: Attempt["pr"], briefly = false): string {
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

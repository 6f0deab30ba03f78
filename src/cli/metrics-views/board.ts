// The status board of `lease-stats`.

import { basename } from "node:path";
import { plural, printable } from "../../engine/platform/text";
import { formatDuration, isPast } from "../../engine/platform/units";
import type { Discrepancy, Leak, LeaseStats, Share } from "../../engine/reporting/metrics/lease-stats";
import { type Column, renderFields, renderTable, shorten } from "../framework/table";
import { style, terminalWidth } from "../framework/terminal";
import { describeLifetimes, figure, listCounts } from "./figures";

const LEVELS = "▁▂▃▄▅▆▇█";

/** Each fate has a shade of its own, so that a bar reads without colour too. */
const SEGMENTS = [
  { name: "active", mark: "█", paint: style.green, size: ({ active }: Share) => active },
  { name: "leaked", mark: "▒", paint: style.red, size: ({ leaked }: Share) => leaked },
  { name: "ended", mark: "░", paint: style.dim, size: ({ count, active, leaked }: Share) => count - active - leaked },
];

const BAR_LEGEND = SEGMENTS.map(({ name, mark, paint }) => `${paint(mark)} ${style.dim(name)}`).join("  ");

const MOST_ROLES = 10;
const MOST_DIFFERENCES = 5;

export function boardWidth(): number {
  const width = terminalWidth();
  return width === Infinity ? 80 : Math.max(40, Math.min(width, 160));
}

export function renderBoard(home: string, stats: LeaseStats): string {
  if (stats.rate.totalSpawn === 0 && stats.files.live === 0) return "No leases yet.";
  const width = boardWidth();
  const title = `${style.bold(`Leases of ${printable(basename(home))}`)}, over ${plural(stats.sessions, "session")}`;
  const panels = [totals, roles, overTime, leaks, differences].map((panel) => panel(stats, width));
  return [title, ...panels.filter(Boolean)].join("\n\n");
}

function totals({ rate, files, perIsolation, perRid }: LeaseStats, width: number): string {
  const fromEvents = [rate.estimatedActive, rate.estimatedLeaked, rate.totalTerminal, rate.totalSpawn];
  const rows = [
    { source: "From events", counts: fromEvents },
    { source: "Lease files", counts: [files.active, files.leaked] },
  ];
  const columns = ["ACTIVE", "LEAKED", "ENDED", "SPAWNED"].map(
    (title, index): Column<(typeof rows)[number]> => ({
      title,
      alignRight: true,
      cell: ({ counts }) => counts.map(figure)[index] ?? "",
      paint: ({ counts }) => (title === "LEAKED" && counts[index] ? style.red : undefined),
    }),
  );
  const busiest = perRid.filter(({ count }) => count > 1).map(({ rid, count }) => `${rid} ×${figure(count)}`);
  const facts = renderFields([
    ["Lifetime", describeLifetimes(rate)],
    ["Isolation", listCounts(Object.fromEntries(perIsolation.map(({ isolation, count }) => [isolation, count])))],
    ["Busiest", busiest.slice(0, 5).join(", ")],
  ]);
  const table = renderTable([{ title: "", cell: ({ source }) => source }, ...columns], rows, width);
  return [table, facts.replace(/.+/g, (line) => shorten(line, width))].filter(Boolean).join("\n\n");
}

function roles({ perRole }: LeaseStats, width: number): string {
  const shown = perRole.slice(0, MOST_ROLES);
  const longest = shown[0]?.count;
  if (longest === undefined) return "";
  const count = (title: string, field: keyof Share): Column<Share> => ({
    title,
    alignRight: true,
    cell: (share) => figure(share[field]),
  });
  const name = { title: "ROLE", cell: ({ role }: { role: string }) => shorten(printable(role), Math.floor(width / 4)) };
  const columns = [name, count("ACTIVE", "active"), count("LEAKED", "leaked"), count("ALL", "count")];
  const [header = "", ...lines] = renderTable<(typeof shown)[number]>(columns, shown, width).split("\n");
  const room = width - Bun.stringWidth(header) - 2;
  const legend = Bun.stringWidth(BAR_LEGEND) <= room ? `  ${BAR_LEGEND}` : "";
  const bars = shown.map((share, index) => `${lines[index]}  ${bar(share, longest, room)}`);
  return [header + legend, ...bars, ...rest(perRole.length - shown.length)].join("\n");
}

function overTime({ timeline }: LeaseStats, width: number): string {
  if (!timeline) return "";
  const start = `${formatDuration(Date.parse(timeline.to) - Date.parse(timeline.from))} ago`;
  return [
    `${style.bold("Live leases")}, at most ${figure(Math.max(...timeline.peaks))} at once`,
    sparkline(timeline.peaks),
    style.dim(start + "now".padStart(width - start.length)),
  ].join("\n");
}

/** Leases that one command clears stand together, above it. A command is never cut short. */
function leaks({ leaked }: LeaseStats, width: number): string {
  if (leaked.length === 0) return style.green("Nothing has leaked.");
  const groups = Map.groupBy(leaked, ({ clearWith }) => clearWith);
  const ordered = [...groups.values()].flat();
  const columns: Column<Leak>[] = [
    { title: "LEAKED", cell: ({ leaseId }) => leaseId, paint: () => style.red },
    { title: "RID", cell: ({ rid }) => rid, minWidth: 8 },
    { title: "ROLE", cell: ({ role }) => role, minWidth: 6 },
    { title: "WHY", cell: whyLeaked, minWidth: 16 },
  ];
  const [header, ...lines] = renderTable(columns, ordered, width).split("\n");
  const body = [...groups].flatMap(([command, { length }]) => [
    ...lines.splice(0, length),
    `  ${style.dim("clear with")} ${style.cyan(command)}`,
  ]);
  return [header, ...body].join("\n");
}

function whyLeaked({ expiresAt, reason }: Leak): string {
  const expiry = isPast(expiresAt) && `expired ${formatDuration(Date.now() - Date.parse(expiresAt))} ago`;
  return [reason, expiry].filter(Boolean).join("; ");
}

function differences({ differences: { count, examples } }: LeaseStats, width: number): string {
  if (count === 0) return "";
  const shown = examples.slice(0, MOST_DIFFERENCES);
  const columns: Column<Discrepancy>[] = [
    { title: "DIFFERS", cell: ({ leaseId }) => leaseId, paint: () => style.yellow, minWidth: 10 },
    { title: "RID", cell: ({ rid }) => rid, minWidth: 8 },
    { title: "IN EVENTS", cell: ({ inEvents }) => inEvents },
    { title: "ON FILE", cell: ({ onFile }) => onFile },
  ];
  return [renderTable(columns, shown, width), ...rest(count - shown.length)].join("\n");
}

function rest(count: number): string[] {
  return count > 0 ? [style.dim(`and ${figure(count)} more`)] : [];
}

/** Zero is a dot, so that any live lease stands out from none. */
function sparkline(values: number[]): string {
  const highest = Math.max(...values);
  const marks = values.map((value) => LEVELS[Math.ceil((value / highest) * LEVELS.length) - 1] ?? "·");
  return marks.join("").replace(/[^·]+/g, style.cyan).replace(/·+/g, style.dim);
}

/** At most `width` cells, which `longest` leases would fill. A single lease always gets a cell. */
function bar(share: Share, longest: number, width: number): string {
  const cellsPerLease = (width - SEGMENTS.length) / longest;
  return SEGMENTS.map(({ mark, paint, size }) => paint(mark.repeat(Math.ceil(size(share) * cellsPerLease)))).join("");
}

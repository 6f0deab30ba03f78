import { isatty } from "node:tty";
import type { Project } from "../../engine/config/project";
import type { ListedEntry } from "../../engine/history/log";
import { entryById, listEntries } from "../../engine/history/log";
import { patchOf } from "../../engine/history/patch";
import { completeAllSteps } from "../../engine/history/pauses";
import { findCheckout, keyOf } from "../../engine/lifecycle/checkpoints";
import { TreewardError } from "../../engine/platform/errors";
import { treeward } from "../../engine/platform/next-action";
import { printable, printableLines, someOf } from "../../engine/platform/text";
import { timestamp } from "../../engine/platform/units";
import { LeaseNames } from "../../engine/state/names";
import { ageOf } from "../board/rows";
import { defineCommand } from "../framework/command";
import { countFlag, durationFlag } from "../framework/parse";
import type { CommandResult } from "../framework/result";
import type { Column } from "../framework/table";
import { renderTable } from "../framework/table";
import { style } from "../framework/terminal";
import { projectAround } from "./checkpoint-view";
import { leaseFlags, leaseName } from "./flags";

const MOST_ROWS = 50;

const COLUMNS: Column<ListedEntry>[] = [
  { title: "ID", cell: ({ id }) => String(id), alignRight: true, paint: () => style.cyan },
  { title: "WHEN", cell: ({ at }) => `${ageOf(at)} ago`, alignRight: true },
  { title: "WHO", cell: ({ actor }) => actor.replace(/([\w-]{8})[\w-]+/g, "$1"), minWidth: 6, worth: 10 },
  { title: "WHERE", cell: whereOf, minWidth: 8 },
  {
    title: "WHAT",
    cell: ({ summary, isUndone }) => `${isUndone ? "(undone) " : ""}${summary.replace(/\s+/g, " ")}`,
    minWidth: 24,
  },
  {
    title: "FILES",
    cell: ({ paths, pathCount }) => (pathCount > 2 ? `${paths[0]} and ${pathCount - 1} more` : paths.join(", ")),
    minWidth: 12,
    worth: 11,
    unlessEmpty: true,
  },
];

export default defineCommand({
  details:
    "It lists each step of an agent that changed something, and each of treeward's own operations, the newest first.",
  examples: ["treeward log --since 12h", "treeward log login-fix", "treeward log --show 42"],
  args: {
    ...leaseFlags(),
    lease: {
      ...leaseFlags().lease,
      description: "Only this lease, or the checkout at this path (default: the whole repository)",
    },
    since: { type: "string", valueHint: "DURATION", description: "Only entries this recent, such as 12h" },
    limit: {
      type: "string",
      valueHint: "N",
      description: `Only the newest N (default: ${MOST_ROWS}, or all with --since or --json)`,
    },
    show: { type: "string", valueHint: "ID", description: "Print this entry with its patch" },
  },
  async run(args, context) {
    const [sinceMs, shown, wanted] = [
      durationFlag("since", args.since),
      countFlag("show", args.show),
      leaseName(args, context),
    ];
    const most = countFlag("limit", args.limit) ?? (context.json || sinceMs !== undefined ? undefined : MOST_ROWS);
    const project = await projectAround(wanted.dir, context);
    await completeAllSteps(project, "before a look at the log");
    if (shown !== undefined) return show(project, shown, context.json);

    const key = wanted.name === undefined ? undefined : keyOf(await findCheckout(project, wanted));
    const found = listEntries(project, {
      key,
      since: sinceMs === undefined ? undefined : timestamp(Date.now() - sinceMs),
      most: most && most + 1,
    });
    const entries = found.slice(0, most);
    return {
      data: { entries: context.json ? entries.map(viewOfEntry) : [] },
      text: context.json
        ? undefined
        : entries.length > 0
          ? renderTable(COLUMNS, underPresentNames(project, entries))
          : "Nothing is in the log.",
      warnings: found.length > entries.length ? [`These are the newest ${most}; --since or --limit shows more.`] : [],
    };
  },
});

async function show(project: Project, id: number, json: boolean): Promise<CommandResult> {
  const entry = entryById(project, id);
  if (!entry) throw new TreewardError("CHECKPOINT_NOT_FOUND", `The log has no entry ${id}.`, [treeward("log")]);
  const patch = await patchOf(project, entry);
  const moves = entry.refs.map(
    ({ name, from, to }) => `${name}: ${from?.slice(0, 10) ?? "(none)"} to ${to?.slice(0, 10) ?? "(none)"}`,
  );
  const hasExpired = entry.checkout !== null && patch === undefined;
  const view = viewOfEntry({ ...entry, pathCount: entry.paths.length });
  return {
    data: { entries: [view], patch: patch ?? "" },
    text: json || !patch ? undefined : (isatty(1) ? painted(printableLines(patch)) : patch).replace(/\n$/, ""),
    notes: [`Entry ${id}, by ${entry.actor} at ${entry.at}: ${entry.summary}`, ...moves].map(printable),
    warnings: hasExpired ? ["Its checkpoints have expired, so it has no patch any more."] : [],
    nextActions: entry.checkout
      ? []
      : entry.leases.flatMap((lease) => (lease.change === "ended" && !patch ? treeward("diff", lease) : [])),
  };
}

function painted(patch: string): string {
  return patch.replace(/^\+.*$/gm, (line) => style.green(line)).replace(/^-.*$/gm, (line) => style.red(line));
}

function viewOfEntry({ id, at, kind, actor, leases, summary, paths, isUndone, refs, pathCount }: ListedEntry) {
  const { leaseId = null, rid = null } = leases[0] ?? {};
  const moves = refs.map(({ name, from, to }) => ({ name, from, to }));
  return {
    id: String(id),
    at,
    kind,
    actor,
    leaseId,
    rid,
    summary,
    paths,
    pathCount,
    refs: moves,
    undone: isUndone,
  };
}

/** A sub-agent's lease is named after its spawn has been logged, so the names in the log may be out of date. */
function underPresentNames(project: Project, entries: ListedEntry[]): ListedEntry[] {
  const [names, known] = [new LeaseNames(project), new Map<string, string | undefined>()];
  return entries.map((entry) => {
    const leases = entry.leases.map((lease) => {
      const name = known.getOrInsertComputed(lease.leaseId, (leaseId) => names.ofId(leaseId));
      return { ...lease, name: name ?? lease.name };
    });
    const [then, now] = [entry.leases[0], leases[0]];
    const summary =
      entry.kind === "spawn" && then && now
        ? entry.summary.replace(` ${then.name}`, () => ` ${now.name}`)
        : entry.summary;
    return { ...entry, leases, summary };
  });
}

function whereOf({ leases, checkout }: ListedEntry): string {
  const names = leases.map(({ name }) => name);
  if (names.length > 0) return someOf(names, 2);
  return checkout === "main" ? "main checkout" : "unmanaged tree";
}

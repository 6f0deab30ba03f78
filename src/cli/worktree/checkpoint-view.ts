// What the commands for checkpoints share.

import type { Project } from "../../engine/config/project";
import type { ReturnPlan } from "../../engine/history/plan";
import type { CheckpointSummary } from "../../engine/history/summary";
import { findCheckout } from "../../engine/lifecycle/checkpoints";
import { canonical, entryAt } from "../../engine/platform/files";
import { locateOutermost } from "../../engine/platform/git/locate";
import { printable, someOf } from "../../engine/platform/text";
import type { Context } from "../framework/context";
import type { Flags } from "../framework/flags";
import { shorten } from "../framework/table";
import { leaseFlags, leaseName } from "./flags";

const SUMMARY_WIDTH = 60;

export const CHECKOUT_FLAGS = {
  ...leaseFlags(),
  lease: {
    ...leaseFlags().lease,
    description: "A lease, or a path in any checkout (default: the checkout you stand in)",
  },
} as const satisfies Flags;

/** In a submodule, it is the checkout around it that has the checkpoints. */
export async function projectAround(dir: string, context: Context): Promise<Project> {
  const outermost = (await locateOutermost(canonical(dir)))?.checkout;
  return context.project({ despiteErrors: true, dir: entryAt(dir) && outermost });
}

export async function openCheckout(args: Parameters<typeof leaseName>[0], context: Context) {
  const wanted = leaseName(args, context);
  const project = await projectAround(wanted.dir, context);
  return { project, found: await findCheckout(project, wanted) };
}

export function describeHoldings({ holds, leftOut, tip }: CheckpointSummary): string {
  const all = [...holds, ...(leftOut.length > 0 ? [`${leftOut.length} left out`] : [])];
  return all.join(", ") || `no changes to ${tip?.slice(0, 10) ?? "an empty branch"}`;
}

/** What a rewind or an undo has changed in a checkout, for `--json`. */
export function viewOfPlan({ files, refs, left }: ReturnPlan) {
  const { removed = [], restored = [] } = Object.groupBy(files, ({ type }) =>
    type === "absent" ? "removed" : "restored",
  );
  return {
    restored: restored.map(({ path }) => path),
    removed: removed.map(({ path }) => path),
    left,
    head: refs.head ?? null,
    branches: refs.branches.flatMap(({ name }) => (name === refs.head?.branch ? [] : name)),
    stashEntries: refs.stash.flatMap(({ isDropped, message }) => (isDropped ? message : [])),
  };
}

/** The same for a person, in lines that follow a headline. */
export function describePlan(plan: ReturnPlan, inFull: boolean): string[] {
  const { restored, removed, left, head, branches, stashEntries } = viewOfPlan(plan);
  const written = new Set([...restored, ...removed]);
  const onlyStaged = plan.index.map(({ path }) => path).filter((path) => !written.has(path));
  const rows: [string, string[]][] = [
    ["restored", restored],
    ["removed", removed],
    ["index", onlyStaged],
    ["HEAD", head ? [[head.branch, head.tip?.slice(0, 10)].filter(Boolean).join(" at ")] : []],
    ["branch", branches],
    ["stash", stashEntries],
    ["left", left],
  ];
  return rows.flatMap(([label, items]) =>
    items.length > 0 ? `  ${label.padEnd(8)}  ${someOf(items, inFull ? items.length : 5)}` : [],
  );
}

export function inOneLine(text: string): string {
  return shorten(printable(text.replace(/\s+/g, " ")), SUMMARY_WIDTH);
}

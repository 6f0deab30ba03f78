// What the three commands for checkpoints share.

import { findCheckout } from "../../engine/lifecycle/checkpoints";
import { canonical, entryAt } from "../../engine/platform/files";
import { locateOutermost } from "../../engine/platform/git/locate";
import type { Checkpoint } from "../../engine/tree/checkpoints/history";
import { sizeOf } from "../../engine/tree/entries";
import type { Context } from "../framework/context";
import type { Flags } from "../framework/flags";
import { leaseFlags, leaseName } from "./flags";

export const CHECKOUT_FLAGS = {
  ...leaseFlags(),
  lease: {
    ...leaseFlags().lease,
    description: "A lease, or a path in any checkout (default: the checkout you stand in)",
  },
} as const satisfies Flags;

/** In a submodule, it is the checkout around it that has the checkpoints. */
export async function openCheckout(args: Parameters<typeof leaseName>[0], context: Context) {
  const wanted = leaseName(args, context);
  const outermost = (await locateOutermost(canonical(wanted.dir)))?.checkout;
  const project = await context.project({ despiteErrors: true, dir: entryAt(wanted.dir) && outermost });
  return { project, found: await findCheckout(project, wanted) };
}

export function viewOfCheckpoint(checkpoint: Checkpoint) {
  const { number, at, cause, reason, tip, branch, holds, files, leftOut, branches, stash } = checkpoint;
  return {
    number,
    at,
    cause,
    reason,
    tip,
    branch,
    holds,
    leftOut,
    bytes: sizeOf(files),
    files: files.flatMap(({ type, path }) => (type === "file" || type === "link" ? path : [])),
    branches: branches.map(({ name }) => name),
    stashEntries: stash.flatMap(({ isDropped, message }) => (isDropped ? message : [])),
  };
}

export function describeHoldings({ holds, leftOut, tip }: Checkpoint): string {
  const all = [...holds, ...(leftOut.length > 0 ? [`${leftOut.length} left out`] : [])];
  return all.join(", ") || `no changes to ${tip?.slice(0, 10) ?? "an empty branch"}`;
}

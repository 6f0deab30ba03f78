import { SYNC_STRATEGIES } from "../../engine/config/schema";
import type { Synced } from "../../engine/landing/sync/sync";
import { sync } from "../../engine/landing/sync/sync";
import { explain, TreewardError } from "../../engine/platform/errors";
import { treeward } from "../../engine/platform/next-action";
import { printable, someOf } from "../../engine/platform/text";
import { knownCallerOf } from "../../engine/sessions/caller-notes";
import type { Lease } from "../../engine/state/lease";
import { label } from "../../engine/state/lease";
import { spellIn } from "../../engine/state/names";
import { defineCommand } from "../framework/command";
import { DRY_RUN_FLAG, LEASES_FLAG, sourcesNamed } from "./flags";
import { reportFailures } from "./setbacks";

const MOST_PATHS = 50;

export default defineCommand({
  details:
    "It fetches, and merges or rebases each lease with its reviewers' commits and its target. Uncommitted work comes along, and a conflict changes nothing. " +
    "A tree whose agent is in the middle of a turn is synced when that turn ends. Without a name, it syncs the lease that you stand in.",
  examples: ["treeward sync --all", "treeward sync login-fix --strategy rebase"],
  args: {
    lease: LEASES_FLAG,
    all: {
      type: "boolean",
      description: "Every live lease, except those opened on an existing branch, a request or a tag",
    },
    strategy: {
      type: "enum",
      options: [...SYNC_STRATEGIES],
      description: "How to take the target in (default: sync.strategy, or as git's pull.rebase says)",
    },
    "no-fetch": { type: "boolean", description: "Use the remote's branches as they were last fetched" },
    "dry-run": { ...DRY_RUN_FLAG, description: "Fetch, show what would be done, and change no lease" },
  },

  async run({ all, strategy, "dry-run": dryRun = false }, context) {
    // citty reads a flag that starts with "no-" as the negation of another.
    const skipFetch = "no-fetch" in context.given;
    const project = await context.project();
    const wanted = sourcesNamed(project, context, all);
    const flags = [...(strategy ? ["--strategy", strategy] : []), ...(dryRun ? ["--dry-run"] : [])];
    const callerOf = (lease: Lease) => knownCallerOf(project, context, lease);
    const result = await sync(project, wanted, { strategy, dryRun, skipFetch, callerOf }).catch((error) => {
      const { code, message } = explain(error);
      if (code !== "FETCH_FAILED") throw error;
      const names = wanted === "all" ? ["--all"] : wanted;
      throw new TreewardError(code, `${message} Nothing was changed.`, [
        treeward("sync", ...names, ...flags, "--no-fetch"),
      ]);
    });

    const { synced, deferred, skipped, failures, warnings } = result;
    const outcome = dryRun ? "would not sync" : "did not sync";
    const { failed, ...report } = reportFailures(failures, outcome, (leases) =>
      treeward("sync", ...leases, ...flags, ...(skipFetch ? ["--no-fetch"] : [])),
    );
    const lines = [
      ...synced.map((one) => describe(one, dryRun)),
      ...deferred.map(
        ({ lease, reason }) =>
          `${label(lease)} ${reason}, and ${dryRun ? "would be" : "is"} synced when that turn ends.`,
      ),
      ...skipped.map(({ lease, reason }) => `${label(lease)} ${reason}.`),
    ];
    const reasonsOf = (passed: typeof skipped) =>
      passed.map(({ lease: { leaseId, rid }, reason }) => ({ leaseId, rid, reason }));
    return {
      ...report,
      data: { dryRun, synced: synced.map(viewOf), deferred: reasonsOf(deferred), skipped: reasonsOf(skipped), failed },
      text: lines.length + failed.length > 0 ? lines.map(printable).join("\n") : "There is nothing to sync.",
      notes: synced.length > 0 && !dryRun ? [`To undo: ${spellIn(project, treeward("undo"))}`] : [],
      warnings,
    };
  },
});

function viewOf({ lease: { leaseId, rid }, before, commit, paths, wasPrepared }: Synced) {
  return { leaseId, rid, before, commit, paths, prepared: wasPrepared };
}

function describe({ lease, onto, paths }: Synced, dryRun: boolean): string {
  const changed = paths.length > 0 ? `, which ${dryRun ? "changes" : "changed"} ${someOf(paths, MOST_PATHS)}` : "";
  return `${dryRun ? "Would sync" : "Synced"} ${label(lease)} with ${onto.join(" and ")}${changed}.`;
}

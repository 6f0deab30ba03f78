import type { Project } from "../../engine/config/project";
import { findLiveOrCollected } from "../../engine/lifecycle/collected";
import { execute } from "../../engine/lifecycle/exec";
import { restoreLease, sharedWithFormer } from "../../engine/lifecycle/restore";
import { explain } from "../../engine/platform/errors";
import { ownershipOf } from "../../engine/sessions/caller-notes";
import type { EndedLease, Lease } from "../../engine/state/lease";
import { isEnded, label, warningsOf } from "../../engine/state/lease";
import { requireActive } from "../../engine/state/store";
import { defineCommand } from "../framework/command";
import type { Context } from "../framework/context";
import { usage } from "../framework/parse";
import { isInteractive, narrator } from "../framework/terminal";
import { leaseFlags, leasesNamed } from "./flags";

export default defineCommand({
  details:
    "The command gets the lease's variables and ports, and runs in its container if it has one. treeward exits with its status. " +
    "A tree that gc or the sweep has collected is brought back first. " +
    "With --all it runs in each lease in turn, and the status is that of the first one to fail.",
  examples: ["treeward exec login-fix -- npm test", "treeward exec --all -- git status --short"],
  args: { ...leaseFlags(), all: { type: "boolean", description: "In every live lease" } },
  trailing: "-- COMMAND...",
  async run(args, context) {
    const { trailing: argv, json } = context;
    if (argv.length === 0) throw usage("Give the command after --");
    const project = await context.project();
    const leases = leasesNamed(project, args, context, findLiveOrCollected);
    const runIn = (lease: Lease) =>
      execute(project, requireActive(project, lease), { argv, terminal: isInteractive(), keepStdout: json });
    if (!args.all && leases[0]) {
      const [found] = leases;
      const { exitCode } = await runIn(isEnded(found) ? await bringBack(project, found, context) : found);
      return { data: { leaseId: found.leaseId, exitCode, restored: isEnded(found) }, exitCode };
    }

    const warnings: string[] = [];
    const results: { leaseId: string; rid: string; exitCode: number }[] = [];
    for (const lease of leases) {
      narrator.log(`In ${label(lease)}:`);
      const { exitCode, cancelled } = await runIn(lease).catch((error) => {
        narrator.error(explain(error).message);
        return { exitCode: 1, cancelled: false };
      });
      results.push({ leaseId: lease.leaseId, rid: lease.rid, exitCode });
      if (exitCode !== 0) warnings.push(`It ended with status ${exitCode} in ${label(lease)}.`);
      if (cancelled) break;
    }
    const exitCode = results.find((result) => result.exitCode !== 0)?.exitCode ?? 0;
    return {
      data: { results, exitCode },
      exitCode,
      notes: leases.length === 0 ? ["No leases."] : [],
      warnings,
    };
  },
});

/** Reports the restore at once and not with the result, since the command may run for hours. */
async function bringBack(project: Project, ended: EndedLease, context: Context): Promise<Lease> {
  const ownership = sharedWithFormer(ended, await ownershipOf(project, context));
  const lease = await restoreLease(project, ended, { ownership });
  narrator.log(`Restored ${label(lease)}, which had been collected (${ended.ending.reason}).`);
  for (const warning of warningsOf(lease)) narrator.warn(warning);
  return lease;
}

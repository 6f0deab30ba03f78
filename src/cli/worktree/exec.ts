import { execute } from "../../engine/lifecycle/exec";
import { explain } from "../../engine/platform/errors";
import type { Lease } from "../../engine/state/lease";
import { label } from "../../engine/state/lease";
import { findLive } from "../../engine/state/lookup";
import { requireActive } from "../../engine/state/store";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { isInteractive, narrator } from "../framework/terminal";
import { leaseFlags, leasesNamed } from "./flags";

export default defineCommand({
  details:
    "The command gets the lease's variables and ports, and runs in its container if it has one. treeward exits with its status. " +
    "With --all it runs in each lease in turn, and the status is that of the first one to fail.",
  examples: ["treeward exec login-fix -- npm test", "treeward exec --all -- git status --short"],
  args: { ...leaseFlags(), all: { type: "boolean", description: "In every live lease" } },
  trailing: "-- COMMAND...",
  async run(args, context) {
    const { trailing: argv, json } = context;
    if (argv.length === 0) throw usage("Give the command after --");
    const project = await context.project();
    const leases = leasesNamed(project, args, context, findLive);
    const runIn = (lease: Lease) =>
      execute(project, requireActive(project, lease), { argv, terminal: isInteractive(), keepStdout: json });
    if (!args.all && leases[0]) {
      const { exitCode } = await runIn(leases[0]);
      return { data: { leaseId: leases[0].leaseId, exitCode }, exitCode };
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

import { execute } from "../../engine/lifecycle/exec";
import { findLive } from "../../engine/state/lookup";
import { requireActive } from "../../engine/state/store";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { isInteractive } from "../framework/terminal";
import { leaseFlags, leaseName } from "./flags";

export default defineCommand({
  details:
    "The command gets the lease's variables and ports, and runs in its container if it has one. treeward exits with its status.",
  examples: ["treeward worktree exec login-fix -- npm test"],
  args: leaseFlags(),
  trailing: "-- COMMAND...",
  async run(args, context) {
    const { trailing: argv, json } = context;
    if (argv.length === 0) throw usage("Give the command after --");
    const project = await context.project();
    const lease = requireActive(project, findLive(project, leaseName(args, context)));
    const { exitCode } = await execute(project, lease, { argv, terminal: isInteractive(), keepStdout: json });
    return { data: { leaseId: lease.leaseId, exitCode }, exitCode };
  },
});

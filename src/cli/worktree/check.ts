import { checkLeases } from "../../engine/landing/check-leases";
import { treeward } from "../../engine/platform/next-action";
import { formatDuration } from "../../engine/platform/units";
import { defineCommand } from "../framework/command";
import type { Column } from "../framework/table";
import { renderTable } from "../framework/table";
import { style } from "../framework/terminal";
import { offerTrust } from "../trust";
import { SOURCES_FLAG, sourcesNamed } from "./flags";
import { reportFailures } from "./setbacks";

type Row = Awaited<ReturnType<typeof checkLeases>>[number];

const COLUMNS: Column<Row>[] = [
  { title: "NAME", cell: ({ name }) => name, paint: () => style.bold },
  {
    title: "RESULT",
    cell: ({ run, error }) =>
      run ? (run.passed ? "passed" : "failed") : error?.code === "CONFLICT" ? "conflict" : "not run",
    paint: ({ error }) => (error ? style.red : style.green),
  },
  { title: "TIME", cell: ({ run }) => (run ? formatDuration(run.durationMs) : ""), alignRight: true },
  { title: "FILES", cell: ({ changes }) => `${changes?.files ?? "?"}`, alignRight: true },
  { title: "LINES", cell: ({ changes }) => (changes ? `+${changes.insertions} -${changes.deletions}` : "?") },
  { title: "CONFLICTS", cell: ({ rivals }) => rivals.join(", "), paint: () => style.red, minWidth: 10 },
];

export default defineCommand({
  details:
    "It runs the [land] checks on each lease's commits and uncommitted work, combined with its target, in a tree of its own. " +
    "The board shows the result, and land and push reuse a pass. Without a name, it checks the lease that you stand in.",
  examples: ["treeward check login-fix", "treeward check first-try second-try"],
  args: {
    lease: SOURCES_FLAG,
    all: { type: "boolean", description: "Every lease and kept branch that would bring something" },
    again: { type: "boolean", description: "Run the checks even on content that has passed them" },
  },

  async run({ all, again }, context) {
    const project = await context.project();
    const wanted = sourcesNamed(project, context, all);
    if (project.config.commands.repository.check?.length) await offerTrust(project, context);
    const warnings: string[] = [];
    const checked = await checkLeases(project, wanted, { again, warn: (warning) => warnings.push(warning) });

    const failures = checked.flatMap(({ candidate: { lease, branch, kind }, error }) =>
      error ? { lease: { ...lease, branch, wasLive: kind === "live" }, error } : [],
    );
    const { failed, ...report } = reportFailures(failures, "did not pass", (leases) => treeward("check", ...leases));
    return {
      ...report,
      data: { checked: checked.map(viewOf), failed },
      text: checked.length > 0 ? renderTable(COLUMNS, checked) : "There is nothing to check.",
      warnings,
    };
  },
});

function viewOf({ candidate: { lease, branch }, run, isReused = false, changes, conflicts }: Row) {
  const { passed = false, durationMs = 0, log = null } = run ?? {};
  return {
    leaseId: lease.leaseId,
    rid: lease.rid,
    branch,
    passed,
    durationMs,
    log,
    reused: isReused,
    changes,
    conflicts,
  };
}

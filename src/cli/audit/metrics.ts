import { auditSummary } from "../../engine/reporting/metrics/audit";
import { defineCommand } from "../framework/command";
import { renderAuditSummary } from "../metrics-views/audit-summary";

export default defineCommand({
  details: "Covers every session, unless --session names one.",
  examples: ["treeward audit metrics", "treeward audit metrics --json"],
  args: {},
  async run(_args, context) {
    const summary = auditSummary(await context.repository(), context.given.session?.[0]);
    const { warnings, ...data } = summary;
    return { data, text: renderAuditSummary(summary), warnings };
  },
});

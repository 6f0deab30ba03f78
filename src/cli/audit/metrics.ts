import { plural } from "../../engine/platform/text";
import { type AuditSummary, auditSummary } from "../../engine/reporting/metrics/audit";
import { defineCommand } from "../framework/command";
import { renderFields } from "../framework/table";
import { style } from "../framework/terminal";
import { describeFates, describeLifetimes, figure, moment } from "../metrics-views/figures";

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

function renderAuditSummary(summary: AuditSummary): string {
  const { events, sessions, from, to, gate, grants, dispatches, leases } = summary;
  if (from === null || to === null) return "No events yet.";
  const lifetimes = describeLifetimes(leases.rate);
  return [
    `${plural(events, "event")} in ${plural(sessions, "session")}, from ${moment(from)} to ${moment(to)}`,
    section("Gate", `${figure(gate.denied)} denied, ${figure(gate.asked)} put to the person`, gate.byCode),
    section(
      "Grants",
      `${figure(grants.issued)} issued, ${figure(grants.used)} used, ${figure(grants.revoked)} revoked`,
    ),
    section(
      "Dispatches",
      `${figure(dispatches.started)} started, ${figure(dispatches.finalized)} finalized`,
      dispatches.byOutcome,
    ),
    section("Leases", [describeFates(leases.rate), lifetimes].filter(Boolean).join("; lifetime "), leases.counts),
  ].join("\n\n");
}

function section(title: string, headline: string, counts: Record<string, number> = {}): string {
  const rows = Object.entries(counts).filter(([, count]) => count > 0);
  const details = renderFields(rows.map(([name, count]) => [`  ${name}`, figure(count)]));
  return `${style.bold(`${title}:`)} ${headline}\n${details}`.trimEnd();
}

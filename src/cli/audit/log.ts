import { auditLog, CATEGORIES } from "../../engine/reporting/metrics/audit";
import { defineCommand } from "../framework/command";
import { countFlag, durationFlag } from "../framework/parse";
import { renderEvents } from "../metrics-views/figures";

const DEFAULT_LIMIT = 200;

export default defineCommand({
  details: "Lists the events of every session in order of time, unless --session names one.",
  examples: ["treeward audit log --since 2h", "treeward audit log --category gate --limit 20"],
  args: {
    since: { type: "string", valueHint: "DURATION", description: "Only events this recent, such as 2h" },
    category: { type: "enum", options: [...CATEGORIES], description: "Only events of this category" },
    limit: { type: "string", valueHint: "N", description: `Only the newest N (default: ${DEFAULT_LIMIT})` },
  },
  async run(args, context) {
    const { warnings, ...data } = auditLog(await context.repository(), {
      sessionId: context.given.session?.[0],
      category: args.category,
      sinceMs: durationFlag("since", args.since),
      limit: countFlag("limit", args.limit) ?? DEFAULT_LIMIT,
    });
    const { events, matched } = data;
    if (matched === 0) return { data, notes: ["No events match."], warnings };
    const cut =
      matched > events.length ? [`These are the newest ${events.length} of ${matched}; --limit shows more.`] : [];
    return { data, text: renderEvents(events), warnings: [...warnings, ...cut] };
  },
});

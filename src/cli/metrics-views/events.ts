import { printable } from "../../engine/platform/text";
import { fieldText, type StoredEvent } from "../../engine/reporting/metrics/streams";
import { renderTable, shorten } from "../framework/table";
import { type Paint, style } from "../framework/terminal";
import { moment } from "./figures";

/** Enough of a UUID to tell sessions apart. */
const SESSION_WIDTH = 9;

/** The fields of `detail` that say what an event was about, in the order they read best. */
const TELLING_FIELDS = ["leaseId", "dispatchId", "token", "code", "outcome", "operation", "subject", "reason", "note"];

const PAINTS = new Map<unknown, Paint>([
  ["deny", style.red],
  ["autoRelease-failed", style.red],
  ["ask", style.yellow],
  ["autoRelease-skipped", style.yellow],
]);

export function renderEvents(events: StoredEvent[]): string {
  return renderTable<StoredEvent>(
    [
      { title: "TIME", cell: ({ ts }) => moment(ts), paint: () => style.dim },
      { title: "SESSION", cell: ({ sessionId }) => shorten(printable(sessionId), SESSION_WIDTH) },
      { title: "EVENT", cell: nameOf, paint: ({ detail }) => PAINTS.get(detail.kind), minWidth: 20 },
      { title: "DETAIL", cell: describe, minWidth: 12 },
    ],
    events,
  );
}

function nameOf({ category, detail }: StoredEvent): string {
  return detail.kind === category ? category : `${category} ${fieldText(detail.kind, "")}`;
}

function describe({ sliceRid, detail }: StoredEvent): string {
  const fields = [sliceRid ?? detail.rid, ...TELLING_FIELDS.map((name) => detail[name])];
  return fields.filter((field) => typeof field === "string" && field !== "").join("  ");
}

// What the live board says of the selected row.

import { plural, printable } from "../../engine/platform/text";
import { shorten } from "../framework/table";
import { style } from "../framework/terminal";
import type { Row } from "./rows";
import { ageOf, describeAgent, isSession, nameOf } from "./rows";
import { describeRequest } from "./tables";

const LABEL_WIDTH = "waits for  ".length;
export const PANE_HEIGHT = 8;

export function renderPane(row: Row, width: number): string[] {
  const { agent } = row;
  const title = [nameOf(row), agent && [agent.client, describeAgent(agent)].filter(Boolean).join(", ")];
  const heading = shorten(`── ${printable(title.filter(Boolean).join(" · "))} `, width);
  const field = (label: string, value: string | null | undefined, mostLines = 1) => {
    const room = Math.max(width - LABEL_WIDTH, 10);
    const lines = value ? Bun.wrapAnsi(printable(value), room, { hard: true }).split("\n") : [];
    return fitted(lines, mostLines, room).map((line, at) => style.dim((at ? "" : label).padEnd(LABEL_WIDTH)) + line);
  };
  const facts = factsOf(row).flatMap(([label, value]) => field(label, value));
  const message = field(
    agent?.status === "waiting" ? "waits for" : "last said",
    agent?.message,
    PANE_HEIGHT - 1 - facts.length,
  );
  const lines = [style.bold(heading) + style.dim("─".repeat(width - Bun.stringWidth(heading))), ...message, ...facts];
  return Array.from({ length: PANE_HEIGHT }, (_, at) => lines[at] ?? "");
}

function factsOf(row: Row): [label: string, value: string | null | undefined][] {
  if (isSession(row))
    return [
      ["task", row.purpose],
      ["folder", row.path],
    ];
  const { purpose, changes, paths, check, pr } = row;
  return [
    ["task", purpose],
    ["files", changes?.files ? `${plural(changes.files, "file")}: ${paths.join(", ")}` : undefined],
    ["check", check && `${check.status}, ${ageOf(check.at)} ago: ${check.log}`],
    ["request", pr && `${describeRequest(pr)}: ${pr.url}`],
  ];
}

/** Cuts from the middle, because an agent's question is usually in its last line. */
function fitted(lines: string[], most: number, room: number): string[] {
  if (lines.length <= most) return lines;
  if (most === 1) return [shorten(lines.join(" "), room)];
  return [...lines.slice(0, most - 2), shorten(`${lines[most - 2]} ${lines[most - 1]}…`, room), ...lines.slice(-1)];
}

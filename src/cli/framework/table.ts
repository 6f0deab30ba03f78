import { printable } from "../../engine/platform/text";
import { type Paint, style, terminalWidth } from "./terminal";

const GAP = "  ";

export interface Column<Row> {
  title: string;
  cell(row: Row): string;
  paint?(row: Row): Paint | undefined;
  alignRight?: boolean;
  /** Lets the column be cut to this width on a narrow terminal. */
  minWidth?: number;
  /** Cut from the start, for text such as a path whose end tells rows apart. */
  keepEnd?: boolean;
}

/** A table that fits the terminal by shortening its widest columns. Cells are made safe to print. */
export function renderTable<Row>(columns: Column<Row>[], rows: Row[], width = terminalWidth()): string {
  const laidOut = columns.map((column) => {
    const cells = rows.map((row) => printable(column.cell(row)));
    const natural = cells.reduce((widest, cell) => Math.max(widest, Bun.stringWidth(cell)), column.title.length);
    return { ...column, cells, width: natural };
  });
  let excess = laidOut.reduce((sum, column) => sum + column.width + GAP.length, -GAP.length) - width;
  for (; excess > 0; excess--) {
    const shrinkable = laidOut.filter((column) => column.width > (column.minWidth ?? Infinity));
    const [widest] = shrinkable.sort((a, b) => b.width - a.width);
    if (!widest) break;
    widest.width--;
  }
  const line = (cellOf: (column: (typeof laidOut)[number]) => [string, Paint | undefined]) =>
    laidOut
      .map((column) => {
        const [text, paint] = cellOf(column);
        const cut = (column.keepEnd ? shortenStart : shorten)(text, column.width);
        const padding = " ".repeat(column.width - Bun.stringWidth(cut));
        const painted = paint && cut ? paint(cut) : cut;
        return column.alignRight ? padding + painted : painted + padding;
      })
      .join(GAP)
      .trimEnd();
  return [
    line(({ title }) => [title, style.dim]),
    ...rows.map((row, index) => line(({ cells, paint }) => [cells[index] ?? "", paint?.(row)])),
  ].join("\n");
}

export function shorten(text: string, width: number): string {
  if (Bun.stringWidth(text) <= width) return text;
  const cut = Bun.sliceAnsi(text, 0, width, "…");
  // A cut through a double-width character keeps all of it.
  return Bun.stringWidth(cut) <= width ? cut : Bun.sliceAnsi(text, 0, width - 1, "…");
}

function shortenStart(text: string, width: number): string {
  if (Bun.stringWidth(text) <= width) return text;
  const chars = [...text].slice(-width);
  while (Bun.stringWidth(chars.join("")) >= width) chars.shift();
  return `…${chars.join("")}`;
}

/** Labels on the left, values aligned beside them. Rows without a value are left out. */
export function renderFields(fields: [label: string, value: string | undefined | null][]): string {
  const present = fields.filter((field): field is [string, string] => Boolean(field[1]));
  const width = Math.max(...present.map(([label]) => label.length));
  return present
    .map(([label, value]) => `${style.dim(printable(label).padEnd(width))}${GAP}${printable(value)}`)
    .join("\n");
}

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
  /** Cut from the middle, and never so far that two names look alike. */
  keepApart?: boolean;
  /** Fewer words for the same, for when the terminal is narrow. */
  brief?(row: Row): string;
  /** Lets the column be dropped on a narrow terminal, the lowest worth first. */
  worth?: number;
  /** Leave it out if it has nothing to say. */
  unlessEmpty?: boolean;
}

/** A column up to this worth is an extra, and is dropped before any other is shortened. */
const EXTRA = 9;

type LaidOut<Row> = Column<Row> & { cells: string[]; width: number };

/** Until the table fits: drops the extras, uses the brief cells, drops more columns, and cuts the widest. */
function fit<Row>(columns: Column<Row>[], rows: Row[], width: number): LaidOut<Row>[] {
  const layOut = (column: Column<Row>, cell = column.cell): LaidOut<Row> => {
    const cells = rows.map((row) => printable(cell(row)));
    const width = cells.reduce(
      (widest, text) => Math.max(widest, Bun.stringWidth(text)),
      Bun.stringWidth(column.title),
    );
    let { minWidth } = column;
    while (column.keepApart && minWidth !== undefined && minWidth < width && !shortenApart(cells, minWidth)) minWidth++;
    return { ...column, cells, width, minWidth };
  };
  let laidOut = columns
    .map((column) => layOut(column))
    .filter(({ unlessEmpty, cells }) => !unlessEmpty || cells.some(Boolean));
  const excess = (widthOf = (column: LaidOut<Row>) => column.width) =>
    laidOut.reduce((sum, column) => sum + widthOf(column) + GAP.length, -GAP.length) - width;
  const dropWhile = (isCrowded: () => boolean, mostWorth: number) => {
    const worths = laidOut.flatMap(({ worth }) => (worth !== undefined && worth <= mostWorth ? worth : []));
    for (const least of worths.sort((a, b) => a - b))
      if (isCrowded()) laidOut = laidOut.filter(({ worth }) => worth !== least);
  };

  dropWhile(() => excess() > 0, EXTRA);
  if (excess() > 0) laidOut = laidOut.map((column) => layOut(column, column.brief));
  dropWhile(() => excess((column) => Math.min(column.width, column.minWidth ?? column.width)) > 0, Infinity);
  for (let left = excess(); left > 0; left--) {
    const slack = (column: LaidOut<Row>) => column.width - (column.minWidth ?? Infinity);
    const [loosest] = laidOut.filter((column) => slack(column) > 0).sort((a, b) => slack(b) - slack(a));
    if (!loosest) break;
    loosest.width--;
  }
  return laidOut.map((column) =>
    column.keepApart ? { ...column, cells: shortenApart(column.cells, column.width) ?? column.cells } : column,
  );
}

/** A table that fits the terminal. Cells are made safe to print. */
export function renderTable<Row>(columns: Column<Row>[], rows: Row[], width = terminalWidth()): string {
  const laidOut = fit(columns, rows, width);
  const line = (cellOf: (column: LaidOut<Row>) => [string, Paint | undefined]) =>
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

/** Keeps as much of their starts as lets them all differ. Undefined if no cut to this width does. */
function shortenApart(texts: string[], width: number): string[] | undefined {
  const usual = Math.floor(width / 3);
  const ends = Array.from({ length: width - 2 }, (_, index) => index + 1);
  for (const end of ends.sort((a, b) => Math.abs(a - usual) - Math.abs(b - usual))) {
    const cut = texts.map((text) =>
      Bun.stringWidth(text) > width ? shorten(text, width - end) + shortenStart(text, end + 1).slice(1) : text,
    );
    if (new Set(cut).size === new Set(texts).size) return cut;
  }
  return undefined;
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

// bun run picture: draws docs/board.svg from what `treeward list` really prints at a terminal.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Lab } from "./bench/lab";
import { compile, PROJECT_DIR } from "./compile";
import { DEMO_FILES, playSubAgents } from "./demo";

const COLUMNS = 100;
const [CELL_WIDTH, LINE_HEIGHT, MARGIN] = [8.4, 22, 18];
/** By the code that turns each on. Any other code turns them all off. */
const CLASSES: Record<string, string> = { 1: "bold", 2: "dim", 31: "red", 32: "green", 35: "magenta", 36: "cyan" };
const STYLE = `
  text { font: 14px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1f2328 }
  rect { fill: #f6f8fa } .bold { font-weight: bold } .dim { fill: #656d76 }
  .red { fill: #cf222e } .green { fill: #1a7f37 } .magenta { fill: #8250df } .cyan { fill: #0969da }
  @media (prefers-color-scheme: dark) {
    text { fill: #e6edf3 } rect { fill: #161b22 } .dim { fill: #8d96a0 }
    .red { fill: #ff7b72 } .green { fill: #3fb950 } .magenta { fill: #d2a8ff } .cyan { fill: #58a6ff }
  }`;

const lab = new Lab(realpathSync(mkdtempSync(join(tmpdir(), "treeward-picture-"))));
try {
  await compile({ outfile: lab.binary });
  await Bun.write(join(PROJECT_DIR, "docs/board.svg"), draw(["$ treeward list", ...(await boardOfDemo())]));
} finally {
  rmSync(lab.root, { recursive: true, force: true, maxRetries: 5 });
}

async function boardOfDemo(): Promise<string[]> {
  const cwd = join(lab.root, "shop");
  for (const [path, content] of Object.entries(DEMO_FILES)) lab.write(join(cwd, path), content);
  for (const step of ["init -q -b main", "add -A", "commit -qm init"]) await lab.git(cwd, ...step.split(" "));
  for (const step of ["hooks install", "trust --yes"]) await lab.treeward(cwd, step.split(" "));
  const env = { ...lab.env, HOME: join(lab.root, "home"), TERM: "xterm" };
  playSubAgents(cwd, env);

  const chunks: Uint8Array[] = [];
  const { promise: closed, resolve } = Promise.withResolvers();
  const terminal = {
    cols: COLUMNS,
    data: (_: unknown, bytes: Uint8Array) => void chunks.push(bytes.slice()),
    exit: resolve,
  };
  await Promise.all([Bun.spawn([lab.binary, "list"], { cwd, env, terminal }).exited, closed]);
  return Buffer.concat(chunks).toString().trimEnd().split("\r\n");
}

function draw(lines: string[]): string {
  const [width, height] = [COLUMNS * CELL_WIDTH + 2 * MARGIN, lines.length * LINE_HEIGHT + 1.5 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}">`,
    "<title>The output of treeward list for four sub-agents</title>",
    `<style>${STYLE}\n</style>`,
    '<rect width="100%" height="100%" rx="8"/>',
    ...lines.map((line, row) => `<text y="${MARGIN + (row + 0.6) * LINE_HEIGHT}">${spansOf(line)}</text>`),
    "</svg>\n",
  ].join("\n");
}

/** Each cell is placed by its column, since fonts differ in width. */
function spansOf(line: string): string {
  let [column, spans] = [0, ""];
  for (const part of line.split("\x1b[")) {
    const [, code = "", text = part] = /^(\d+)m(.*)/.exec(part) ?? [];
    for (const { 0: words, index } of text.matchAll(/\S+( \S+)*/g)) {
      const x = (MARGIN + (column + index) * CELL_WIDTH).toFixed(1);
      spans += `<tspan x="${x}"${CLASSES[code] ? ` class="${CLASSES[code]}"` : ""}>${Bun.escapeHTML(words)}</tspan>`;
    }
    column += Bun.stringWidth(text);
  }
  return spans;
}

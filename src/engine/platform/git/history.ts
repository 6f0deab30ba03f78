// Compares commits by ancestry: how far a tip is ahead, and whether others contain it.

import { mapLimited } from "../parallel";
import { gitLines, tryGit } from "./run";

/** A tip, and the commit it is measured from. Without either, it is not ahead. */
interface Span {
  base: string | undefined;
  tip: string | null | undefined;
}

/** Adds to each span how many commits its tip has that its base has not. It takes one process for each base. */
export async function withCommitsAhead<Item extends Span>(cwd: string, spans: Item[]) {
  const moved = spans.filter(({ base, tip }) => base && tip && tip !== base);
  const counts = new Map<Item, number>();
  await mapLimited([...Map.groupBy(moved, ({ base }) => base)], async ([base, group]) => {
    const input = `${[...group.map(({ tip }) => tip), `^${base}`].join("\n")}\n`;
    const { stdout } = await tryGit(cwd, ["rev-list", "--parents", "--stdin"], { input });
    const rows = stdout.split("\n").map((line) => line.split(" "));
    const graph = new Map(rows.map(([id = "", ...parents]) => [id, parents]));
    for (const span of group) counts.set(span, reachableIn(graph, span.tip ?? ""));
  });
  return spans.map((span) => ({ ...span, ahead: counts.get(span) ?? 0 }));
}

export async function commitsAhead(cwd: string, span: Span): Promise<number> {
  const [counted] = await withCommitsAhead(cwd, [span]);
  return counted?.ahead ?? 0;
}

function reachableIn(graph: Map<string, string[]>, tip: string): number {
  const reached = new Set(graph.has(tip) ? [tip] : []);
  for (const id of reached) for (const parent of graph.get(id) ?? []) if (graph.has(parent)) reached.add(parent);
  return reached.size;
}

export async function isContained(cwd: string, tip: string, targets: string[]): Promise<boolean> {
  if (targets.includes(tip)) return true;
  const input = `${[tip, ...targets.map((target) => `^${target}`)].join("\n")}\n`;
  return (
    (await gitLines(cwd, ["--no-replace-objects", "rev-list", "--max-count=1", "--stdin"], { input })).length === 0
  );
}

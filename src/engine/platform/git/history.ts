// Compares commits by ancestry: how far a tip is from its target, and whether others contain it.

import { mapLimited } from "../parallel";
import { gitLines, tryGit } from "./run";

/** A tip and what it is measured against. Without either, it is neither ahead nor behind. */
export interface Span {
  tip: string | null | undefined;
  /** It is behind by what any of these has, and ahead by what none of them has. */
  against: string[];
}

export interface Distance {
  ahead: number;
  behind: number;
  /** Its merge base, if all its own commits grow from one. */
  fork?: string;
}

/** In the order of `spans`. It takes a process for each target and for each place where tips leave it, not for each tip. */
export async function distancesOf(cwd: string, spans: Span[]): Promise<Distance[]> {
  const distances = new Map<Span, Distance>();
  const revList = async (revisions: string[], ...options: string[]) =>
    (await tryGit(cwd, ["rev-list", "--ignore-missing", ...options, "--stdin"], { input: `${revisions.join("\n")}\n` }))
      .stdout;
  const apart = spans.filter(({ tip, against }) => tip && against.some((commit) => commit !== tip));

  await mapLimited([...Map.groupBy(apart, ({ against }) => against.join()).values()], async (group) => {
    const against = group[0]?.against ?? [];
    const graph = await graphOf(
      cwd,
      group.map(({ tip }) => tip ?? ""),
      against,
    );
    const walked = group.map((span) => ({ span, ...walkFrom(graph, span.tip ?? "") }));
    await mapLimited([...Map.groupBy(walked, ({ forks }) => forks.join())], async ([, [first, ...same]]) => {
      if (!first) return;
      const isLevel = against.every((commit) => first.forks.includes(commit));
      const behind = isLevel ? 0 : Number(await revList([...against, ...first.forks.map((id) => `^${id}`)], "--count"));
      const fork = first.forks.length === 1 ? first.forks[0] : undefined;
      for (const { span, ahead } of [first, ...same]) distances.set(span, { ahead, behind, fork });
    });
  });
  return spans.map((span) => distances.get(span) ?? { ahead: 0, behind: 0, fork: span.tip ?? undefined });
}

export async function distanceOf(cwd: string, span: Span): Promise<Distance> {
  const [distance = { ahead: 0, behind: 0 }] = await distancesOf(cwd, [span]);
  return distance;
}

/** `forks` are the first commits outside the graph that `tip` leads to. */
function walkFrom(graph: Map<string, string[]>, tip: string): { ahead: number; forks: string[] } {
  const reached = new Set([tip]);
  for (const id of reached) for (const parent of graph.get(id) ?? []) reached.add(parent);
  const forks = [...reached].filter((id) => !graph.has(id)).sort();
  return { ahead: reached.size - forks.length, forks };
}

/** The parents of each commit that `tips` lead to and `outside` do not. */
export async function graphOf(cwd: string, tips: string[], outside: string[]): Promise<Map<string, string[]>> {
  const input = [...new Set(tips), ...outside.map((id) => `^${id}`), ""].join("\n");
  const { stdout } = await tryGit(cwd, ["rev-list", "--ignore-missing", "--parents", "--stdin"], { input });
  const rows = stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "));
  return new Map(rows.map(([id = "", ...parents]) => [id, parents]));
}

/** The commits of `graph` that `tips` lead to, without passing through `known`. */
export function reachedFrom(graph: Map<string, string[]>, tips: string[], known = new Set<string>()): Set<string> {
  const isOpen = (id: string) => graph.has(id) && !known.has(id);
  const reached = new Set(tips.filter(isOpen));
  for (const id of reached) for (const parent of graph.get(id)?.filter(isOpen) ?? []) reached.add(parent);
  return reached;
}

export async function isContained(cwd: string, tip: string, targets: string[]): Promise<boolean> {
  if (targets.includes(tip)) return true;
  const input = `${[tip, ...targets.map((target) => `^${target}`)].join("\n")}\n`;
  return (
    (await gitLines(cwd, ["--no-replace-objects", "rev-list", "--max-count=1", "--stdin"], { input })).length === 0
  );
}

/** Asks each question once, since many leases share a base. A commit that git has collected is within nothing. */
export class Containment {
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(private readonly cwd: string) {}

  isWithin(commit: string, tips: string[]): Promise<boolean> {
    return this.answers.getOrInsertComputed([commit, ...new Set(tips)].join(), async () => {
      if (tips.includes(commit)) return true;
      const input = [commit, ...tips.map((tip) => `^${tip}`), ""].join("\n");
      const { ok, stdout } = await tryGit(this.cwd, ["rev-list", "--max-count=1", "--stdin"], { input });
      return ok && stdout === "";
    });
  }

  /** Those of `commits` that no other one contains, in their order. */
  async foremostOf(commits: string[]): Promise<string[]> {
    const distinct = [...new Set(commits)];
    if (distinct.length < 2) return distinct;
    const others = (commit: string) => distinct.filter((other) => other !== commit);
    const isBehind = await mapLimited(distinct, (commit) => this.isWithin(commit, others(commit)));
    return distinct.filter((_, at) => !isBehind[at]);
  }
}

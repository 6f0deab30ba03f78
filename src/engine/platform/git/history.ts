// Compares commits: how far a tip is ahead, and whether its work has arrived elsewhere, by merge, rebase or squash.
// On that, every doubt is answered with "no".

import { mapLimited } from "../parallel";
import { git, gitLines, gitRecords, tryGit } from "./run";

const MOST_LANDINGS = 100;
const CLOCK_SLACK_SECONDS = 86_400;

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

interface Commit {
  id: string;
  tree: string;
  /** The earlier of its author's and its committer's time. */
  writtenAt: number;
  committedAt: number;
  parents: string[];
}

export async function isMerged(cwd: string, tip: string, targets: string[]): Promise<boolean> {
  if (targets.includes(tip)) return true;
  const own = await commitsIn(cwd, [tip, ...targets.map((target) => `^${target}`)]);
  const [newest, ...older] = own;
  if (!newest) return true;
  // The last commits undo each other or change nothing, which no comparison of content can see.
  if (older.some(({ tree }) => tree === newest.tree)) return false;

  const landings = await possibleLandings(cwd, own, targets);
  if (landings.length === 0) return false;
  return (await eachWasPicked(cwd, own, landings)) || (await landedWhole(cwd, tip, landings));
}

export async function isContained(cwd: string, tip: string, targets: string[]): Promise<boolean> {
  if (targets.includes(tip)) return true;
  return (await commitsIn(cwd, [tip, ...targets.map((target) => `^${target}`)], "--max-count=1")).length === 0;
}

/** Commits on the targets that are young enough, and touch the same files, to be copies of the branch's. Oldest first. */
async function possibleLandings(cwd: string, own: Commit[], targets: string[]): Promise<Commit[]> {
  const listing = ["diff-tree", "--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames"];
  const paths = new Set(await gitRecords(cwd, listing, { input: idsOf(own) }));
  if (paths.size === 0) return [];
  const revisions = [...targets, `^${own[0]?.id}`, "--", ...paths];
  const since = Math.min(...own.map(({ writtenAt }) => writtenAt)) - CLOCK_SLACK_SECONDS;
  const touching = await commitsIn(cwd, revisions, "--no-merges", "--full-history", "--topo-order", "--reverse");
  return touching.filter(({ committedAt }) => committedAt >= since).slice(0, MOST_LANDINGS);
}

/** `--verbatim`, because a plain patch id ignores a change of indentation. */
async function eachWasPicked(cwd: string, own: Commit[], landings: Commit[]): Promise<boolean> {
  const patchIds = async (commits: Commit[]) => {
    const patches = await git(cwd, ["diff-tree", "--stdin", "-p", "--binary", "--root"], { input: idsOf(commits) });
    return (await gitLines(cwd, ["patch-id", "--verbatim"], { input: patches })).map((line) => line.split(" ")[0]);
  };
  const [wanted, found] = await Promise.all([patchIds(own), patchIds(landings)]);
  const takeOne = (id: string | undefined) => found.includes(id) && found.splice(found.indexOf(id), 1).length > 0;
  // A merge or an empty commit has no patch id.
  return wanted.length === own.length && wanted.every(takeOne);
}

/** Merging the branch just before some landing gives exactly the tree of that landing, or of a later one. */
async function landedWhole(cwd: string, tip: string, landings: Commit[]): Promise<boolean> {
  const matches = await mapLimited([...landings.entries()], async ([index, { parents }]) => {
    const [before] = parents;
    if (!before) return false;
    const { ok, stdout } = await tryGit(cwd, ["merge-tree", "--write-tree", before, tip]);
    const merged = stdout.trim();
    if (!ok || !landings.slice(index).some(({ tree }) => tree === merged)) return false;
    return merged !== (await git(cwd, ["rev-parse", `${before}^{tree}`])).trim();
  });
  return matches.includes(true);
}

async function commitsIn(cwd: string, revisions: string[], ...options: string[]): Promise<Commit[]> {
  const args = ["--literal-pathspecs", "rev-list", "--no-commit-header", "--format=%H %T %at %ct %P", ...options];
  const lines = await gitLines(cwd, [...args, "--stdin"], { input: `${revisions.join("\n")}\n` });
  return lines.map((line) => {
    const [id = "", tree = "", authored, committed, ...parents] = line.trim().split(" ");
    const committedAt = Number(committed);
    return { id, tree, writtenAt: Math.min(Number(authored), committedAt), committedAt, parents };
  });
}

function idsOf(commits: Commit[]): string {
  return commits.map(({ id }) => `${id}\n`).join("");
}

// What a lease has taken in from its target, the trunk or other leases. Git writes each merge, rebase and reset into the
// reflog of the tree's HEAD, in words that no language changes. A release records the answer, since that reflog goes.

import { join } from "node:path";
import type { Project } from "../config/project";
import { entryAt, readText } from "../platform/files";
import { graphOf, reachedFrom } from "../platform/git/history";
import type { Ref, ReflogEntry } from "../platform/git/refs";
import {
  commitsOfBranch,
  HEADS,
  localTrunk,
  REMOTES,
  realBranch,
  reflogOf,
  tipOf,
  upstreamOf,
} from "../platform/git/refs";
import { mapLimited } from "../platform/parallel";
import { endedLately, endedNamed } from "../state/ended";
import type { KeptBranch } from "../state/kept-branches";
import { isKeptBranch, keptBranches } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { isEnded } from "../state/lease";
import type { Intake } from "../state/origin";
import { originOf } from "../state/origin";
import { liveLeases } from "../state/store";
import { allArrivals } from "./landings";
import type { Started } from "./target";
import { targetOf } from "./target";

const MAY_TAKE_IN = /\t(merge|pull|rebase|checkout|commit \(merge\)|reset: moving to (?!HEAD$))/m;
/** HEAD went to a commit that was there already. Any other entry has made its commit. */
const IS_MOVE =
  /^(reset|checkout): |^[^:]* \((start|reset)\): |^(merge|pull)[^:]*: Fast-forward|^(rebase|pull)[^:(]*: checkout /;
/** Each finds the revisions that one kind of entry names. */
const NAMING = [
  /^merge ([^:]+): /,
  /^pull ([^:]*?)(?: \(start\))?: /,
  /^(?:reset|checkout): moving .*?to (\S+)$/,
  /: checkout (\S+)$/,
  /^commit \(merge\): [^']*'([^']+)'/,
];
const NO_NAME = /^(-.*|[0-9a-f]{7,64}|(FETCH_|ORIG_)?HEAD|.*@\{.*)$/;

const MOST_ENDED = 100;

/** With `gitDir`, it has a tree. */
export type Taker = Started & Pick<Lease, "leaseId"> & { gitDir?: string | null };

/** Git's folder for an ended lease's tree may be another tree's by now. */
export function asTaker(source: Lease | KeptBranch): Taker {
  const gitDir = isKeptBranch(source) || isEnded(source) ? null : source.gitDir;
  return { ...originOf(source), leaseId: source.leaseId, branch: source.branch, gitDir };
}

/** Those on record, and those that its tree's reflog adds. */
export async function intakesOf(project: Project, refs: Ref[], lease: Taker): Promise<Intake[]> {
  const { gitDir, tookIn = [] } = lease;
  // Most trees have only committed, and telling that takes no process.
  if (!gitDir || !(entryAt(join(gitDir, "reftable")) || MAY_TAKE_IN.test(readText(join(gitDir, "logs", "HEAD")) ?? "")))
    return tookIn;
  const arrived = await arrivedIn(project, lease, (await reflogOf(gitDir, "HEAD")).reverse());
  const fresh = arrived.filter(({ commit }) => !tookIn.some((known) => known.commit === commit));
  const found = await mapLimited(fresh, async ({ commit, over, message }): Promise<Intake[]> => {
    const from = await sourceOf(project, refs, lease, commit, message);
    return from ? [{ commit, from, over }] : [];
  });
  return [...tookIn, ...found.flat()];
}

/** The commits that came into the tree without being made there. `entries` are the oldest first. */
async function arrivedIn({ mainDir }: Project, { baseCommit, tookIn = [] }: Taker, entries: ReflogEntry[]) {
  const graph = await graphOf(
    mainDir,
    entries.map(({ commit }) => commit),
    [baseCommit],
  );
  const [seen, foreign] = [
    new Set<string>(),
    reachedFrom(
      graph,
      tookIn.map(({ commit }) => commit),
    ),
  ];
  for (const id of reachedFrom(
    graph,
    tookIn.flatMap(({ over }) => over),
  ))
    foreign.delete(id);
  const arrived: { commit: string; over: string[]; message: string }[] = [];
  for (const [place, { commit, message }] of entries.entries()) {
    // What a landing or an undo has put here is the lease's own, and so is all that a restored tree begins with.
    const isOwn = place === 0 || message.startsWith("treeward:");
    const heads = isOwn ? [] : IS_MOVE.test(message) ? [commit] : (graph.get(commit)?.slice(1) ?? []);
    for (const head of heads.filter((id) => graph.has(id) && !seen.has(id))) {
      const brought = reachedFrom(graph, [head], seen);
      const below = new Set([...brought].flatMap((id) => graph.get(id) ?? []));
      arrived.push({ commit: head, message, over: [...below.intersection(seen).difference(foreign)] });
      for (const id of brought) foreign.add(id);
    }
    for (const id of reachedFrom(graph, [commit], seen)) seen.add(id);
  }
  return arrived;
}

/** Undefined for a commit from anywhere else, such as a colleague's branch, which the lease then brings as git would. */
async function sourceOf(
  project: Project,
  refs: Ref[],
  lease: Taker,
  commit: string,
  message: string,
): Promise<string | undefined> {
  const words = NAMING.flatMap((pattern) => pattern.exec(message)?.[1]?.split(" ") ?? []);
  const names = words
    .map((word) => word.replace(/^(refs\/)?(heads|remotes)\/|[~^].*/g, ""))
    .filter((name) => name && !NO_NAME.test(name));
  const mainLines = [targetOf(project, refs, lease), localTrunk(project, refs)].filter((branch) => branch !== null);
  const others = [...liveLeases(project).where(({ ownsBranch }) => ownsBranch), ...keptBranches(project).all()];
  const isOthers = (other: Pick<Lease, "leaseId" | "builtOn">) =>
    other.leaseId !== lease.leaseId && !other.builtOn?.includes(lease.leaseId);

  for (const name of names) {
    const mainLine = mainLines.find(
      (branch) => branch === realBranch(refs, name) || upstreamOf(refs, branch)?.name === REMOTES + name,
    );
    const owners = [...others, ...endedNamed(project, name).filter(({ ownsBranch }) => ownsBranch)];
    if (mainLine || owners.some((other) => other.branch === name && isOthers(other))) return mainLine ?? name;
  }
  if (names.length > 0) return undefined;

  // It went by its id, so it is known by whose tip it was. The lease's own landing does not count.
  if (allArrivals(project).some(({ leaseId, tip }) => leaseId === lease.leaseId && tip === commit)) return undefined;
  for (const branch of mainLines) {
    const logs = await mapLimited([HEADS + branch, upstreamOf(refs, branch)?.name ?? []].flat(), (ref) =>
      reflogOf(project.commonDir, ref),
    );
    if (commitsOfBranch(refs, branch).includes(commit) || logs.flat().some((entry) => entry.commit === commit))
      return branch;
  }
  const ended = endedLately(project, MOST_ENDED).filter(
    ({ ending, baseCommit }) => ending.branchTip === commit && baseCommit !== commit,
  );
  const current = others.filter(({ branch, baseCommit }) => tipOf(refs, branch) === commit && baseCommit !== commit);
  return [...current, ...ended].find(isOthers)?.branch ?? undefined;
}

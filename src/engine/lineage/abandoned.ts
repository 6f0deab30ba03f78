// The commits that a lease only took in, and that their source has since let go of: undone, discarded or rewritten.

import type { Project } from "../config/project";
import { graphOf, reachedFrom } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { commitsOfBranch, localTrunk, tipOf } from "../platform/git/refs";
import { mapLimited } from "../platform/parallel";
import type { Intake } from "../state/origin";
import { branchOwners } from "./intake-sources";
import { intakesOf } from "./intakes";
import type { PastArrival } from "./landings";
import type { Taker } from "./target";
import { asTaker, targetCommitsOf, targetOf, wasGivenItsBase } from "./target";

/** What `Lineage` has read already, so that it is not read again. */
export interface Known {
  project: Project;
  refs: Ref[];
  arrivals: PastArrival[];
  isWithin(commit: string, tips: string[]): Promise<boolean>;
}

/** `landed` are the commits that the destination has, or has the work of. The result is as in `Borrowed`. */
export async function abandonedIn(known: Known, lease: Taker & { tip: string }, landed: string[]) {
  const abandoned = await abandonedBy(known, lease, landed, []);
  if (abandoned.size === 0) return { leftOut: [], entangled: [] };

  // A merge base can leave out a commit only together with all that lies beneath it.
  const graph = await graphOf(known.project.mainDir, [lease.tip], landed);
  const children = new Map<string, string[]>([...graph.keys()].map((id) => [id, []]));
  for (const [id, parents] of graph) for (const parent of parents) children.get(parent)?.push(id);
  const wanted = [...graph.keys()].filter((id) => !abandoned.has(id));
  const aboveWanted = reachedFrom(children, wanted);
  const isHighest = (id: string) => children.get(id)?.every((child) => aboveWanted.has(child));
  return {
    leftOut: [...graph.keys()].filter((id) => !aboveWanted.has(id) && isHighest(id)),
    // A merge, such as that of an undone landing, has no change of its own.
    entangled: [...graph.keys()].filter(
      (id) => abandoned.has(id) && aboveWanted.has(id) && graph.get(id)?.length === 1,
    ),
  };
}

/** `askers` are the leases that took in from this one, and so inherit what it has to leave out. */
async function abandonedBy(known: Known, lease: Taker, landed: string[], askers: string[]): Promise<Set<string>> {
  const { project } = known;
  if (askers.includes(lease.leaseId)) return new Set();
  const between = async (tips: string[], outside: string[]) =>
    new Set((await graphOf(project.mainDir, tips, [...outside, ...landed])).keys());
  const inherit = async (source: Taker, over: string[]) => {
    const theirs = await abandonedBy(known, source, landed, [...askers, lease.leaseId]);
    // Our own commits may have gone round through the other lease.
    return theirs.size > 0 ? theirs.difference(await between(over, [])) : theirs;
  };

  const intakes = await allIntakesOf(known, lease);
  const { held, dropped } = await sortIntakes(known, lease, intakes, landed);
  const stillHeld = held.flatMap(({ commit, copyOf }) => (copyOf ? [] : commit));
  const direct = await mapLimited(dropped, async ({ commit, over, copyOf }) =>
    copyOf ? [commit] : [...(await between([commit], [...over, ...stillHeld]))],
  );
  const inherited = await mapLimited(held, async ({ commit, from, over, copyOf }) => {
    const source = branchOwners(project).find(({ branch }) => branch === from);
    const theirs = source ? await inherit(asTaker(source), over) : new Set<string>();
    if (!copyOf) return [...theirs];
    return theirs.has(copyOf) ? [commit] : [];
  });
  const abandoned = new Set([...direct, ...inherited].flat());
  return abandoned.size > 0 ? abandoned.difference(await copiesOfOwn(known, lease, intakes)) : abandoned;
}

/** Its base, its own intakes, and those of the leases that have landed on its branch. */
async function allIntakesOf({ project, refs, arrivals }: Known, lease: Taker): Promise<Intake[]> {
  const base = { commit: lease.baseCommit, from: targetOf(project, refs, lease) ?? "", over: [] };
  const handedOn = arrivals
    .filter(({ into, isUndone }) => into === lease.branch && !isUndone)
    .flatMap(({ tookIn = [], before }) => tookIn.map((intake) => ({ ...intake, over: [...intake.over, before] })))
    .filter(({ from }) => from !== lease.branch);
  return [
    ...((await wasGivenItsBase(project, refs, lease)) ? [base] : []),
    ...(await intakesOf(project, refs, lease)),
    ...handedOn,
  ];
}

/** By whether their source still has them. Those that the destination has are in neither list. */
async function sortIntakes(known: Known, lease: Taker, intakes: Intake[], landed: string[]) {
  const { project, refs, arrivals, isWithin } = known;
  const [held, dropped]: [Intake[], Intake[]] = [[], []];
  const fates = await mapLimited(intakes, async ({ commit, from, copyOf = commit }) => {
    if (await isWithin(copyOf, landed)) return undefined;
    // After an undo, a lease has its commits back, but they are no longer wanted on the target.
    const wasTakenBack = arrivals.findLast(({ branch }) => branch === from)?.isUndone;
    // Another lease's branch on a remote is only a copy of it.
    const ofSource =
      from === localTrunk(project, refs) ? commitsOfBranch(refs, from) : [tipOf(refs, from) ?? []].flat();
    // What its own target has comes along to any other branch, as in a merge.
    const holders = [...targetCommitsOf(project, refs, lease), ...(wasTakenBack ? [] : ofSource)];
    return (await isWithin(copyOf, holders)) ? held : dropped;
  });
  for (const [at, intake] of intakes.entries()) fates[at]?.push(intake);
  return { held, dropped };
}

/** A squash or a rebase of its own work stays its own, though it comes back from elsewhere. */
async function copiesOfOwn({ project, arrivals }: Known, { leaseId }: Taker, intakes: Intake[]): Promise<Set<string>> {
  const madeByLandings = await mapLimited(
    arrivals.filter((arrival) => arrival.leaseId === leaseId),
    ({ commit, base, tip }) => graphOf(project.mainDir, [commit], [base, tip]),
  );
  const own = new Set(madeByLandings.flatMap((graph) => [...graph.keys()]));
  for (const { commit, copyOf, isOwn } of intakes) if (isOwn || (copyOf && own.has(copyOf))) own.add(commit);
  return own;
}

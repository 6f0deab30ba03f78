// A candidate is whatever has work to bring to a target: a live lease, an ended one, or a kept branch.

import type { Project } from "../../config/project";
import { tipOfEnded } from "../../lifecycle/branches";
import { type Borrowed, borrowedTips, Lineage, NOTHING_BORROWED } from "../../lineage/borrowed";
import type { Published } from "../../lineage/published";
import { publishedAs } from "../../lineage/published";
import { asTaker, targetCommitsOf, targetOf } from "../../lineage/target";
import { bestEffort } from "../../platform/failures";
import { type Distance, distancesOf, type Span } from "../../platform/git/history";
import { checkMerged } from "../../platform/git/merged";
import { nameOfLine, type Ref, tipOf } from "../../platform/git/refs";
import { type Registration, registrations } from "../../platform/git/repository";
import { mapLimited } from "../../platform/parallel";
import type { KeptBranch } from "../../state/kept-branches";
import { isKeptBranch, keptBranches } from "../../state/kept-branches";
import { type EndedLease, isEnded, type Lease, lastBranchOf } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { type Survey, survey } from "../../tree/inspect";

/** A tip, with the record that says where it started. */
type Tip = { tip: Span["tip"]; branch: string | null } & (
  | { kind: "live"; lease: Lease; found: Survey | undefined }
  | { kind: "ended"; lease: EndedLease }
  | { kind: "kept"; lease: KeptBranch }
);

export type Standing = Pick<Distance, "ahead" | "behind"> & { target: string | null };
interface Place extends Pick<Distance, "fork"> {
  standing: Standing;
  /** The tip of its target, and then what that has on a remote. */
  against: string[];
  /** The one of those that contains the other or, if they have diverged, both. */
  fronts: string[];
  /** What to call each of them. */
  frontNames: string[];
  borrowed: Borrowed;
  published: Published | undefined;
  /** Whether the remote has all its commits: on its own branch there, or merged. */
  isPushed: boolean;
  isMerged: boolean;
}
type Placed<Item> = Item & Place;
export type Candidate = Placed<Tip>;

/** The live leases, the oldest first, and the kept branches that their targets have yet to catch up with. */
export async function openCandidates(
  project: Project,
  refs: Ref[],
  leases = liveLeases(project).all(),
  known = registrations(project),
) {
  const byAge = leases.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt));
  const live = await mapLimited(byAge, (lease) => liveTip(project, lease, known));
  const kept = keptBranches(project).all();
  const all = await placed(project, refs, [...live, ...kept.map((lease) => keptTip(refs, lease))]);
  return all.filter(({ kind, standing }) => kind === "live" || standing.ahead > 0);
}

/** Of live leases. */
export async function candidatesOf(project: Project, refs: Ref[], leases: Lease[]): Promise<Candidate[]> {
  return placed(project, refs, await mapLimited(leases, (lease) => liveTip(project, lease)));
}

export async function candidateOf(project: Project, refs: Ref[], lease: Lease | KeptBranch): Promise<Candidate> {
  if (isKeptBranch(lease)) return placeOne(project, refs, keptTip(refs, lease));
  return isEnded(lease) ? endedCandidate(project, refs, lease) : placeOne(project, refs, await liveTip(project, lease));
}

/** Adds to each how its tip stands to its target. */
export async function placed<Item extends { lease: Lease | KeptBranch; tip: Span["tip"]; branch?: string | null }>(
  project: Project,
  refs: Ref[],
  items: Item[],
): Promise<Placed<Item>[]> {
  const lineage = new Lineage(project, refs);
  const spans = await mapLimited(items, ({ lease, tip, branch = lease.branch }) =>
    lineage.spanOf({ ...asTaker(lease), branch }, tip),
  );
  const distances = await distancesOf(project.mainDir, spans);
  const all = await mapLimited([...items.entries()], async ([index, item]) => {
    const { lease, tip, branch = lease.branch } = item;
    const { ahead = 0, behind = 0, fork } = distances[index] ?? {};
    const [target, against] = [targetOf(project, refs, lease), targetCommitsOf(project, refs, lease)];
    const fronts = await lineage.containment.foremostOf(against);
    const taker = { ...asTaker(lease), branch };
    const published = await publishedAs(project, refs, taker);
    return {
      ...item,
      fork,
      standing: { target, ahead, behind },
      against,
      fronts,
      frontNames: fronts.map((commit) => nameOfLine(refs, target ?? "", commit)),
      borrowed: spans[index]?.borrowed ?? NOTHING_BORROWED,
      published,
      isPushed: Boolean(tip && published?.tip && (await lineage.containment.isWithin(tip, [published.tip]))),
      isMerged: Boolean(tip && ahead === 0 && (await lineage.isMergedRemotely({ ...taker, tip }))),
    };
  });
  await bestEffort(project, "remembering what is not merged", () => lineage.answers.remember());
  return all;
}

async function placeOne(project: Project, refs: Ref[], tip: Tip): Promise<Candidate> {
  return (await placed(project, refs, [tip]))[0] as Candidate;
}

async function liveTip(project: Project, lease: Lease, known?: Registration[]): Promise<Tip> {
  const found = lease.status === "active" ? await survey(project, lease, known) : undefined;
  const { tip, branch = null } = found?.holdings ?? {};
  return { kind: "live", lease, found, tip, branch: tip ? branch : lease.branch };
}

function keptTip(refs: Ref[], lease: KeptBranch): Tip {
  return { kind: "kept", lease, tip: tipOf(refs, lease.branch), branch: lease.branch };
}

/** As a restore would bring it back: saved work lies on the commit that it was made on, and otherwise the branch leads. */
async function endedCandidate(project: Project, refs: Ref[], lease: EndedLease): Promise<Candidate> {
  const { ending } = lease;
  const current = tipOfEnded(project, refs, lease);
  const tip = (ending.rescued.length > 0 ? ending.tip : current) ?? ending.tip ?? ending.branchTip;
  const candidate = await placeOne(project, refs, { kind: "ended", lease, tip, branch: lastBranchOf(lease) });
  if (current || !tip || candidate.standing.ahead === 0) return candidate;
  // Its branch has gone. It was either abandoned, or squashed, and then its commits have arrived.
  const { verdict } = await checkMerged(project, tip, [...candidate.against, ...borrowedTips(candidate.borrowed)]);
  return verdict === "merged" ? { ...candidate, fork: tip, standing: { ...candidate.standing, ahead: 0 } } : candidate;
}

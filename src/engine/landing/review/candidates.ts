// A candidate is whatever has work to bring to a target: a live lease, an ended one, or a kept branch.

import type { Project } from "../../config/project";
import { tipOfEnded } from "../../lifecycle/branches";
import { type Borrowed, borrowedTips, Lineage, NOTHING_BORROWED } from "../../lineage/borrowed";
import { asTaker, targetCommitsOf, targetOf } from "../../lineage/target";
import { type Distance, distancesOf, type Span } from "../../platform/git/history";
import { checkMerged } from "../../platform/git/merged";
import { type Ref, tipOf } from "../../platform/git/refs";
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
/** `against` holds the tip of its target, and then what that has on a remote. */
type Placed<Item> = Item & Pick<Distance, "fork"> & { standing: Standing; against: string[]; borrowed: Borrowed };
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
  return items.map((item, index) => {
    const { ahead = 0, behind = 0, fork } = distances[index] ?? {};
    const standing = { target: targetOf(project, refs, item.lease), ahead, behind };
    const against = targetCommitsOf(project, refs, item.lease);
    return { ...item, fork, standing, against, borrowed: spans[index]?.borrowed ?? NOTHING_BORROWED };
  });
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

// The roles of one request work one after another: who tests or reviews it needs the commits that were made for it.

import type { Project } from "../../config/project";
import { branchesOfLeases, mergeJudge, tipOfEnded } from "../../lifecycle/branches";
import { asTaker } from "../../lineage/target";
import { isContained } from "../../platform/git/history";
import { headIn, listBranches } from "../../platform/git/refs";
import { someOf } from "../../platform/text";
import { endedNamed } from "../../state/ended";
import type { Lease } from "../../state/lease";
import { isEnded, label } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { survey } from "../../tree/inspect";
import { treeStateOf } from "../../tree/tree-state";

/** The lease of another role that holds this request's unlanded commits, and the words that say so. */
export async function earlierWork(project: Project, rid: string, role: string) {
  const all = [...liveLeases(project).where(({ status }) => status === "active"), ...endedNamed(project, rid)];
  const { same = [], others = [] } = Object.groupBy(
    all.filter((lease) => lease.rid === rid),
    (lease) => (lease.role === role ? "same" : "others"),
  );
  if (others.length === 0) return undefined;
  const refs = await listBranches(project);
  const judge = mergeJudge(project, refs, branchesOfLeases(project));

  const unlanded: { lease: Lease; tip: string }[] = [];
  for (const lease of others.sort((a, b) => b.createdAt.localeCompare(a.createdAt))) {
    // Attempts in one role stay independent, also of what was built on one of them.
    const isUnder = ({ leaseId, branch }: Lease) =>
      lease.builtOn?.includes(leaseId) ?? (branch !== null && branch === lease.target);
    if (same.some(isUnder)) continue;
    const { gitDir } = isEnded(lease) ? { gitDir: undefined } : await treeStateOf(project, lease);
    const tip = isEnded(lease) ? tipOfEnded(project, refs, lease) : gitDir && (await headIn(gitDir)).tip;
    if (!tip || (tip === lease.baseCommit && (lease.ownsBranch || lease.branch === null))) continue;
    if (!(await judge.isMerged(tip, { ...asTaker(lease), branch: lease.branch ?? "" }))) unlanded.push({ lease, tip });
  }

  const furthest: Lease[] = [];
  for (const { lease, tip } of unlanded) {
    const rivals = unlanded.flatMap((other) => (other.tip === tip ? [] : other.tip));
    if (rivals.length === 0 || !(await isContained(project.mainDir, tip, rivals))) furthest.push(lease);
  }
  const [from, ...passedOver] = furthest;
  if (!from) return aboutUncommitted(project, others);
  const note = `This tree starts from lease ${label(from)}, whose ${from.role} has commits for this request that have not landed.`;
  const choice =
    passedOver.length > 0
      ? `It is the newest of several; --from picks another: ${someOf(passedOver.map(label))}.`
      : "--base starts elsewhere.";
  return { from, note: `${note} ${choice}` };
}

/** A tree does not start from uncommitted changes unasked, so the next role is only told of them. */
async function aboutUncommitted(project: Project, others: Lease[]) {
  for (const lease of others.filter((other) => !isEnded(other))) {
    const { work } = (await survey(project, lease)).holdings;
    if (!work.some(({ kind }) => kind === "edited" || kind === "staged" || kind === "untracked")) continue;
    const lack = `This tree lacks the uncommitted changes that ${lease.role} has for this request in lease ${label(lease)}.`;
    return { from: undefined, note: `${lack} For them, pass --from ${lease.leaseId} --with-changes.` };
  }
  return undefined;
}

// Takes treeward out of a repository: its marks on git, and with a purge, all that it holds.

import { rmdirSync, rmSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Project } from "../config/project";
import { allRoots, worktreeRoot } from "../config/root";
import { countCheckpoints } from "../history/timeline";
import { openCandidates, placed } from "../landing/review/candidates";
import { deleteBranch } from "../lifecycle/branches";
import { performCleanup } from "../lifecycle/cleanup/action";
import { refuseIfAgentRuns } from "../lifecycle/refusal";
import { releaseLease } from "../lifecycle/release";
import { visitedSpares } from "../lifecycle/spares/retire";
import { deleteTree } from "../platform/delete";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { canonical, entryAt, isDirectFolder, listFolder } from "../platform/files";
import { dropExcludeLines, ownExcludeLines } from "../platform/git/exclude";
import { checkoutOf, listBranches, type Ref, tipOf } from "../platform/git/refs";
import { registrations } from "../platform/git/repository";
import { git } from "../platform/git/run";
import { REPORTS_FOLDER, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { treeward } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { isWithin } from "../platform/paths";
import { plural, someOf } from "../platform/text";
import { endedLeases } from "../state/ended";
import { keptBranches } from "../state/kept-branches";
import type { Lease } from "../state/lease";
import { label } from "../state/lease";
import { leaseIdInLock } from "../state/marker";
import { labelOfId } from "../state/names";
import { spares } from "../state/spares";
import { liveLeases } from "../state/store";
import { describeWork } from "../tree/holdings";
import { describeStep, owedTeardowns } from "../tree/setup/teardown";
import { emptyTrash } from "../tree/trash";
import { interruptedActions } from "./interrupted";
import { teardownActions } from "./prune";

/** What a purge would destroy, in sentences. */
export async function whatAPurgeLoses(project: Project): Promise<string[]> {
  const refs = await listBranches(project);
  const trees = (await openCandidates(project, refs)).flatMap((candidate) => {
    if (candidate.kind !== "live") return [];
    const holdings = candidate.found?.holdings;
    const work = holdings?.work ?? [];
    const ignored = new Set(holdings?.unique).difference(new Set(work.flatMap(({ paths }) => paths)));
    const held = [describeWork(work), ignored.size > 0 && `ignored files (${someOf([...ignored])})`].filter(Boolean);
    return `The tree of ${label(candidate.lease)}${held.length > 0 ? `, with ${held.join("; ")}` : ""}.`;
  });
  const ended = endedLeases(project).all();
  const rescues = ended.flatMap((lease) =>
    lease.ending.savedFiles > 0
      ? `The rescue of ${label(lease)}, with ${lease.ending.rescued.join("; ") || plural(lease.ending.savedFiles, "file")}.`
      : [],
  );
  const checkpoints = (await bestEffort(project, "counting checkpoints", () => countCheckpoints(project))) ?? 0;
  const rest = [
    ended.length > 0 &&
      `The way back to ${plural(ended.length, "ended lease")}, with the commits that only that keeps.`,
    checkpoints > 0 && `The log, with ${plural(checkpoints, "checkpoint")}.`,
    reportFolders(project).some((folder) => listFolder(folder).length > 0) && "The sub-agents' reports.",
    entryAt(project.stateDir) && "The record of events, and your trust in treeward.toml.",
  ];
  const visited = (await visitedSpares(project)).map(({ path }) => `Whatever someone has left in the spare ${path}.`);
  const branches = await unmergedBranches(project, refs);
  return [...trees, ...branches, ...visited, ...rescues, ...rest.filter((line) => typeof line === "string")];
}

/** Measured at the branch, which its tree may have left. One that is checked out in a tree that stays is not deleted. */
async function unmergedBranches(project: Project, refs: Ref[]): Promise<string[]> {
  const live = liveLeases(project).all();
  const owners = [
    ...live.filter(({ ownsBranch }) => ownsBranch),
    ...keptBranches(project).where(({ isSideBranch }) => !isSideBranch),
  ];
  const tips = owners.map((lease) => ({ lease, tip: tipOf(refs, lease.branch) }));
  const lines = await mapLimited(await placed(project, refs, tips), async ({ lease: { branch }, standing }) => {
    if (!branch || standing.ahead === 0) return [];
    const checkout = checkoutOf(project, branch);
    if (checkout && !live.some(({ path }) => path === canonical(checkout))) return [];
    return `The branch ${branch}, with ${plural(standing.ahead, "commit")} that ${standing.target ?? "the trunk"} lacks.`;
  });
  return lines.flat();
}

/** The first half of a purge. Every tree goes through a release, so that its teardown runs. It throws if any stays. */
export async function releaseEverything(project: Project): Promise<void> {
  // The purge takes the log, without which a checkout that is half moved could never be finished.
  const repairs = (await interruptedActions(project)).filter(({ kind }) => kind === "landing" || kind === "rewind");
  const failed = (await performCleanup(repairs, { dryRun: false })).find(({ outcome }) => outcome === "failed");
  if (failed)
    throw new TreewardError("CLEANUP_FAILED", `${failed.reason}\nThe purge has deleted nothing.`, [treeward("prune")]);
  for (const lease of liveLeases(project).all()) refuseIfAgentRuns(project, lease, []);
  const stuck: TreewardError[] = [];
  for (const lease of liveLeases(project).all()) {
    const confirm = (current: Lease) => refuseIfAgentRuns(project, current, []);
    await releaseLease(project, lease, {
      kind: "release",
      reason: "treeward was uninstalled",
      force: true,
      confirm,
    }).catch((error) => stuck.push(explain(error)));
  }
  await performCleanup(teardownActions(project), { dryRun: false });
  for (const { leaseId, rid, debts } of owedTeardowns(project))
    stuck.push(
      new TreewardError(
        "TEARDOWN_FAILED",
        `The teardown of ${labelOfId(project, leaseId, rid)} is owed: ${debts.map(describeStep).join("; ")}.`,
        [treeward("prune")],
      ),
    );
  for (const { error } of liveLeases(project).scan().damaged) stuck.push(error);
  // Another user's, or one that could not be removed. Without its record it would stay for ever.
  for (const { path } of spares(project).where(({ path }) => Boolean(entryAt(path))))
    stuck.push(
      new TreewardError("CLEANUP_FAILED", `The spare ${path} is still there. Its maker can remove it.`, [
        treeward("hooks uninstall"),
      ]),
    );
  if (stuck[0]) {
    const message = [
      ...stuck.map((error) => error.message),
      "The purge stopped there. What it has released can be restored.",
    ].join("\n");
    throw new TreewardError(
      stuck[0].code,
      message,
      stuck.flatMap(({ nextActions }) => nextActions),
    );
  }
}

/** The second half, which cannot be undone. */
export async function deleteEverything(project: Project): Promise<void> {
  const refs = await listBranches(project, ["refs/treeward/"]);
  for (const { branch } of keptBranches(project).where(({ isSideBranch }) => !isSideBranch)) {
    const tip = tipOf(refs, branch);
    if (tip) await withLock(project, "leases", (locked) => deleteBranch(locked, branch, tip));
  }
  const input = refs.flatMap(({ name }) => (name.startsWith("refs/treeward/") ? `delete ${name}\n` : [])).join("");
  await git(project.mainDir, ["update-ref", "--stdin"], { input, outlivesUs: true });
  emptyTrash(project);
  const [roots, [, inCheckout]] = [allRoots(project), reportFolders(project)];
  for (const folder of [project.stateDir, ...(inCheckout ? [inCheckout] : [])]) deleteTree(folder);
  for (const folder of [...roots, ...(inCheckout ? [dirname(inCheckout)] : [])]) {
    if (entryAt(folder)?.isDirectory() && listFolder(folder).length === 0) rmdirSync(folder);
  }
}

/** Our locks on the leased trees, and our lines in `info/exclude`. */
export function marksOnGit(project: Project) {
  const { mainCheckout } = project;
  const root = worktreeRoot(project);
  const hidden = [
    REPORTS_FOLDER,
    ...(mainCheckout && isWithin(mainCheckout, root) ? [relative(mainCheckout, root)] : []),
  ];
  const locked = registrations(project).filter(({ lock }) => leaseIdInLock(lock));
  const lines = ownExcludeLines(project, hidden);
  return {
    unlocked: locked.map(({ path }) => path),
    excludeLines: lines,
    remove() {
      for (const { gitDir } of locked) rmSync(join(gitDir, "locked"), { force: true });
      dropExcludeLines(project, lines);
    },
  };
}

function reportFolders({ mainCheckout, ...state }: Project): string[] {
  const inCheckout = mainCheckout && join(mainCheckout, REPORTS_FOLDER);
  return [statePath(state, "reports"), ...(inCheckout && isDirectFolder(mainCheckout, inCheckout) ? [inCheckout] : [])];
}

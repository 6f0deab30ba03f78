// Fills a lease's tree from a spare. Git has registered that tree as for any lease, so its branch, its reflog and git's
// folder for it are a cold spawn's. Only the files and the index come from the spare:
//   1. take the spare under the lock, so that nobody else can;
//   2. make sure that it fits and that nobody has been in it, and move it to the lease's commit;
//   3. write the handover down, and rename the spare's folder onto the lease's empty one.
// Before step 3 a kill costs only the spare. From then on, recovery finishes the handover and undoes the lease as usual.

import { appendFileSync, mkdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Project } from "../../config/project";
import { allRoots } from "../../config/root";
import { prepareCommands } from "../../config/trust";
import { bestEffort } from "../../platform/failures";
import { entryAt, listFolder, rename } from "../../platform/files";
import { gitDirsOf, type Repository } from "../../platform/git/repository";
import { withLock } from "../../platform/lock";
import { trace } from "../../platform/trace";
import type { Lease } from "../../state/lease";
import { spareIdAt } from "../../state/marker";
import { letGo, ownSpares, type Spare, saveSpare, spares, takeSpare } from "../../state/spares";
import { noteCheckedOut } from "../../state/transitions";
import { baselines } from "../../tree/baseline";
import type { Tree } from "../../tree/inspect";
import { prepareReads } from "../../tree/setup/inputs";
import { logFile } from "../../tree/setup/log";
import type { HeadStart } from "../../tree/setup/setup";
import { relinkSubmodules } from "../../tree/submodules";
import { moveToTrash } from "../../tree/trash";
import { differencesTo, filesToLend, isStillPrepared, moveTo, recipeOf } from "./fit";
import { treeOf } from "./make";
import { isSealed } from "./seal";

/** In git's folder for a spare, these are its own history, which the lease must not inherit. */
const STAYS_BEHIND = new Set(["logs", "ORIG_HEAD", "FETCH_HEAD"]);
/** The spare's copies of these replace the lease's, because they have what the checkout and `prepare` added. */
const REPLACES_OWN = new Set(["index", "config.worktree"]);

interface Need {
  commit: string;
  /** The files that will be changed before setup. */
  edited?: string[];
  deadline: number;
}

interface Fit {
  spare: Spare;
  headStart: HeadStart;
}

/** Undefined if no spare fits. The lease's tree is then as empty as it was. */
export async function claimSpare(project: Project, lease: Lease & Tree, need: Need) {
  const hasCommands = prepareCommands(project).length > 0;
  // A container would not see the link to the spare's old name.
  if (project.config.spares === 0 || (hasCommands && lease.image)) return undefined;
  // What `prepare` wrote may hold paths that lead out of the tree, and so ties it to its root.
  const roots = [dirname(lease.path), ...(hasCommands ? [] : allRoots(project))];
  const ready = ownSpares(project).filter(({ status, path }) => status === "ready" && roots.includes(dirname(path)));
  const isAtCommit = ({ commit }: Spare) => Number(commit === need.commit);
  for (const seen of ready.sort((a, b) => isAtCommit(b) - isAtCommit(a))) {
    const taken = await takeSpare(project, seen, "claimed");
    if (!taken) continue;
    const fit = await bestEffort(project, `claiming spare ${taken.id}`, () =>
      takeFolder(project, taken, lease, need).catch((error) => {
        letGo(project, taken);
        throw error;
      }),
    );
    if (!fit) continue;
    await finishHandover(project, fit.spare, lease);
    if (fit.spare.reads) prepareReads(project).put(lease.leaseId, fit.spare.reads);
    const formerPaths = [...(lease.formerPaths ?? []), ...(hasCommands ? [taken.path] : [])];
    return { lease: await noteCheckedOut(project, lease.leaseId, { formerPaths }), headStart: fit.headStart };
  }
  return undefined;
}

/** For a lease that is to be undone. Whatever a kill cut short, its tree is whole afterwards. */
export async function finishClaim(project: Project, lease: Lease): Promise<void> {
  const { leaseId, path, gitDir } = lease;
  const spare = spares(project).find(({ handover }) => handover?.leaseId === leaseId);
  if (!spare?.handover || !gitDir) return;
  if (!entryAt(spare.path)) return finishHandover(project, spare, { ...lease, gitDir });
  linkToGit(path, spare.handover.link);
  letGo(project, { ...spare, handover: undefined });
}

async function takeFolder(project: Project, taken: Spare, lease: Lease & Tree, need: Need): Promise<Fit | undefined> {
  const fit = await makeFit(project, taken, lease, need);
  if (!fit) return undefined;
  const link = readFileSync(join(lease.path, ".git"), "utf8");
  const spare = saveSpare(project, { ...fit.spare, handover: { leaseId: lease.leaseId, link } });
  try {
    rmSync(join(lease.path, ".git"));
    // Elsewhere a rename replaces an empty folder, and so the name is never free for another clone to take.
    if (process.platform === "win32") rmdirSync(lease.path);
    rename(spare.path, lease.path);
  } catch (error) {
    linkToGit(lease.path, link);
    throw error;
  }
  return { ...fit, spare };
}

/** Lets go of a spare that will not do. */
async function makeFit(project: Project, spare: Spare, lease: Tree, need: Need): Promise<Fit | undefined> {
  const pass = (why: string, status: Spare["status"]) => {
    trace?.(`spare ${spare.id} does not fit: ${why}`);
    return void letGo(project, spare, status);
  };
  const tree = await treeOf(project, spare);
  if (!tree) return pass("it is not there", "leaving");
  const [recipe, changed, included, isUnused] = await Promise.all([
    recipeOf(project, lease),
    differencesTo(project, spare, need.commit, need.edited),
    filesToLend(project),
    isSealed(project, spare, tree),
  ]);
  if (!isUnused) return pass("someone has been in it", "leaving");
  if (recipe !== spare.recipe) return pass("it was made with other commands, programs or settings", "ready");
  if (!changed) return pass("attributes or submodules have changed, or it fits only its own commit", "ready");
  if (included.some((path) => entryAt(join(tree.path, path)))) return pass("it has an included file", "leaving");
  if (!isStillPrepared(project, spare, changed, included))
    return pass("what it was prepared from has changed", "ready");
  const headStart = { hasBaseline: changed.paths.length === 0 };
  return { spare: await moveTo(spare, need.commit, need.deadline), headStart };
}

function linkToGit(path: string, link: string): void {
  mkdirSync(path, { recursive: true });
  writeFileSync(join(path, ".git"), link);
}

/** Once the folder has moved. Each step can be repeated, and the record goes last. */
async function finishHandover(repository: Repository, { id, handover }: Spare, lease: Lease & Tree): Promise<void> {
  const { leaseId, path, gitDir } = lease;
  const oldGitDir = gitDirsOf(repository).find((dir) => spareIdAt(dir) === id);
  if (handover) linkToGit(path, handover.link);
  if (oldGitDir) {
    const isNew = (name: string) => REPLACES_OWN.has(name) || !entryAt(join(gitDir, name));
    const brought = listFolder(oldGitDir).filter((name) => !STAYS_BEHIND.has(name) && isNew(name));
    for (const name of brought) rename(join(oldGitDir, name), join(gitDir, name));
    if (entryAt(join(gitDir, "modules"))) await relinkSubmodules(path, gitDir);
    await withLock(repository, "leases", () => moveToTrash(repository, oldGitDir));
  }
  const [baseline, log] = [baselines(repository).fileOf(id), logFile(repository, id)];
  if (entryAt(baseline)) rename(baseline, baselines(repository).fileOf(leaseId));
  if (entryAt(log)) appendFileSync(logFile(repository, leaseId), readFileSync(log));
  rmSync(log, { force: true });
  spares(repository).delete(id);
}

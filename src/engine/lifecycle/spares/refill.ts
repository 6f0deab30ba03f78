// Keeps `worktree.spares` trees ready, one at a time. No spawn waits for it: it never fetches, and it is done with
// the "leases" lock before it lowers its priority for the slow part.

import { rmSync, statfsSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { type Project, projectOf } from "../../config/project";
import { ensureRoot, requireRoomForTree, spareRoot } from "../../config/root";
import { prepareCommands } from "../../config/trust";
import { explain, TreewardError } from "../../platform/errors";
import { bestEffort, logFailure } from "../../platform/failures";
import { listBranches, onRemotes, remoteTrunks, resolveCommit } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { inTurn } from "../../platform/lock";
import { sameProcess, thisProcess } from "../../platform/process";
import { writeRecord } from "../../platform/records";
import { formatSize, timestamp } from "../../platform/units";
import {
  lastDemand,
  lastFailure,
  letGo,
  noteDemand,
  ownSpares,
  type Spare,
  type SpareFailure,
  spares,
  takeSpare,
} from "../../state/spares";
import { emptyTrash } from "../../tree/trash";
import { type CleanupResult, performCleanup } from "../cleanup/action";
import { differencesTo, filesToLend, isStillPrepared, recipeOfMain } from "./fit";
import { advanceSpare, fillSpare, registerSpare, type SpareInHand, treeOf } from "./make";
import { programVersions } from "./programs";
import { aloneWithSpares, isInDemand, retirement, spareActions } from "./retire";
import { isSealed } from "./seal";

/** A refill waits this long, so as not to slow a burst of spawns or what their caller does next. */
const HEAD_START_MS = 500;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [5 * 60_000, 6 * 3_600_000];
/** A twentieth of the disk stays free, within these bounds. */
const [LEAST_FREE_BYTES, MOST_FREE_BYTES] = [1e9, 10e9];

export async function refillInBackground(repository: Repository): Promise<void> {
  await Bun.sleep(HEAD_START_MS);
  const lowerPriority = () =>
    bestEffort(repository, "lowering the priority", () => setPriority(constants.priority.PRIORITY_LOW));
  await inTurn(repository, "spares", async () => {
    const project = projectOf(repository);
    const isPaused = Date.now() < Date.parse(currentFailure(project)?.retryAt ?? "");
    const results = await (isPaused ? retireUnwanted(project) : refill(project, lowerPriority));
    for (const { outcome, name, reason } of results)
      if (outcome === "failed") logFailure(project, `removing spare ${name}: ${reason}`);
    emptyTrash(project);
  });
}

/** Refills in the foreground, even soon after a failure. Returns what became of the spares that had to go. */
export function warm(project: Project): Promise<CleanupResult[]> {
  if (project.config.spares > 0) {
    requireRoomForTree(project, spareRoot(project));
    noteDemand(project);
  }
  return aloneWithSpares(project, () => refill(project));
}

/** A failure is forgotten once the commands have changed. */
export function currentFailure(project: Project): SpareFailure | undefined {
  const failure = project.config.spares > 0 ? lastFailure(project) : undefined;
  return Bun.deepEquals(failure?.prepare, prepareCommands(project)) ? failure : undefined;
}

export function readySpares(project: Project): Spare[] {
  return ownSpares(project).filter(({ status }) => status === "ready");
}

async function refill(project: Project, beforeSlowPart?: () => unknown): Promise<CleanupResult[]> {
  const results = await retireUnwanted(project);
  const wanted = project.config.spares;
  const base = wanted > 0 && isInDemand(project) && (await likelyBase(project));
  if (!base) return results;
  // Not noted as a failure, which would also pause those who run outside a sandbox.
  requireRoomForTree(project, spareRoot(project));
  try {
    const root = ensureRoot(project, spareRoot(project));
    for (const spare of presentSpares(project)) results.push(...(await refresh(project, spare, base)));
    // Whoever claims one meanwhile asks for another run.
    const empty: SpareInHand[] = [];
    for (let count = presentSpares(project).length; count < wanted; count++)
      empty.push(await registerSpare(project, root, base));
    await beforeSlowPart?.();
    for (const [index, taken] of empty.entries()) {
      // The last one may have taken minutes, in which the setting can have dropped or lost its trust.
      if (!isInDemand(project) || projectOf(project).config.spares < wanted) break;
      checkRoom(root);
      project.narrate(`Making spare ${index + 1} of ${empty.length}.`);
      await fillSpare(project, taken);
    }
    rmSync(statePath(project, "spareFailure"), { force: true });
  } catch (error) {
    noteFailure(project, error);
    throw error;
  } finally {
    results.push(...(await retireUnfinished(project)));
  }
  return results;
}

async function retireUnfinished(project: Project): Promise<CleanupResult[]> {
  const unfinished = spares(project).where(({ operator }) => sameProcess(operator, thisProcess()));
  const actions = unfinished.map((spare) => retirement(project, letGo(project, spare), "it was left unfinished"));
  return performCleanup(actions, { dryRun: false });
}

function presentSpares(project: Project): Spare[] {
  const leaving = new Set(spareActions(project).map(({ name }) => name));
  return readySpares(project).filter(({ id }) => !leaving.has(id));
}

function retireUnwanted(project: Project): Promise<CleanupResult[]> {
  return performCleanup(spareActions(project), { dryRun: false });
}

/** Moves a spare to the base. One that would have to be prepared again makes way for a new one. */
async function refresh(project: Project, spare: Spare, base: string): Promise<CleanupResult[]> {
  const retire = (reason: string) => performCleanup([retirement(project, spare, reason)], { dryRun: false });
  const look = async () => {
    const tree = await treeOf(project, spare);
    if (!tree || !(await isSealed(project, spare, tree))) return "it is no longer as it was made";
    if ((await recipeOfMain(project)) !== spare.recipeOfMain)
      return "its commands, their programs or git's settings have changed";
    if ((await programVersions(prepareCommands(project))) !== spare.versions)
      return "a program that prepared it has a new version";
    const changed = await differencesTo(project, spare, base);
    const isCurrent = changed && isStillPrepared(project, spare, changed, await filesToLend(project));
    return isCurrent ? tree : "what it was prepared from has changed";
  };
  // A spawn may claim it during the look, and then it can be neither retired nor taken.
  const found = await look().catch((error) => explain(error).message);
  if (typeof found === "string") return retire(found);
  const taken = spare.commit !== base && (await takeSpare(project, spare, "making"));
  if (!taken) return [];
  project.narrate(`Moving spare ${spare.id} to ${base.slice(0, 12)}.`);
  await bestEffort(project, `moving spare ${spare.id}`, () =>
    advanceSpare(project, { spare: taken, tree: found }, base),
  );
  return [];
}

/** Where the next tree will probably start, as far as that is known without a fetch. */
async function likelyBase(project: Project): Promise<string | undefined> {
  const { base = "fresh" } = project.config;
  const [refs, resolve] = [await listBranches(project), (name: string) => resolveCommit(project.mainDir, name)];
  if (base === "fresh") {
    // A spawn knows better, since it asks the remote and follows a fork's upstream.
    const trunk = lastDemand(project)?.trunk;
    return (trunk && (await resolve(trunk))) || (remoteTrunks(refs)[0]?.commit ?? resolve("HEAD"));
  }
  return base === "head" ? resolve("HEAD") : ((await resolve(base)) ?? onRemotes(refs, base)[0]?.commit);
}

function checkRoom(root: string): void {
  const { bsize, blocks, bavail } = statfsSync(root);
  const reserve = Math.min(Math.max((bsize * blocks) / 20, LEAST_FREE_BYTES), MOST_FREE_BYTES);
  if (blocks === 0 || bsize * bavail >= reserve) return;
  const problem = `The disk of ${root} has only ${formatSize(bsize * bavail)} free`;
  throw new TreewardError("DISK_FULL", `${problem}, and no spare is made below ${formatSize(reserve)}.`);
}

function noteFailure(project: Project, error: unknown): void {
  const count = (currentFailure(project)?.count ?? 0) + 1;
  const retryAt = timestamp(Date.now() + Math.min(FIRST_PAUSE_MS * 2 ** (count - 1), LONGEST_PAUSE_MS));
  const failure: SpareFailure = { message: explain(error).message, prepare: prepareCommands(project), count, retryAt };
  writeRecord(statePath(project, "spareFailure"), failure);
}

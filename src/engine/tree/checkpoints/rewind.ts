// Returns a checkout to a checkpoint. The order is what lets a rewind be undone, and be finished after a kill:
//   1. work out what differs, and check the saved files that are needed;
//   2. take a checkpoint of all that is about to be overwritten or deleted;
//   3. note the intent, so that the next `rewind` goes on with it;
//   4. change files, then the index, then refs.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { returnLfsObjects } from "../../history/lfs";
import type { RefChanges } from "../../history/refs";
import { applyRefs, noRefChanges, pausedRefs, planRefs } from "../../history/refs";
import { requireReplaceable, requireWritable } from "../../platform/access";
import { deleteTree } from "../../platform/delete";
import { explain, TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { registrations } from "../../platform/git/repository";
import type { Contents } from "../../platform/git/status";
import { readContents } from "../../platform/git/status";
import { type CommandLine, treeward } from "../../platform/next-action";
import { isUnder, upwardsFrom } from "../../platform/paths";
import { someOf } from "../../platform/text";
import { CONTENTS } from "../../shell/risks";
import type { Entry } from "../entries";
import { applyEntries, changedAmong, mismatches } from "../entries";
import type { FileChanges } from "./files";
import { applyFiles, planFiles } from "./files";
import type { Checkout, Checkpoint } from "./history";
import { History } from "./history";
import { saveView } from "./take";
import type { Threat } from "./view";
import { digestsOf, gitFilesIn, isOfIndex, lookAt } from "./view";

export interface RewindRequest {
  /** The latest, unless given. */
  to: number | undefined;
  /** Bring back only the files at or below these paths. */
  only: string[] | undefined;
  dryRun: boolean;
}

export interface Rewound {
  checkpoint: Checkpoint;
  /** The number of the checkpoint that undoes it. Undefined if nothing was changed. */
  undo: number | undefined;
  isNeeded: boolean;
  restored: string[];
  removed: string[];
  refs: RefChanges;
}

interface Plan {
  checkpoint: Checkpoint;
  files: FileChanges;
  refs: RefChanges;

  isNeeded: boolean;
}

export function rewind(project: Project, checkout: Checkout, request: RewindRequest): Promise<Rewound> {
  const rewinder = new Rewinder(project, checkout, request);
  return request.dryRun ? rewinder.run() : rewinder.history.alone(() => rewinder.run());
}

class Rewinder {
  readonly history: History;

  constructor(
    private readonly project: Project,
    private readonly checkout: Checkout,
    private readonly request: RewindRequest,
  ) {
    this.history = new History(project, checkout.key);
  }

  async run(): Promise<Rewound> {
    const { history, checkout, request } = this;
    const now = await readContents(checkout.path, checkout.gitDir, true);
    const plan = await this.choose(now);
    const { checkpoint, files, refs, isNeeded } = plan;
    // The way back from a rewind that was cut off leads to before its first attempt.
    let undo = history.rewinding?.to === checkpoint.number && this.isCutOff() ? history.rewinding.undo : undefined;
    if (isNeeded) await this.check(plan);
    if (isNeeded && !request.dryRun) {
      const saved = await this.saveWhatGoes(plan, now);
      undo ??= saved;
      if (!request.only) history.rewinding = { to: checkpoint.number, undo };
      await this.apply(plan).catch((error) => {
        const next = [checkpoint.number, undo].map((number) => commandFor(checkout, "rewind", "--to", `${number}`));
        throw new TreewardError(
          "REWIND_FAILED",
          `The rewind stopped halfway: ${explain(error).message}\nNothing is lost. Run it again, or go back.`,
          next,
        );
      });
    }
    if (!request.dryRun && !request.only) history.rewinding = undefined;
    const missed = checkpoint.leftOut.filter(isUnder(request.only ?? [""]));
    if (missed.length > 0)
      refs.warnings.push(`Checkpoint ${checkpoint.number} had to leave out ${someOf(missed)}, so that stays as it is.`);
    const written = files.fromStore.flatMap(({ type, path }) => (type === "file" || type === "link" ? path : []));
    const deleted = files.fromStore.flatMap(({ type, path }) => (type === "absent" ? path : []));
    return {
      checkpoint,
      undo,
      isNeeded,
      refs,
      restored: [...written, ...files.fromGit].sort(),
      removed: [...deleted, ...files.newer].sort(),
    };
  }

  /** A stop or a rewind may have taken the latest since the damage. One of those that would change nothing is passed over. */
  private async choose(now: Contents): Promise<Plan> {
    const { history, checkout, request } = this;
    const number = request.to ?? (!request.only && this.isCutOff() ? history.rewinding?.to : undefined);
    const candidates =
      number === undefined ? history.backwards() : [history.get(number)].filter((found) => found !== undefined);
    let idle: Plan | undefined;
    for (const checkpoint of candidates) {
      const plan = await this.plan(checkpoint, now);
      if (plan.isNeeded || checkpoint.cause === "command" || checkpoint.cause === "manual") return plan;
      idle ??= plan;
    }
    if (idle) return idle;
    const problem = `${checkout.path} has no checkpoint${number === undefined ? "" : ` ${number}`}`;
    throw new TreewardError("CHECKPOINT_NOT_FOUND", `${problem}. Nothing was changed.`, [
      commandFor(checkout, "checkpoints"),
    ]);
  }

  /** Whether a rewind did not finish, and nobody has gone on working since. */
  private isCutOff(): boolean {
    const { rewinding } = this.history;
    if (!rewinding) return false;
    return this.history
      .backwards()
      .every(({ number, cause }) => number <= rewinding.undo || cause === "rewind" || cause === "stop");
  }

  private async plan(checkpoint: Checkpoint, now: Contents): Promise<Plan> {
    const { project, checkout, history, request } = this;
    await this.requireWhole(checkpoint, checkpoint.git);
    const files = await planFiles(checkout, history, checkpoint, now, request.only);
    const filesDiffer = files.fromStore.length + files.fromGit.length + files.newer.length > 0;
    if (request.only) return { checkpoint, files, refs: noRefChanges(), isNeeded: filesDiffer };

    const refs = await planRefs(project, checkout, now, checkpoint);
    const [saved, current] = [checkpoint.git, gitFilesIn(checkout.gitDir)].map((git) =>
      git.filter((entry) => !isOfIndex(entry)),
    );
    const gitDiffers =
      checkpoint.digests.index !== (await digestsOf(checkout, now)).index ||
      saved?.length !== current?.length ||
      (await changedAmong(checkout.gitDir, saved ?? [])).length > 0 ||
      !Bun.deepEquals(checkpoint.ownRefs, await pausedRefs(checkout.gitDir));
    const refsDiffer = refs.head !== undefined || refs.branches.length + refs.stash.length > 0;
    return { checkpoint, files, refs, isNeeded: filesDiffer || gitDiffers || refsDiffer };
  }

  private async check({ checkpoint, files }: Plan): Promise<void> {
    const { project, checkout, request } = this;
    await this.requireWhole(checkpoint, files.fromStore);
    if (!request.dryRun) {
      requireWritable(checkout.path, ...(request.only ? [] : [checkout.gitDir]));
      const saved = files.fromStore.flatMap(({ type, path }) => (type === "folder" ? [] : path));
      requireReplaceable(checkout.path, [...saved, ...files.fromGit, ...files.newer]);
    }
    const lock = join(checkout.gitDir, "index.lock");
    if (!request.only && entryAt(lock)) throw refusal(`Git is at work in this checkout, or has left ${lock} behind`);
    const replaced = new Set(files.replaced.map((path) => join(checkout.path, path)));
    const nested = registrations(project).find(({ path }) => upwardsFrom(path).some((folder) => replaced.has(folder)));
    if (nested) throw refusal(`The worktree ${nested.path} is in the way`);
  }

  private async requireWhole({ number }: Checkpoint, entries: Entry[]): Promise<void> {
    const damaged = await mismatches(this.history.store, entries);
    if (damaged.length === 0) return;
    const problem = `Checkpoint ${number} is damaged (${someOf(damaged)}). Nothing was changed. Use --path for its other files.`;
    throw new TreewardError("STATE_CORRUPT", problem, [commandFor(this.checkout, "checkpoints")]);
  }

  /** Returns the number of the checkpoint that holds it. A newer file that it cannot hold is not deleted. */
  private async saveWhatGoes({ checkpoint, files, refs }: Plan, now: Contents): Promise<number> {
    const { project, checkout, history } = this;
    const threat: Threat = {
      reaches: [...files.replaced, ...files.newer].map((path) => ({ path, takes: CONTENTS })),
      branches: refs.branches.flatMap(({ name, from }) => (from && name !== now.branch ? name : [])),
      paths: files.fromStore.map(({ path }) => path),
    };
    const view = await lookAt(project, checkout, threat, now);
    const isReplaced = isUnder(files.replaced);
    const tracked = new Set(now.tracked);
    const isInGit = (path: string) => tracked.has(path) && !view.exposure.work.has(path);
    const { checkpoint: undo } = await saveView(project, checkout, history, view, {
      cause: "rewind",
      reason: `before the rewind to ${checkpoint.number}`,
      isUnhurried: true,
      confirm(unsaved) {
        const lost = unsaved.find(({ path }) => isReplaced(path) && !isInGit(path));
        if (lost)
          throw refusal(`${lost.path} would be overwritten, and could not be saved first: ${lost.why}. Move it away`);
      },
    });

    const stays = isUnder([...undo.leftOut, ...undo.passedOver]);
    const { kept = [], gone = [] } = Object.groupBy(files.newer, (path) => (stays(path) ? "kept" : "gone"));
    if (kept.length > 0) refs.warnings.push(`Newer files that were not saved stay where they are: ${someOf(kept)}.`);
    files.newer = gone;
    return undo.number;
  }

  private async apply({ checkpoint, files, refs }: Plan): Promise<void> {
    const { project, checkout, history, request } = this;
    await returnLfsObjects(project, history.lfsOf(checkpoint));
    await applyFiles(checkout, history, checkpoint, files, !request.only);
    if (request.only) return;
    const isPaused = (entry: Entry) => !isOfIndex(entry) && entry.path !== "refs";
    for (const { path } of gitFilesIn(checkout.gitDir).filter(isPaused)) deleteTree(join(checkout.gitDir, path));
    applyEntries(history.store, checkpoint.git.filter(isPaused), checkout.gitDir);
    await applyRefs(project, checkout, refs, checkpoint);
  }
}

function refusal(problem: string): TreewardError {
  return new TreewardError("REWIND_FAILED", `${problem}. Nothing was changed.`);
}

/** The command line that means this checkout from anywhere. */
export function commandFor(
  { leaseId, path }: Pick<Checkout, "leaseId" | "path">,
  name: "rewind" | "checkpoints",
  ...args: string[]
): CommandLine {
  return treeward(name, ...(leaseId ? [{ leaseId }] : ["--project", path]), ...args);
}

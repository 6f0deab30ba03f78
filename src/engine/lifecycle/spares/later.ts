// Starts refills in the background. It is apart from refill.ts, which a spawn or a session's start need not load.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { bestEffort } from "../../platform/failures";
import { entryAt, listFolder, writeAtomically } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { startInBackground } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { lastDemand, noteDemand, spares } from "../../state/spares";

/** Only the first session's start counts as demand, or spares that nobody claims would never go. */
export function refillLater(project: Project, cause: "spawn" | "session", trunk?: string): void {
  const isOn = project.config.spares > 0;
  if (isOn && (cause === "spawn" || !lastDemand(project)))
    void bestEffort(project, "noting the demand for spares", () => noteDemand(project, trunk));
  if (isOn || spares(project).ids().length > 0) startInBackground(project, "refill-spares");
}

/** For when the commit that new trees start from may have moved. */
export function followLater(repository: Repository): void {
  if (spares(repository).ids().length > 0) startInBackground(repository, "refill-spares");
}

/** The person's own fetch, pull, push or commit passes no hook of ours, but leaves these times. */
export function followIfMoved(repository: Repository): void {
  if (spares(repository).ids().length === 0) return;
  const { commonDir } = repository;
  const changedAt = (file: string) => entryAt(file)?.mtimeMs ?? 0;
  // A worktree has a FETCH_HEAD of its own, but its fetch shows in these folders.
  const remotes = listFolder(join(commonDir, "refs/remotes")).map((name) => `refs/remotes/${name}`);
  const movedAt = Math.max(...["FETCH_HEAD", "logs/HEAD", ...remotes].map((name) => changedAt(join(commonDir, name))));
  // Most such changes move no spare, so the look is noted, or every later turn would start another.
  const lastLook = statePath(repository, "sparesFollowed");
  if (changedAt(lastLook) > movedAt) return;
  void bestEffort(repository, "noting that spares follow", () => writeAtomically(lastLook, ""));
  followLater(repository);
}

// Apart from refill.ts, so that a spawn or a session's start loads none of that.

import { join } from "node:path";
import type { Project } from "../../config/project";
import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { startInBackground } from "../../platform/git/repository";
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

/** The person's own fetch, pull or commit passes no hook of ours, but leaves these times. */
export function followIfMoved(repository: Repository): void {
  const changedAt = (file: string) => entryAt(file)?.mtimeMs ?? 0;
  const movedAt = Math.max(...["FETCH_HEAD", "logs/HEAD"].map((name) => changedAt(join(repository.commonDir, name))));
  const records = spares(repository);
  if (records.ids().some((id) => changedAt(records.fileOf(id)) < movedAt)) followLater(repository);
}

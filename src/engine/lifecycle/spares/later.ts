// Apart from refill.ts, so that a spawn or a session's start loads none of that.

import type { Project } from "../../config/project";
import { bestEffort } from "../../platform/failures";
import { startInBackground } from "../../platform/git/repository";
import { lastDemand, noteDemand, spares } from "../../state/spares";

/** Only the first session's start counts as demand, or spares that nobody claims would never go. */
export function refillLater(project: Project, cause: "spawn" | "session", trunk?: string): void {
  const isOn = project.config.spares > 0;
  if (isOn && (cause === "spawn" || !lastDemand(project)))
    void bestEffort(project, "noting the demand for spares", () => noteDemand(project, trunk));
  if (isOn || spares(project).ids().length > 0) startInBackground(project, "refill-spares");
}

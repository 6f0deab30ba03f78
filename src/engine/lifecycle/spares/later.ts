// Apart from refill.ts, so that a spawn or a session's start loads none of that.

import type { Project } from "../../config/project";
import { startInBackground } from "../../platform/git/repository";
import { spares } from "../../state/spares";

export function refillLater(project: Project, cause: "spawn" | "session"): void {
  if (project.config.spares > 0 || spares(project).ids().length > 0) startInBackground(project, "refill-spares", cause);
}

// Decides when to expire old history. Doing that after every snapshot would cost more than the snapshots.

import type { Project } from "../config/project";
import { startInBackground } from "../platform/git/repository";
import { openLog } from "./database";

const EXPIRE_EVERY_MS = 3_600_000;
/** An allowance for a snapshot's rows and pins, so that one without new files counts too. */
const BYTES_OF_A_SNAPSHOT = 4096;

/** Call it inside `changeLog`. */
export function noteGrowth(project: Project, bytes: number): void {
  const { maxBytes, keepMs } = project.config.checkpoints;
  const database = openLog(project);
  const update = "UPDATE upkeep SET bytesSince = bytesSince + ? RETURNING expiredAt, bytesSince";
  const [expiredAt, bytesSince] = database.query(update).values(bytes + BYTES_OF_A_SNAPSHOT)[0] ?? [];
  if (Number(bytesSince) < maxBytes / 20 && Date.now() - Number(expiredAt) < Math.min(EXPIRE_EVERY_MS, keepMs)) return;
  database.query("UPDATE upkeep SET expiredAt = ?, bytesSince = 0").run(Date.now());
  startInBackground(project, "expire-history");
}

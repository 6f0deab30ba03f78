// Version 0.2.0 listed past landings in `landed.json`, and kept the one under way in `landing.json`.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../config/project";
import { PERSON } from "../history/actors";
import { changeLog } from "../history/database";
import { changeEntry } from "../history/log";
import type { Arrival, Move } from "../lineage/landings";
import {
  arrivalSchema,
  beginCheck,
  beginMove,
  landingUnderWay,
  moveSchema,
  noteMoved,
  pastArrivals,
} from "../lineage/landings";
import { entryAt } from "../platform/files";
import { readDisposable, readRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { liveLeases } from "../state/store";
import { replaceOld } from "./old-files";

const underWaySchema = z.object({
  checkLeaseId: z.optional(z.string()),
  move: z.optional(moveSchema),
  hasMoved: z.optional(z.boolean()),
});

/** Hold the "landing" lock. */
export async function migrateLandings(project: Project): Promise<void> {
  const [past, underWay] = ["landed.json", "landing.json"].map((name) => join(project.stateDir, name)) as [
    string,
    string,
  ];
  const byPerson = { ...project, actor: PERSON };
  if (entryAt(past))
    await replaceOld(project, past, () => migratePast(byPerson, past, readDisposable(underWay, underWaySchema)?.move));
  if (!entryAt(underWay)) return;
  await replaceOld(project, underWay, () => {
    const { checkLeaseId, move, hasMoved } = readRecord(underWay, underWaySchema) ?? {};
    if (landingUnderWay(project)) return;
    changeLog(project, () => {
      if (move) beginMove(byPerson, move);
      else if (checkLeaseId) beginCheck(byPerson, checkLeaseId);
      if (hasMoved) noteMoved(project, []);
    });
  });
}

/** A landing that was killed at its very end is in both files, and gets its entry as the one under way. */
function migratePast(project: Project, file: string, underWay: Move | undefined): void {
  const known = new Set(pastArrivals(project).map(({ landingId }) => landingId));
  const arrivals = readRecord(file, z.object({ entries: z.array(arrivalSchema) }))?.entries ?? [];
  const unfinished = new Set(underWay?.purpose === "undo" ? [] : underWay?.arrivals.map(({ commit }) => commit));
  const landings = Map.groupBy(
    arrivals.filter(({ landingId, commit }) => !known.has(landingId) && !unfinished.has(commit)),
    ({ landingId, into }) => `${landingId} ${into}`,
  );
  // The list has no times. Its own is that of the last landing, and the ids keep the order.
  const at = timestamp(entryAt(file)?.mtimeMs);
  changeLog(project, () => {
    for (const together of landings.values()) {
      const [first, last] = [together[0], together.at(-1)] as [Arrival, Arrival];
      const isKept = together.some(({ leaseId, wasLive }) => wasLive && liveLeases(project).ids().includes(leaseId));
      const move: Move = {
        target: last.into,
        from: first.before,
        to: last.commit,
        arrivals: together,
        purpose: isKept ? "keep" : "land",
      };
      changeEntry(project, beginMove(project, move), { at, isDone: true, detail: { move, hasMoved: true } });
    }
  });
}

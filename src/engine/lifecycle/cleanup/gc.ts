import type { Project } from "../../config/project";
import type { Damage } from "../../platform/records";
import { formatDuration, isPast } from "../../platform/units";
import { liveLeases } from "../../state/store";
import { type Assessment, assessAll, unseenRoot } from "../assess";
import { whyMerged } from "../branches";
import { type Collectable, candidatesAmong, endOrKeep, withObstacles } from "../collect";
import { describeRelease, howToUndo } from "../release-notes";
import { spareActions } from "../spares/retire";
import { aboutLease, type CleanupAction, type CleanupItem } from "./action";
import { keptBranchActions } from "./kept-branches";

export async function planGc(project: Project): Promise<CleanupAction[]> {
  const { records, damaged } = liveLeases(project).scan();
  const leases = await assessAll(project, records);
  const merged = await whyMerged(project, records);
  const whyEnd = ({ lease, due, loss }: Assessment) => due ?? loss ?? merged.get(lease);
  const ending = await withObstacles(project, candidatesAmong(leases, whyEnd));
  const staying = leases.filter((assessment) => !whyEnd(assessment));
  return [
    ...ending.map((candidate) => endingAction(project, candidate)),
    ...staying.map((assessment) => aboutLease(assessment.lease, whyItStays(assessment))),
    ...spareActions(project),
    ...damaged.map(aboutDamage),
    ...(await keptBranchActions(project)),
  ];
}

export function endingAction(project: Project, candidate: Collectable): CleanupAction {
  const { lease, reason, obstacle } = candidate;
  if (obstacle) return aboutLease(lease, `${reason}, but it ${obstacle.text}`);
  return {
    ...aboutLease(lease, reason),
    async perform() {
      const { released, obstacle, failure } = await endOrKeep(project, candidate, "gc");
      if (!released) return { outcome: failure ? "failed" : "kept", reason: failure ?? `it ${obstacle?.text}` };
      const notes = describeRelease(released).concat(howToUndo(project, released));
      if (released.owed.length === 0) return { notes };
      return { notes, outcome: "failed", reason: `the tree is gone, but this is owed: ${released.owed.join("; ")}` };
    },
  };
}

export function aboutDamage({ file, error }: Damage): CleanupItem {
  return { kind: "record", name: file, reason: error.message, path: file };
}

function whyItStays({ lease: { status, expiresAt }, interruption, folder }: Assessment): string {
  if (folder.state === "unseen") return `it ${unseenRoot(folder.path)}`;
  if (interruption) return `${interruption}; run prune`;
  if (status !== "active") return `it is ${status}`;
  // Nothing else keeps a lease that has expired from being due.
  if (isPast(expiresAt)) return "it has resources, and its session may resume it";
  return `it has ${formatDuration(Date.parse(expiresAt) - Date.now())} left`;
}

// Copies a checkpoint's files, the most pressing first, for as long as there is room and time.

import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { beforeDeadline, mapLimited } from "../../platform/parallel";
import { formatSize } from "../../platform/units";
import type { Entry, FileEntry } from "../entries";
import { byPath, copier, describeEntries, isUntouched, PARALLEL_COPIES } from "../entries";
import type { Standing } from "./exposure";
import type { Checkout, Checkpoint, History } from "./history";
import type { View } from "./view";

const MB = 1e6;
/** Of the 20 seconds that a command may be held up, this leaves some for publishing. */
const COPYING_MS = 17_000;

/** What each kind of file may cost. Only the first is worth a long wait, or a question to the person. */
const TIERS: { standings: Standing[]; ms: number; each?: number; together?: number }[] = [
  { standings: ["doomed"], ms: COPYING_MS },
  { standings: ["reached", "along"], ms: 5000 },
  { standings: ["suspected", "nearby"], ms: 2000, each: 10 * MB, together: 100 * MB },
];

export interface Unsaved {
  path: string;
  standing: Standing;
  why: string;
}

/** In each tier the smallest files come first, so that one large file never costs the others their place. */
export async function storeFiles(
  project: Project,
  { path: top }: Checkout,
  history: History,
  view: View,
  last: Checkpoint | undefined,
  isUnhurried = false,
) {
  const { standings } = view.exposure;
  const limit = Math.min(project.config.rescueMaxBytes, project.config.checkpoints.maxBytes);
  const described = describeEntries(top, [...standings.keys()]);
  const copy = copier(described, byPath(top), history.store, history.shared);
  const known = new Map(last?.files.map((entry) => [entry.path, entry]));
  const stored = new Map<string, Entry>();
  const unsaved: Unsaved[] = [];
  let room = limit;

  for (const { ms, each = limit, together = limit, ...tier } of TIERS) {
    const deadline = isUnhurried ? Number.POSITIVE_INFINITY : Math.min(Date.now() + ms, view.startedAt + COPYING_MS);
    let allowance = together;
    const store = async (entry: FileEntry, standing: Standing) => {
      const leaveOut = (why: string) => void unsaved.push({ path: entry.path, standing, why });
      const before = known.get(entry.path);
      const same =
        before?.type === "file" && isUntouched(before, entry) && entryAt(history.store(before)) ? before : undefined;
      if (entry.size > room) return leaveOut(`it does not fit in the limit of ${formatSize(limit)}`);
      if (!same && (entry.size > each || entry.size > allowance)) return leaveOut("it is large, and out of reach");
      room -= entry.size;
      if (same) return void stored.set(entry.path, same);
      allowance -= entry.size;
      const copied = await beforeDeadline(deadline, () => copy(entry).catch((error) => explain(error).message));
      if (typeof copied === "object") stored.set(entry.path, copied);
      else leaveOut(copied ?? "there was no time to copy it");
    };
    const queue = described.flatMap((entry) => {
      const standing = standings.get(entry.path);
      return entry.type === "file" && standing && tier.standings.includes(standing) ? { entry, standing } : [];
    });
    await mapLimited(
      queue.sort((a, b) => a.entry.size - b.entry.size),
      ({ entry, standing }) => store(entry, standing),
      PARALLEL_COPIES,
    );
  }
  return {
    files: described.flatMap((entry) => (entry.type === "file" ? (stored.get(entry.path) ?? []) : entry)),
    unsaved,
  };
}

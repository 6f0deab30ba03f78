// Copies what a look has found into the store, for as long as there is room and time.

import type { Project } from "../config/project";
import { explain, TreewardError } from "../platform/errors";
import { entryAt } from "../platform/files";
import { beforeDeadline, mapLimited } from "../platform/parallel";
import { formatSize } from "../platform/units";
import type { Entry, FileEntry } from "../tree/entries";
import { byPath, changedAmong, describeEntries, isUntouched, PARALLEL_COPIES } from "../tree/entries";
import { pausedIn } from "../tree/paused";
import type { Checkout } from "./checkout";
import type { Wishes } from "./selection";
import { Selection } from "./selection";
import type { SavedPath, Snapshot, Unsaved } from "./snapshot";
import { saveEntries, saverOf, syncStore } from "./store";

/** Nobody should wait long for ignored files that nothing threatens. The next snapshot goes on with them. */
const MOST_MS_FOR_IGNORED = 2000;

export interface Captured {
  snapshot: Snapshot;
  selection: Selection;
  /** What the call is sure to destroy, and could not be saved. */
  doomed: Extract<SavedPath, Unsaved>[];
  addedBytes: number;
}

export async function capture(
  project: Project,
  checkout: Checkout,
  last: Snapshot,
  wishes: Wishes,
  deadline: number,
): Promise<Captured> {
  const [selection, paused] = await Promise.all([
    Selection.of(project, checkout, wishes, last),
    pausedIn(checkout.gitDir),
  ]);
  const { wanted, passedOver, contents } = selection;
  const described = describeEntries(checkout.path, [...wanted.keys()], selection.described);
  const { saved, addedBytes } = await copyWanted(project, checkout, described, wanted, last, deadline);

  const files = new Map<string, SavedPath>();
  // Nothing behind a link, or in a folder that has gone, is described.
  for (const [path, { role }] of wanted) files.set(path, { path, type: "absent", role });
  for (const entry of described) {
    const role = wanted.get(entry.path)?.role ?? "parent";
    files.set(entry.path, { ...(saved.get(entry.path) ?? entry), role });
  }
  for (const path of passedOver) {
    if (!wanted.has(path) || files.get(path)?.type === "folder")
      files.set(path, { path, type: "unsaved", role: "ignored" });
  }

  const unchanged =
    paused.files.length === last.paused.files.length &&
    (await changedAmong(checkout.gitDir, last.paused.files)).length === 0;
  paused.files = unchanged ? last.paused.files : await saveEntries(project, paused.files, byPath(checkout.gitDir));
  // If a release has removed the tree meanwhile, every file would be recorded as deleted.
  if (!entryAt(checkout.path)) throw new TreewardError("RESCUE_FAILED", `${checkout.path} went during its checkpoint.`);

  const doomed = [...files.values()].flatMap((one) =>
    one.type === "unsaved" && one.why && wanted.get(one.path)?.isDoomed ? one : [],
  );
  const { tip, branch, inIndex: index } = contents;
  return { snapshot: { tip, branch, files, index, paused }, selection, doomed, addedBytes };
}

/** The smallest come first, so that one large file never costs the others their place. */
async function copyWanted(
  project: Project,
  { path: top }: Checkout,
  described: Entry[],
  wanted: Selection["wanted"],
  last: Snapshot,
  deadline: number,
) {
  const limit = Math.min(project.config.rescueMaxBytes, project.config.checkpoints.maxBytes);
  const copy = saverOf(project, described, byPath(top));
  const saved = new Map<string, Entry | Unsaved>();
  let [room, addedBytes, hasCopied] = [limit, 0, false];

  /** Undefined if it has to be copied. */
  const withoutCopying = (entry: FileEntry): Entry | Unsaved | undefined => {
    if (entry.size > room) return unsaved(entry, `it does not fit in the limit of ${formatSize(limit)}`);
    room -= entry.size;
    const before = last.files.get(entry.path);
    if (before?.type !== "file" || !isUntouched(before, entry)) return undefined;
    return { ...entry, hash: before.hash, owner: before.owner };
  };
  const save = async (entry: FileEntry, until: number): Promise<Entry | Unsaved> => {
    hasCopied = true;
    addedBytes += entry.size;
    const copying = () => copy(entry).catch((error) => unsaved(entry, explain(error).message));
    return (await beforeDeadline(until, copying)) ?? unsaved(entry, "there was no time to copy it");
  };

  const files = described.filter((entry) => entry.type === "file").sort((a, b) => a.size - b.size);
  const {
    doomed = [],
    pressing = [],
    rest = [],
  } = Object.groupBy(files, ({ path }) => {
    const { isDoomed, isPressing } = wanted.get(path) ?? {};
    return isDoomed ? "doomed" : isPressing ? "pressing" : "rest";
  });
  for (const group of [doomed, pressing, rest]) {
    const until =
      group === rest && Number.isFinite(deadline) ? Math.min(deadline, Date.now() + MOST_MS_FOR_IGNORED) : deadline;
    const changed: FileEntry[] = [];
    for (const entry of group) {
      const known = withoutCopying(entry);
      if (known) saved.set(entry.path, known);
      else changed.push(entry);
    }
    await mapLimited(changed, async (entry) => saved.set(entry.path, await save(entry, until)), PARALLEL_COPIES);
  }
  if (hasCopied) await syncStore(project);
  return { saved, addedBytes };
}

function unsaved({ path }: FileEntry, why: string): Unsaved {
  return { path, type: "unsaved", why };
}

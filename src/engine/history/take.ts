// Takes a snapshot of a checkout. The order is what lets a kill at any point do no harm:
//   1. copy its files, and those that edit tools have set aside, into the store;
//   2. pin what git must keep for it;
//   3. in one transaction, file it, complete the steps that led to it, and write down the call that comes next.

const MOST_REASON_LENGTH = 500;

export interface Occasion extends Pick<Checkpoint, "cause" | "reason">, Wishes {
  call?: Call;
  /** When to stop copying. Default: never. */
  deadline?: number;
  /** What has changed is the doing of one of our own operations, and so no step. */
  isOwnDoing?: boolean;
  /** The snapshot is only for a reader, so a call that has yet to change anything may still be running. */
  isPassing?: boolean;
}

export interface Taken extends Pick<Captured, "snapshot" | "doomed"> {
  checkpoint: Checkpoint;
  /** False if the last one holds it all already. */
  isNew: boolean;
  /** What has changed since the last one. */
  paths: string[];
}

export async function takeSnapshot(project: Project, checkout: Checkout, occasion: Occasion): Promise<Taken> {
  return (await timelineOf(project, checkout.key)).hold((timeline) => snapshotOn(timeline, project, checkout, occasion));
}

export async function snapshotOn(timeline: HeldTimeline, project: Project, checkout: Checkout, occasion: Occasion): Promise<Taken> {
  const { call, deadline = Number.POSITIVE_INFINITY } = occasion;
  const at = timestamp();
  const latest = timeline.latest();
  const last = latest && { checkpoint: latest, snapshot: timeline.read(latest) };
  const before = last?.snapshot ?? emptySnapshot();
  const [noted, open] = [notedEdits(project, checkout.key), openStepIn(timeline)];
  // One from before the last snapshot was left by a kill, or has raced with that snapshot and seen the same.
  const fresh = noted.filter((edit) => edit.at >= (latest?.usedAt ?? ""));
  const wishes = { ...occasion, paths: [...(occasion.paths ?? []), ...fresh.flatMap(({ targets }) => targets.map(({ path }) => path))] };

  const [{ snapshot, look, doomed, addedBytes }, atRisk, moved] = await Promise.all([
    capture(project, checkout, before, wishes, deadline),
    call && refsAtRisk(project, call),
    refsChangedBy(project, open),
  ]);
  const edits = await mapLimited(fresh, (edit) => saveEdit(project, edit, look, last), 1);
  const [commits, settled, committed] = await Promise.all([
    pinSnapshot(project, snapshot, last, atRisk),
    settledAmong(checkout, [...before.files.values(), ...edits.flatMap(({ files }) => files)], snapshot),
    last ? pathsBetween(checkout.path, before.tip, snapshot.tip) : [],
  ]);

  const taken = changeLog(project, (): Taken => {
    const first = timeline.lastNumber + 1;
    const { steps, isNew } = recordVersions(timeline, first, { last, edits, snapshot, settled, isAfterCommand: open !== undefined });
    const { tip, branch } = snapshot;
    const put = (number: number, { at, cause, reason }: Pick<Checkpoint, "at" | "cause" | "reason">, usedAt = at) => {
      const checkpoint = { number, at, usedAt, cause, reason: reason.slice(0, MOST_REASON_LENGTH), tip, branch, commits };
      timeline.put(checkpoint, checkout.path);
      return checkpoint;
    };
    for (const [place, { call }] of edits.entries()) put(first + place, { at: call.at, cause: "command", reason: call.summary });
    const named = { ...occasion, at };
    const checkpoint = isNew || !latest ? put(first + edits.length, named) : put(latest.number, isRenamedBy(occasion, latest) ? { ...named, at: latest.at } : latest, at);

    const filed = { kind: STEP, checkout: checkout.key, leases: leasesOf(project, checkout) };
    const [own = { paths: new Set<string>(), unwritten: new Set<string>() }, ...ofEdits] = steps;
    const paths = [...new Set([...own.paths, ...committed])].sort();
    const hasHeadMoved = before.tip !== tip || before.branch !== branch;
    const hasChanged = paths.length + moved.refs.length > 0 || moved.stash || hasHeadMoved || !isSamePaused(before.paused, snapshot.paused);
    if (latest && hasChanged && !(occasion.isOwnDoing && !open)) {
      const ownBranch = branch && branch === before.branch && hasHeadMoved ? [{ name: branch, from: before.tip, to: tip }] : [];
      const refs = [...ownBranch, ...moved.refs.filter(({ name }) => name !== ownBranch[0]?.name)];
      const detail: StepDetail = { by: "nobody", ...open?.detail, stash: moved.stash, unwritten: paths.filter((path) => own.unwritten.has(path)) };
      const done = { isDone: true, before: latest.number, after: isNew ? first : latest.number, paths, refs, detail };
      if (open) changeEntry(project, open.id, done);
      else addEntry(project, { ...filed, ...done, at: edits[0]?.call.at ?? at, actor: PERSON, summary: NO_CALL });
    } else if (open && !(occasion.isPassing && !isNew)) dropEntry(project, open.id);

    for (const [place, { call: { at, actor, summary } }] of edits.entries()) {
      const paths = [...(ofEdits[place]?.paths ?? [])].sort();
      const between = { before: first + place, after: first + place + 1 };
      if (paths.length > 0) addEntry<StepDetail>(project, { ...filed, ...between, at, actor, summary, paths, isDone: true, detail: { by: "edit" } });
    }
    if (call) {
      const { actor, summary, onlyRemoves, origin } = call;
      const detail: StepDetail = { by: "command", onlyRemoves, origin, stash: atRisk?.stash };
      addEntry(project, { ...filed, at, actor, summary, before: checkpoint.number, refs: atRisk?.refs, detail });
    }
    noteGrowth(project, addedBytes);
    return { checkpoint, snapshot, isNew, doomed, paths };
  });
  forgetEdits(noted);
  return taken;
}

/** One that stands in for a new one goes by the latest call or note. A person's own note stays. */
function isRenamedBy({ cause }: Occasion, { cause: earlier }: Checkpoint): boolean {
  return earlier !== "manual" && (cause === "command" || cause === "manual");
}

async function saveEdit(project: Project, edit: NotedEdit, { wanted, contents }: Look, last: Recording["last"]): Promise<PartialSnapshot> {
  const files = await mapLimited([...edit.targets.entries()], async ([place, { path, file }]): Promise<SavedPath> => {
    const role = wanted.get(path)?.role === "ignored" ? "ignored" : contents.tracked.includes(path) ? "edited" : "untracked";
    if (!file) return { path, type: "absent", role };
    const { mode, size, mtimeMs, ino, ctimeMs } = file;
    const entry: FileEntry = { path, type: "file", mode, size, mtimeMs, hash: "", stamp: `${ino} ${ctimeMs}` };
    const [saved = entry] = await saveEntries(project, [entry], () => `${edit.stem}.${place}`);
    const wasClean = role === "edited" && last && !last.snapshot.files.has(path) && !isWrittenSince(entry, last.checkpoint.usedAt);
    return { ...saved, role: wasClean ? "clean" : role };
  });
  return { call: edit, files };
}

/** Returns the commits that the snapshot itself needs. */
async function pinSnapshot(project: Project, snapshot: Snapshot, last: Recording["last"], atRisk?: Awaited<ReturnType<typeof refsAtRisk>>) {
  const { tip, paused, index } = snapshot;
  const commits = [...new Set([...(tip ? [tip] : []), ...(await commitsOfPaused(project, paused))])];
  const ofRefs = [...(atRisk?.refs ?? []).flatMap(({ from }) => from ?? []), ...(atRisk?.stash ?? []).map(({ commit }) => commit)];
  const known = last?.checkpoint.commits ?? [];
  const blobs = new Set(blobsIn(index.values())).difference(new Set(blobsIn(last?.snapshot.index.values() ?? [])));
  await pinObjects(project, [...commits, ...ofRefs].filter((id) => !known.includes(id)), [...blobs], known);
  return commits;
}

/** The paths that have left the snapshot with their bytes as they were. */
async function settledAmong({ path: top }: Checkout, earlier: SavedPath[], { files }: Snapshot): Promise<Set<string>> {
  const left = [...new Map(earlier.filter(({ path }) => !files.has(path)).map((saved) => [saved.path, saved])).values()];
  const entries = left.flatMap((saved): Entry[] => {
    const { role: _, isOutput: __, ...entry } = saved;
    return entry.type === "unsaved" ? [] : [entry];
  });
  const changed = new Set((await changedAmong(top, entries)).map(({ path }) => path));
  const isSettled = ({ type, path }: SavedPath) => (type === "unsaved" ? entryAt(join(top, path)) || isCacheName(path) : !changed.has(path));
  return new Set(left.filter(isSettled).map(({ path }) => path));
}

/** The files that differ between two commits, of which either may be none. */
export async function pathsBetween(cwd: string, one: string | null, other: string | null): Promise<string[]> {
  if (one === other) return [];
  const listing = one && other ? ["diff-tree", "--no-renames", one, other] : ["ls-tree", "--full-tree", one ?? other ?? ""];
  return gitRecords(cwd, listing.toSpliced(1, 0, "-r", "-z", "--name-only"));
}

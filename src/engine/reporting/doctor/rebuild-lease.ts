// Replaces a corrupt lease record with one made from git and the events. The id stays, because the teardown of a lease
// that is gone counts as owed, and the next sweep would destroy the resources of a tree that is still in use.

import { copyFileSync, renameSync } from "node:fs";
import { basename } from "node:path";
import type { Project } from "../../config/project";
import { enrol } from "../../lifecycle/adopt";
import { entryAt } from "../../platform/files";
import { registrations } from "../../platform/git/worktrees";
import { MANUAL_SESSION } from "../../platform/ids";
import { withLock } from "../../platform/lock";
import { DEFAULT_ROLE, personalOwnership } from "../../state/lease";
import { leaseIdAt } from "../../state/marker";
import { liveLeases } from "../../state/store";
import { rescuePaths } from "../../tree/rescue/manifest";
import { fieldText, type StoredEvent, StreamReader, streamsOf } from "../metrics/streams";
import { asideName } from "./damage";

export function rebuildLease(project: Project, file: string): Promise<void> {
  const leaseId = basename(file, ".json");
  const known = lastEventOf(project, leaseId);
  return withLock(project, "leases", async () => {
    if (liveLeases(project).scan([leaseId]).damaged.length === 0) return;
    const tree = registrations(project).find(({ gitDir }) => leaseIdAt(gitDir) === leaseId);
    // With a rescue it was being released or restored, and ending it again would write over that rescue.
    if (!tree || entryAt(rescuePaths(project, leaseId).folder)) return renameSync(file, asideName(file));
    copyFileSync(file, asideName(file));
    const names = {
      rid: fieldText(known?.detail.rid, basename(tree.path)),
      role: fieldText(known?.detail.role, DEFAULT_ROLE),
    };
    const terms = {
      ...personalOwnership(known?.sessionId ?? MANUAL_SESSION),
      ...names,
      leaseId,
      purpose: "rebuilt by doctor",
    };
    await enrol(project, tree, terms, "repair");
  });
}

function lastEventOf(project: Project, leaseId: string): StoredEvent | undefined {
  let last: StoredEvent | undefined;
  const reader = new StreamReader();
  for (const file of streamsOf(project)) {
    reader.read(file, (event) => {
      if (event.category === "lease" && event.detail.leaseId === leaseId) last = event;
    });
  }
  return last;
}

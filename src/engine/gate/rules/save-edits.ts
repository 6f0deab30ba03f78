// Before an edit tool writes, its files are set aside. That needs no look at the rest, no configuration and no git.

import { dirname, relative } from "node:path";
import { areCheckpointsOn } from "../../config/files";
import { agentActor } from "../../history/actors";
import { checkoutIn } from "../../history/checkout";
import { noteEdit } from "../../history/edits";
import { bestEffort } from "../../platform/failures";
import { canonical, visibleEntryAt } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { locateOutermost } from "../../platform/git/locate";
import { repositoryAt, startInBackground } from "../../platform/git/repository";
import { upwardsFrom, withForwardSlashes } from "../../platform/paths";
import { someOf } from "../../platform/text";
import type { FileEdit } from "../../sessions/agent";
import type { GateContext } from "../request";
import { isGoverned } from "../request";

/** With this many files waiting, they are taken into the store without waiting for the next shell call. */
const MOST_WAITING = 200;

export async function saveBeforeEdit(context: GateContext, edits: FileEdit[]): Promise<void> {
  const found = new Map<string, { location: Location; paths: Set<string> }>();
  // An edit tool writes through a link.
  for (const path of edits.map(({ path }) => canonical(path))) {
    const location = await locateOutermost(upwardsFrom(dirname(path)).find((folder) => visibleEntryAt(folder)) ?? path);
    const below =
      location?.checkout && isGoverned(context, location) && withForwardSlashes(relative(location.checkout, path));
    if (!location?.checkout || !below || /^(\.\.|\.git)(\/|$)/.test(below)) continue;
    found.getOrInsert(location.checkout, { location, paths: new Set() }).paths.add(below);
  }
  for (const { location, paths } of found.values()) {
    await bestEffort(location, "saving files before an edit", () => setAside(context, location, [...paths]));
  }
}

async function setAside({ call }: GateContext, location: Location, paths: string[]): Promise<void> {
  const repository = await repositoryAt(location);
  const checkout = checkoutIn(repository, location);
  if (!checkout || !(await areCheckpointsOn(repository))) return;
  const waiting = noteEdit(
    repository,
    checkout,
    { actor: agentActor(call), summary: `Edited ${someOf(paths)}` },
    paths,
  );
  if (waiting >= MOST_WAITING) startInBackground(repository, "checkpoint", checkout.key);
}

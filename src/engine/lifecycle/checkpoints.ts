// Checkpoints as people and sessions ask for them: of a lease, or of the checkout that one stands in.

import { dirname, isAbsolute, resolve } from "node:path";
import type { Project } from "../config/project";
import type { Checkout } from "../history/checkout";
import { checkoutFiledAs, checkoutIn } from "../history/checkout";
import { entriesWhere, STEP } from "../history/log";
import { lossIn } from "../history/loss";
import { completeSteps } from "../history/pauses";
import { withGallery } from "../history/picture";
import type { Returned } from "../history/return";
import type { RewindRequest } from "../history/rewind";
import { rewind } from "../history/rewind";
import type { StepDetail } from "../history/steps";
import { takeSnapshot } from "../history/take";
import { Timeline } from "../history/timeline";
import { landedCommits } from "../lineage/landings";
import { explain, TreewardError } from "../platform/errors";
import { canonical, entryAt } from "../platform/files";
import { gitDirOf, locateOutermost } from "../platform/git/locate";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { treeward } from "../platform/next-action";
import { upwardsFrom } from "../platform/paths";
import { CONTENTS } from "../shell/risks";
import { endedNamed } from "../state/ended";
import type { EndedLease } from "../state/lease";
import { isEnded, label } from "../state/lease";
import type { LeaseName } from "../state/lookup";
import { findAny, findAttempt } from "../state/lookup";
import { liveLeases } from "../state/store";
import { maintain } from "../state/transitions";

const MOST_STEPS_ELSEWHERE = 20;

/** A lease, live or ended, or any other checkout by a path in it. */
export async function findCheckout(repository: Repository, wanted: LeaseName): Promise<Checkout | EndedLease> {
  const { name, dir } = wanted;
  const isPath = name === undefined || name === "." || /^(\.\.?[/\\]|[/\\]|[a-z]:[/\\])/i.test(name);
  const place = canonical(resolve(dir, name ?? "."));
  const around = isPath && entryAt(place) ? await checkoutAround(repository, place) : undefined;
  if (around) return around;
  const lease = findAttempt(repository, wanted);
  if (isEnded(lease)) return lease;
  return { path: lease.path, gitDir: lease.gitDir ?? "", leaseId: lease.leaseId, key: lease.leaseId };
}

/** `rewind` takes a file in place of a lease, and then means the checkout that has it. */
function namesAFile(state: HasState, { name, dir }: LeaseName): boolean {
  if (name === undefined) return false;
  const entry = entryAt(resolve(dir, name));
  if (entry?.isDirectory() && (name === "." || entryAt(resolve(dir, name, ".git")))) return false;
  try {
    return /^\.\.?[/\\]/.test(name) || (entry && isAbsolute(name))
      ? !isEndedAt(state, resolve(dir, name))
      : !findAny(state, { name, dir });
  } catch (error) {
    return explain(error).code === "LEASE_NOT_FOUND";
  }
}

/** What names the checkout that `rewind` acts on. */
export function checkoutNameIn(state: HasState, wanted: LeaseName): LeaseName {
  if (!namesAFile(state, wanted)) return wanted;
  const above = upwardsFrom(dirname(resolve(wanted.dir, wanted.name ?? "")));
  return { name: undefined, dir: above.find((folder) => entryAt(folder)) ?? wanted.dir };
}

function isEndedAt(state: HasState, path: string): boolean {
  return endedNamed(state, canonical(path)).length > 0;
}

async function checkoutAround(repository: Repository, place: string): Promise<Checkout | undefined> {
  const location = await locateOutermost(place);
  const isOurs = location && canonical(location.commonDir) === repository.commonDir;
  return isOurs ? checkoutIn(repository, location) : undefined;
}

export function keyOf(found: Checkout | EndedLease): string {
  return "ending" in found ? found.leaseId : found.key;
}

export async function checkpointNow(project: Project, found: Checkout | EndedLease, note: string | undefined) {
  // What a person asks for holds the large ignored files too, as far as they fit.
  const reaches = [{ path: "", takes: CONTENTS.filter((content) => content !== "repositories") }];
  return takeSnapshot(project, await withFolder(found), { cause: "manual", reason: note ?? "asked for", reaches });
}

/** Keeps a lease from being released while `task` changes its checkout. */
export async function changingCheckout<Result>(
  project: Project,
  found: Checkout | EndedLease,
  dryRun: boolean,
  task: (checkout: Checkout) => Promise<Result>,
): Promise<Result> {
  const checkout = await withFolder(found);
  const lease = checkout.leaseId && !dryRun ? liveLeases(project).get(checkout.leaseId) : undefined;
  return lease ? maintain(project, lease.leaseId, () => task(checkout)) : task(checkout);
}

export async function rewindCheckout(
  project: Project,
  found: Checkout | EndedLease,
  request: Omit<RewindRequest, "landed">,
): Promise<Returned> {
  const landed = landedCommits(project);
  return changingCheckout(project, found, request.dryRun, (checkout) =>
    rewind(project, checkout, { ...request, landed }),
  );
}

/** The latest call from this checkout that has destroyed work in another, since `time`. */
export async function lossElsewhere(project: Project, key: string, time = "") {
  for (const { checkout } of entriesWhere(project, "NOT isDone AND detail ->> 'origin' = ?", [key])) {
    if (checkout) await completeSteps(project, checkout, "before a rewind");
  }
  const condition = "kind = ? AND at >= ? AND isDone AND NOT isUndone AND detail ->> 'origin' = ?";
  for (const step of entriesWhere<StepDetail>(project, condition, [STEP, time, key], MOST_STEPS_ELSEWHERE)) {
    const checkout = checkoutFiledAs(project, step.checkout ?? "");
    const loss =
      checkout &&
      (await withGallery(project, new Timeline(project, checkout.key), checkout.path, (gallery) =>
        lossIn(gallery, step),
      ));
    if (checkout && loss?.severity === "work") return { step, checkout };
  }
  return undefined;
}

async function withFolder(found: Checkout | EndedLease): Promise<Checkout> {
  if (!("ending" in found) && (await gitDirOf(found.path))) return found;
  const problem = "ending" in found ? `Lease ${label(found)} has ended` : `The tree at ${found.path} is gone`;
  throw new TreewardError("LEASE_NOT_FOUND", `${problem}. Nothing was changed. Restore it first.`, [
    treeward("restore", found.leaseId ? { leaseId: found.leaseId } : found.path),
  ]);
}

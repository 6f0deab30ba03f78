// Before a shell line that may write, its checkouts are saved, in silence. The person is asked only if the line is seen
// to destroy something that cannot be saved.

import { join } from "node:path";
import type { Project } from "../../config/project";
import type { Decision } from "../../grants/decision";
import { agentActor } from "../../history/actors";
import type { Look } from "../../history/look";
import { Selection } from "../../history/selection";
import type { Snapshot } from "../../history/snapshot";
import { emptySnapshot } from "../../history/snapshot";
import type { Call } from "../../history/steps";
import { takeSnapshot } from "../../history/take";
import { migrateState } from "../../migration/migrate";
import { explain } from "../../platform/errors";
import { logFailure } from "../../platform/failures";
import { canonical, visibleEntryAt } from "../../platform/files";
import { registrations } from "../../platform/git/repository";
import { gitLines } from "../../platform/git/run";
import { beforeDeadline, mapLimited } from "../../platform/parallel";
import { isWithin } from "../../platform/paths";
import { printable, someOf } from "../../platform/text";
import type { LineEffect } from "../../shell/glance/effect";
import { placesInLine } from "../../shell/glance/places";
import type { Risk } from "../../shell/risks";
import { STASH } from "../../tree/stashes";
import type { Touched } from "../aim";
import { touchedBy } from "../aim";
import { existing } from "../named-files";
import type { GateContext, ShellAction } from "../request";
import { askThePerson } from "../request";
import { lostInSubmodules } from "../submodule-refs";

const PATIENCE_MS = 20_000;
/** Copying stops this long before the deadline, to leave time for filing the snapshot. */
const FILING_MS = 3000;
/** Without these, git's folder has no commits. */
const OF_HISTORY = ["objects", "refs", "reftable", "packed-refs"];

export async function saveBeforeLine(
  context: GateContext,
  action: ShellAction,
  effect: LineEffect,
  risks: Risk[],
  look?: Look,
): Promise<Decision | undefined> {
  const { call, env, location } = context;
  const deadline = Date.now() + PATIENCE_MS;
  const places = placesInLine(action.command, { cwd: call.cwd, env, dialect: action.dialect });
  const targets = await touchedBy(context, places, risks);
  const home = targets.find(({ checkout }) => location?.checkout && checkout.path === canonical(location.checkout));

  const problems = await mapLimited(targets, async (target) => {
    const { project, checkout, branches, dropsStash } = target;
    const origin = target !== home && project === home?.project ? home.checkout.key : undefined;
    const step = {
      actor: agentActor(call),
      summary: action.command,
      onlyRemoves: effect === "removes",
      branches,
      dropsStash,
      origin,
    };
    const saving = () =>
      save(target, step, risks, deadline - FILING_MS, look).catch((error) =>
        afterFailure(target, explain(error).message),
      );
    const problem = (await beforeDeadline(deadline, saving)) ?? (isSure(target) ? "it took over 20 seconds" : "");
    return problem ? { path: checkout.path, problem } : [];
  });
  const [first] = problems.flat();
  return (
    first &&
    askThePerson(
      context,
      `Discarding work in ${first.path}`,
      `destroys work that could not be saved (${printable(first.problem)})`,
    )
  );
}

/** Returns what stands in the way, which is "" if nothing does. */
async function save(
  { project, checkout, reaches, isBystander }: Touched,
  call: Call,
  risks: Risk[],
  deadline: number,
  look: Look | undefined,
): Promise<string> {
  await migrateState(project);
  const { snapshot, doomed } = await takeSnapshot(project, checkout, {
    cause: "command",
    reason: call.summary,
    call: isBystander ? undefined : call,
    isInPassing: isBystander,
    reaches,
    deadline,
    look,
  });
  if (risks.some((risk) => deletesHistory(project, risk)) && (await holdsOnlyCopy(project, snapshot))) {
    return "the command deletes the repository, which has commits or work that no remote has";
  }
  if (doomed[0]) return `${someOf(doomed.map(({ path }) => path))}: ${doomed[0].why}`;
  return (await lostInSubmodules(checkout.path, risks)) ?? "";
}

/** A snapshot that fails must not hold up a line that would destroy nothing. */
async function afterFailure(target: Touched, failure: string): Promise<string> {
  const { project, checkout, reaches, branches, dropsStash } = target;
  logFailure(project, `taking a checkpoint of ${checkout.path}: ${failure}`);
  if (!isSure(target)) return "";
  const selection = await Selection.of(project, checkout, { reaches }, emptySnapshot()).catch(() => undefined);
  const isAtStake = selection?.wanted.values().some(({ isDoomed }) => isDoomed) ?? true;
  return isAtStake || branches.length > 0 || dropsStash ? failure : "";
}

function isSure({ checkout, reaches, branches, dropsStash }: Touched): boolean {
  return (
    branches.length > 0 ||
    dropsStash ||
    reaches.some(({ isGuess, path }) => !isGuess && visibleEntryAt(join(checkout.path, path)))
  );
}

function deletesHistory({ commonDir }: Project, risk: Risk): boolean {
  if (risk.kind !== "discard" || risk.dir || risk.isGuess || risk.onlyFiles) return false;
  return existing(risk).some(
    ({ path, pattern }) => !pattern && OF_HISTORY.some((name) => isWithin(path, join(commonDir, name))),
  );
}

async function holdsOnlyCopy(project: Project, { files, index }: Snapshot): Promise<boolean> {
  const { rescuedLeaseIds } = await import("../../history/rescue/manifest");
  const hasWork = index.size > 0 || files.values().some(({ role }) => role === "edited" || role === "untracked");
  if (hasWork || registrations(project).length + rescuedLeaseIds(project).length > 0) return true;
  const unpushed = ["rev-list", "-1", "--ignore-missing", "--branches", "HEAD", STASH, "--not", "--remotes", "--"];
  return (await gitLines(project.mainDir, unpushed)).length > 0;
}

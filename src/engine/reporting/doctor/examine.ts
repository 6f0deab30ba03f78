// The order of doctor's checks. Each stage needs the one before it, so a failure there ends the list.

import { configFiles } from "../../config/files";
import { type Project, projectOf } from "../../config/project";
import { explain, TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import type { Repository } from "../../platform/git/repository";
import { spell, treeward, unquoted } from "../../platform/next-action";
import type { Agent } from "../../sessions/agent";
import { type Check, fail, ok, problemIn } from "../../wiring/check";
import { type Adapter, statusesOf } from "../../wiring/installer";
import { checkAgent, checkGitHook, checkProjectHooks } from "./hooks";
import { checkLeases, checkStrays, checkSweep, checkTeardowns, checkUnmanaged } from "./leftovers";
import { checkAccess } from "./sandbox";
import { checkIgnoredSettings, checkSetup } from "./setup";
import { checkSpares } from "./spares";
import { checkSpeed } from "./speed";
import { checkState } from "./state";
import { checkGit, checkRepository, checkRoot, checkShell, type FoundGit } from "./system";

interface Examination {
  open(): Promise<Repository>;
  git: FoundGit | undefined;
  /** Each is checked if it has been wired. */
  agents: readonly Adapter[];
  /** The one whose shell we run in. */
  caller: Agent | undefined;
  /** Those that must be wired; by default, this one if no other is. */
  required: Adapter[] | { fallback: Adapter };
}

export async function examine(examination: Examination): Promise<Check[]> {
  const checks = [checkGit(examination.git), checkShell()];
  if (!examination.git?.version) return checks;
  let project: Project;
  try {
    const repository = await examination.open();
    checks.push(checkRepository(repository));
    project = projectOf(repository);
    const files = Object.values(configFiles(project.home)).filter((file) => entryAt(file));
    checks.push(ok("config", files.join(", ") || "the defaults"));
  } catch (error) {
    const isOutside = error instanceof TreewardError && error.code === "NOT_A_REPOSITORY";
    if (isOutside)
      return [...checks, fail("repository", error.message, treeward("doctor", "--project", unquoted("DIR")))];
    return [...checks, fail("config", problemIn(error), `Correct that file, then run: ${spell(treeward("doctor"))}`)];
  }
  return [...checks, ...(await checkProject(project, examination))];
}

/** Applies each repair, and says which faults went and which repairs failed. A fault that stays is in `checks` still. */
export async function examineAndRepair(examination: Examination) {
  const repairable = (await examine(examination)).filter(({ repair }) => repair);
  const unfixed: (Check & { error: string })[] = [];
  const repaired: (Check & { notes: string[] })[] = [];
  for (const check of repairable) {
    try {
      const notes = await check.repair?.();
      repaired.push({ ...check, notes: Array.isArray(notes) ? notes : [] });
    } catch (error) {
      unfixed.push({ ...check, error: problemIn(error) });
    }
  }
  const checks = await examine(examination);
  const remains = ({ name, detail }: Check) => checks.some((check) => check.name === name && check.detail === detail);
  return { checks, fixed: repaired.filter((check) => !remains(check)), unfixed };
}

async function checkProject(project: Project, examination: Examination): Promise<Check[]> {
  const groups = [
    guarded("setup", () => checkSetup(project)),
    guarded("trust", () => checkIgnoredSettings(project)),
    guarded("hooks", () => checkWiring(project, examination)),
    guarded("project hooks", () => checkProjectHooks(project, examination.agents)),
    guarded("git hook", () => checkGitHook(project)),
    guarded("state", () => checkState(project)),
    guarded("speed", () => checkSpeed(project)),
    guarded("leases", () => checkLeases(project)),
    guarded("spares", () => checkSpares(project)),
    guarded("sweep", () => checkSweep(project)),
    guarded("teardown", () => checkTeardowns(project)),
    guarded("unmanaged", () => checkUnmanaged(project)),
    guarded("strays", () => checkStrays(project)),
  ];
  return (await Promise.all(groups)).flat();
}

async function checkWiring(project: Project, { agents, required, caller }: Examination): Promise<Check[]> {
  const statuses = await statusesOf(agents, project);
  const isAnyWired = statuses.some(({ scopes }) => scopes.some(({ wasInstalled }) => wasInstalled));
  const wanted = Array.isArray(required) ? required : isAnyWired ? [] : [required.fallback];
  let needsRoot = false;
  const perAgent = statuses.flatMap(({ agent, scopes, defaultScope, obstacles }) => {
    const checked = scopes.filter(({ wasInstalled }) => wasInstalled);
    // A bare layout has only the user's settings.
    const usual = scopes.find(({ scope }) => scope === defaultScope) ?? scopes[0];
    if (checked.length === 0 && usual && wanted.includes(agent)) checked.push(usual);
    needsRoot ||= checked.some((scope) => scope.needsRoot);
    return checked.length > 0 ? guarded(`${agent.id} hooks`, () => checkAgent(agent, project, checked, obstacles)) : [];
  });
  return (
    await Promise.all([
      guarded("root", async () => (await checkAccess(project, caller)) ?? checkRoot(project, needsRoot)),
      ...perAgent,
    ])
  ).flat();
}

/** A check that breaks is itself a finding, and hides no other. */
async function guarded(name: string, check: () => Check | Check[] | Promise<Check | Check[]>): Promise<Check[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    const fix = explain(error).nextActions.find((action) => !Bun.deepEquals(action, treeward("doctor")));
    return [fail(name, problemIn(error), fix ?? `Remove that cause, then run: ${spell(treeward("doctor"))}`)];
  }
}

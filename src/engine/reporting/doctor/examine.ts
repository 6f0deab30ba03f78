// The order of doctor's checks. Each stage needs the one before it, so a failure there ends the list.

import { configFiles } from "../../config/files";
import { type Project, projectOf } from "../../config/project";
import { TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { openRepository } from "../../platform/git/repository";
import { knownTargets } from "../../wiring/status";
import { needsRoot, type Target, targetsOf } from "../../wiring/targets";
import type { Adapter } from "../../wiring/types";
import { type Check, fail, guarded, ok, problemIn } from "./check";
import { checkAgent, checkGitHook } from "./hooks";
import { checkLeases, checkSweep, checkTeardowns, checkUnmanaged } from "./leftovers";
import { checkSetup } from "./setup";
import { checkState } from "./state";
import { checkGit, checkRoot, checkShell, type FoundGit } from "./system";

interface Examination {
  dir: string;
  git: FoundGit | undefined;
  /** Each is checked if it has been wired. */
  agents: readonly Adapter[];
  /** Those that must be wired; by default, this one if no other is. */
  required: Adapter[] | { fallback: Adapter };
}

export async function examine(examination: Examination): Promise<Check[]> {
  const checks = [checkGit(examination.git), checkShell()];
  if (!examination.git?.version) return checks;
  let project: Project;
  try {
    const repository = await openRepository(examination.dir);
    checks.push(ok("repository", repository.mainCheckout ?? `${repository.commonDir} (bare)`));
    project = projectOf(repository);
    const files = Object.values(configFiles(project.home)).filter((file) => entryAt(file));
    checks.push(ok("config", files.join(", ") || "the defaults"));
  } catch (error) {
    const isOutside = error instanceof TreewardError && error.code === "NOT_A_REPOSITORY";
    if (isOutside) return [...checks, fail("repository", error.message, "treeward doctor --project DIR")];
    return [...checks, fail("config", problemIn(error), "Correct that file, then run: treeward doctor")];
  }
  return [...checks, ...(await checkProject(project, examination))];
}

/** Applies each repair, and says which faults went and which repairs failed. A fault that stays is in `checks` still. */
export async function examineAndRepair(examination: Examination) {
  const repairable = (await examine(examination)).filter(({ repair }) => repair);
  const unfixed: (Check & { error: string })[] = [];
  for (const check of repairable) {
    await Promise.try(() => check.repair?.()).catch((error) => unfixed.push({ ...check, error: problemIn(error) }));
  }
  const checks = await examine(examination);
  const isAmong = (some: Check[], { name, detail }: Check) =>
    some.some((check) => check.name === name && check.detail === detail);
  return { checks, fixed: repairable.filter((check) => !isAmong([...checks, ...unfixed], check)), unfixed };
}

async function checkProject(project: Project, examination: Examination): Promise<Check[]> {
  const wiring = async () => {
    const targets = targetsToCheck(project, examination);
    const perAgent = [...Map.groupBy(targets, ({ agent }) => agent)].map(([agent, own]) =>
      guarded(`${agent.id} hooks`, () => checkAgent(agent, project, own)),
    );
    const root = guarded("root", () => checkRoot(project, targets.some(needsRoot)));
    return (await Promise.all([root, ...perAgent])).flat();
  };
  const groups = [
    guarded("setup", () => checkSetup(project)),
    guarded("hooks", wiring),
    guarded("git hook", () => checkGitHook(project)),
    guarded("state", () => checkState(project)),
    guarded("leases", () => checkLeases(project)),
    guarded("sweep", () => checkSweep(project)),
    guarded("teardown", () => checkTeardowns(project)),
    guarded("unmanaged", () => checkUnmanaged(project)),
  ];
  return (await Promise.all(groups)).flat();
}

function targetsToCheck(project: Project, { agents, required }: Examination): Target[] {
  const known = agents.flatMap((agent) => knownTargets(agent, project));
  const wanted = Array.isArray(required) ? required : known.length === 0 ? [required.fallback] : [];
  const unwired = wanted.filter((agent) => !known.some((target) => target.agent === agent));
  return [...known, ...unwired.flatMap((agent) => usualTarget(agent, project) ?? [])];
}

/** A bare layout has only the user's settings. */
function usualTarget(agent: Adapter, project: Project): Target | undefined {
  const targets = targetsOf(agent, project);
  return targets.find(({ scope }) => scope === agent.wiring.defaultScopes[0]) ?? targets[0];
}

// Whether each client, and git, will call us as an install meant them to.

import type { Project } from "../../config/project";
import { treeward } from "../../platform/next-action";
import { plural } from "../../platform/text";
import { type Check, fail, ok, problemIn } from "../../wiring/check";
import { applyGitHook, gitHookStatus, planGitHookInstall } from "../../wiring/git-hook";
import { type Adapter, installCommand, type ScopeStatus } from "../../wiring/installer";
import { checkSandbox } from "./sandbox";

/** `scopes` are those that have to be in sync. */
export async function checkAgent(agent: Adapter, project: Project, scopes: ScopeStatus[], obstacles: Check[]) {
  const found = scopes.map((scope) => checkScope(agent, project, scope));
  // A file that we cannot read is one that the client drops, and need not be reported twice.
  const probed = (await agent.installer.probe(project)).filter(
    ({ name, fix }) => !found.some((check) => check.name === name && Bun.deepEquals(check.fix, fix)),
  );
  return [...found, ...obstacles, ...probed, ...(await checkSandbox(agent, project))].map((check) => ({
    ...check,
    name: `${agent.id} ${check.name}`,
  }));
}

export async function checkGitHook(project: Project): Promise<Check[]> {
  const { verdict, wasInstalled, file, drift } = await gitHookStatus(project);
  if (!wasInstalled) return [];
  if (verdict === "in sync") return [ok("git hook", `in sync in ${file}`)];
  const repair = async () => applyGitHook(await planGitHookInstall(project));
  const detail =
    verdict === "absent"
      ? `The hook was installed, and is gone from ${file}.`
      : `The hook in ${file} has drifted: ${drift.join("; ")}.`;
  return [fail("git hook", detail, treeward("hooks install", "--git"), repair)];
}

function checkScope({ name, installer }: Adapter, project: Project, status: ScopeStatus): Check {
  const { scope, file, verdict, hooks, drift, error } = status;
  if (error && error.code !== "SETTINGS_INVALID") throw error;
  if (error) return fail("settings", `${problemIn(error)} ${name} drops the whole file.`, `Correct ${file}`);
  if (verdict === "in sync") return ok("hooks", `${plural(hooks.length, "hook")} in sync in ${file}`);
  const detail =
    verdict === "absent" ? `treeward's hooks are absent from ${file}.` : `${file} has drifted: ${drift.join("; ")}.`;
  const repair = async () => (await installer.plan({ action: "install", project, scope })).apply();
  return fail("hooks", detail, installCommand(status), repair);
}

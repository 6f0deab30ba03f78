// Whether each client, and git, will call us as an install meant them to.

import type { Project } from "../../config/project";
import { gitRecords } from "../../platform/git/run";
import { treeward } from "../../platform/next-action";
import { plural, printable } from "../../platform/text";
import { includedFiles } from "../../tree/setup/include";
import { type Check, fail, ok, problemIn, warn } from "../../wiring/check";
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

/**
 * A tree has only committed and included files. A client that starts in one silently runs without any other hooks file.
 */
export async function checkProjectHooks(project: Project, agents: readonly Adapter[]): Promise<Check[]> {
  const { mainCheckout } = project;
  if (!mainCheckout) return [];
  const clients = new Map<string, string>();
  for (const { name, installer } of agents) {
    for (const file of await installer.projectHooks(mainCheckout)) clients.set(file, name);
  }
  if (clients.size === 0) return [];
  const list = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard"];
  const [ignored, untracked] = await Promise.all([
    gitRecords(mainCheckout, [...list, "--ignored", "--", ...clients.keys()]),
    gitRecords(mainCheckout, [...list, "--", ...clients.keys()]),
  ]);
  const included = new Set(ignored.length > 0 ? await includedFiles(project) : []);
  const missing = (file: string, why: string, fix: string) => {
    const detail = `${file} ${why}, so trees lack it, and ${clients.get(file)} runs none of its hooks when it starts in one.`;
    return warn("project hooks", printable(detail), printable(fix));
  };
  return [
    ...ignored
      .filter((file) => !included.has(file))
      .map((file) => missing(file, "is ignored", `Add the line /${file} to .worktreeinclude`)),
    ...untracked.map((file) => missing(file, "is not committed", `Commit ${file}`)),
  ];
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

// Whether each client, and git, will call us as an install meant them to.

import type { Project } from "../../config/project";
import { plural } from "../../platform/text";
import { listAt, ourEntries } from "../../wiring/entries";
import { applyGitHook, gitHookStatus, planGitHookInstall } from "../../wiring/git-hook";
import { applyInstall, planInstall } from "../../wiring/install";
import { settingsInForce } from "../../wiring/installed";
import { obstaclesFor } from "../../wiring/obstacles";
import { checkShape, readSettings } from "../../wiring/settings-file";
import { statusOf, type WiringStatus } from "../../wiring/status";
import { installCommand, type Target, targetsOf } from "../../wiring/targets";
import type { Adapter } from "../../wiring/types";
import { type Check, fail, ok, problemIn, warn } from "./check";
import { proveGate } from "./gate-probe";

export async function checkAgent(agent: Adapter, project: Project, targets: Target[]): Promise<Check[]> {
  const unreadable = droppedFiles(agent, project);
  const statuses = targets.filter(({ file }) => !unreadable.has(file)).map(statusOf);
  const obstacles = await obstaclesFor(agent, project);
  const checks = [
    ...[...unreadable].map(([file, problem]) => {
      const report = targets.some((target) => target.file === file) ? fail : warn;
      return report("settings", `${problem} ${agent.name} drops the whole file.`, `Correct ${file}`);
    }),
    ...statuses.map(checkEntries),
    ...doubledHooks(agent, project),
    ...inertRules(agent, project),
    ...obstacles.map(({ severity, ...obstacle }) => ({ ...obstacle, status: severity })),
    ...(await proveGate(
      agent,
      project,
      statuses.flatMap(({ entries }) => entries),
    )),
  ];
  return checks.map((check) => ({ ...check, name: `${agent.id} ${check.name}` }));
}

export async function checkGitHook(project: Project): Promise<Check[]> {
  const { verdict, file, drift } = await gitHookStatus(project);
  if (verdict === "absent") return [];
  if (verdict === "in sync") return [ok("git hook", `in sync in ${file}`)];
  const repair = async () => applyGitHook(await planGitHookInstall(project));
  const detail = `The hook in ${file} has drifted: ${drift.join("; ")}.`;
  return [fail("git hook", detail, "treeward hooks install --git", repair)];
}

function checkEntries({ target, verdict, strict, entries, drift }: WiringStatus): Check {
  if (verdict === "in sync") return ok("hooks", `${plural(entries.length, "hook")} in sync in ${target.file}`);
  const detail =
    verdict === "absent"
      ? `treeward's hooks are absent from ${target.file}.`
      : `${target.file} has drifted: ${drift.join("; ")}.`;
  return fail("hooks", detail, installCommand(target, strict), () => applyInstall(planInstall(target, { strict })));
}

function droppedFiles({ wiring }: Adapter, project: Project): Map<string, string> {
  const problems = new Map<string, string>();
  for (const { file } of settingsInForce(wiring, project.mainCheckout)) {
    try {
      checkShape(readSettings(file, wiring), wiring);
    } catch (error) {
      problems.set(file, problemIn(error));
    }
  }
  return problems;
}

/** Across files. Within one file, a double is drift. */
function doubledHooks(agent: Adapter, project: Project): Check[] {
  const gates = settingsInForce(agent.wiring, project.mainCheckout).flatMap(({ file, settings }) => {
    const gate = ourEntries(settings).find(({ runs }) => runs === "gate enforce");
    return gate ? { file, command: gate.fields.command } : [];
  });
  const runs = agent.wiring.mergesIdenticalHooks ? new Set(gates.map(({ command }) => command)).size : gates.length;
  if (runs <= 1) return [];
  const targets = targetsOf(agent, project);
  const unmanaged = gates.find(({ file }) => !targets.some((target) => target.file === file));
  const fix = unmanaged
    ? `Remove treeward's entries from ${unmanaged.file}`
    : `treeward hooks uninstall --agent ${agent.id} --scope local`;
  const files = gates.map(({ file }) => file).join(" and ");
  return [warn("doubled", `The hooks are doubled: those in ${files} all run.`, fix)];
}

function inertRules({ name, wiring }: Adapter, project: Project): Check[] {
  const { denyRules } = wiring;
  if (!denyRules) return [];
  return settingsInForce(wiring, project.mainCheckout).flatMap(({ file, settings }) =>
    listAt(settings, denyRules.path).flatMap((rule) => {
      const working = denyRules.respell(String(rule));
      const detail = `${rule} in ${file} is inert: ${name} ignores that spelling.`;
      return working ? warn("deny rule", detail, `Change it to ${working} in ${file}`) : [];
    }),
  );
}

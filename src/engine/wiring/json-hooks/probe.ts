// Reads the settings as the client would, and proves the gate by calling it as the client would.

import type { Project } from "../../config/project";
import { treeward } from "../../platform/next-action";
import { type Check, problemIn, warn } from "../check";
import { isThisBinary, quoteBinary } from "../command-line";
import { inShell, proveGate } from "../gate-proof";
import type { JsonClient } from "./client";
import { listAt, type OurEntry, ourEntries, peekSettings, settingsInForce } from "./entries";
import { checkShape, readSettings } from "./settings-file";
import { hookShell, targetsOf } from "./targets";

export async function probe(agent: JsonClient, project: Project): Promise<Check[]> {
  const dropped = droppedFiles(agent, project);
  const ours = targetsOf(agent, project).filter(({ file }) => !dropped.has(file));
  return [
    ...[...dropped].map(([file, problem]) =>
      warn("settings", `${problem} ${agent.name} drops the whole file.`, `Correct ${file}`),
    ),
    ...doubledHooks(agent, project),
    ...inertRules(agent, project),
    ...(await proveEntries(
      agent,
      project,
      ours.flatMap(({ file }) => ourEntries(peekSettings(file))),
    )),
  ];
}

function droppedFiles({ wiring }: JsonClient, project: Project): Map<string, string> {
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

/** Finds the gate in several files. A double within one file is reported as drift. */
function doubledHooks(agent: JsonClient, project: Project): Check[] {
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
    : treeward("hooks uninstall", "--agent", agent.id, "--scope", "local");
  const files = gates.map(({ file }) => file).join(" and ");
  return [warn("doubled", `The hooks are doubled: those in ${files} all run.`, fix)];
}

function inertRules({ name, wiring }: JsonClient, project: Project): Check[] {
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

async function proveEntries(agent: JsonClient, project: Project, entries: OurEntry[]): Promise<Check[]> {
  // Settings can arrive with a clone, so only a plain call of this very binary is run. Any other is reported as drift.
  const quoted = ({ binary }: OurEntry) => `${quoteBinary(binary, hookShell(agent.wiring))} gate enforce`;
  const gate = entries.find(
    (entry) => isThisBinary(entry.binary) && String(entry.fields.command).startsWith(quoted(entry)),
  );
  if (!gate) return [];

  const command = String(gate.fields.command);
  const argv = inShell(hookShell(agent.wiring), command);
  const { sampleCall } = agent.wiring;
  return [await proveGate(agent, project, { argv, command, sampleCall, fix: treeward("hooks install") })];
}

// Reads the settings as the client would, and proves the gate by calling it as the client would.

import type { Project } from "../../config/project";
import { findShell } from "../../platform/children";
import { type Check, fail, ok, problemIn, warn } from "../check";
import { isThisBinary, quoteBinary } from "../command-line";
import { listAt, type OurEntry, ourEntries, peekSettings, settingsInForce } from "./entries";
import type { JsonClient } from "./index";
import { checkShape, readSettings } from "./settings-file";
import { hookShell, targetsOf } from "./targets";

const GOVERNED = "git worktree add ../treeward-probe";
const HARMLESS = "git worktree list";

export async function probe(agent: JsonClient, project: Project): Promise<Check[]> {
  const dropped = droppedFiles(agent, project);
  const ours = targetsOf(agent, project).filter(({ file }) => !dropped.has(file));
  return [
    ...[...dropped].map(([file, problem]) =>
      warn("settings", `${problem} ${agent.name} drops the whole file.`, `Correct ${file}`),
    ),
    ...doubledHooks(agent, project),
    ...inertRules(agent, project),
    ...(await proveGate(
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

/** Across files. Within one file, a double is drift. */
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
    : `treeward hooks uninstall --agent ${agent.id} --scope local`;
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

async function proveGate(agent: JsonClient, project: Project, entries: OurEntry[]): Promise<Check[]> {
  // Settings can arrive with a clone, so only a plain call of this very binary is run. Any other is reported as drift.
  const quoted = ({ binary }: OurEntry) => `${quoteBinary(binary, hookShell(agent.wiring))} gate enforce`;
  const gate = entries.find(
    (entry) => isThisBinary(entry.binary) && String(entry.fields.command).startsWith(quoted(entry)),
  );
  if (!gate) return [];

  const command = String(gate.fields.command);
  const [governed, harmless] = await Promise.all([
    callGate(agent, project, command, GOVERNED),
    callGate(agent, project, command, HARMLESS),
  ]);
  const broken = (what: string, { exitCode, stdout, stderr }: typeof governed) => {
    const said = `${stdout}${stderr}`.trim() || "nothing";
    return [fail("gate", `${command} ${what}: it exited with ${exitCode} and said ${said}`, "treeward hooks install")];
  };
  const reason = /"(\[treeward:(?:[^"\\]|\\.)*)"/.exec(governed.stdout)?.[0];
  const denial = reason && agent.formatObjection({ decision: "deny", reason: JSON.parse(reason) }, {});
  if (governed.stdout.trim() !== denial) return broken(`did not deny "${GOVERNED}"`, governed);
  if (harmless.exitCode !== 0 || harmless.stdout !== "") return broken(`objected to "${HARMLESS}"`, harmless);
  return [ok("gate", "denies a raw git worktree add and passes git worktree list")];
}

async function callGate({ wiring }: JsonClient, { home }: Project, hookCommand: string, toolCommand: string) {
  const shell = hookShell(wiring) === "powershell" ? ["powershell.exe", "-NoProfile", "-Command"] : [findShell(), "-c"];
  const child = Bun.spawn([...shell, hookCommand], {
    cwd: home,
    // Under this variable the gate looks at no grant and records no event.
    env: { ...process.env, TREEWARD_PROBE: "1" },
    stdin: Buffer.from(JSON.stringify(wiring.sampleCall(toolCommand, home))),
    stderr: "pipe",
    timeout: 30_000,
  });
  const [stdout, stderr, exitCode] = await Promise.all([
    new Response(child.stdout).text(),
    new Response(child.stderr).text(),
    child.exited,
  ]);
  return { stdout, stderr, exitCode };
}

// Proves the gate by calling it as the client would.

import type { Project } from "../../config/project";
import { findShell } from "../../platform/children";
import { quoteBinary } from "../../wiring/command-line";
import type { OurEntry } from "../../wiring/entries";
import { isThisBinary } from "../../wiring/installed";
import { hookShell } from "../../wiring/targets";
import type { Adapter } from "../../wiring/types";
import { type Check, fail, ok } from "./check";

const GOVERNED = "git worktree add ../treeward-probe";
const HARMLESS = "git worktree list";

export async function proveGate(agent: Adapter, project: Project, entries: OurEntry[]): Promise<Check[]> {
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

async function callGate({ wiring }: Adapter, { home }: Project, hookCommand: string, toolCommand: string) {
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

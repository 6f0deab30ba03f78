// Proves an installed gate by calling it as its client would.

import type { Project } from "../config/project";
import { findShell } from "../platform/children";
import type { CommandLine } from "../platform/next-action";
import type { Agent, Payload } from "../sessions/agent";
import { type Check, fail, ok } from "./check";
import type { HookShell } from "./command-line";

const GOVERNED = "git worktree add ../treeward-probe";
const HARMLESS = "git worktree list";

export interface InstalledGate {
  /** How the client starts it, and that in words. */
  argv: string[];
  command: string;
  sampleCall(command: string, cwd: string): Payload;
  /** The command that installs it again. */
  fix: CommandLine;
}

export function inShell(shell: HookShell, command: string): string[] {
  return shell === "powershell" ? ["powershell.exe", "-NoProfile", "-Command", command] : [findShell(), "-c", command];
}

export async function proveGate(agent: Agent, project: Project, gate: InstalledGate): Promise<Check> {
  const [governed, harmless] = await Promise.all([
    callGate(gate, project, GOVERNED),
    callGate(gate, project, HARMLESS),
  ]);
  const broken = (what: string, { exitCode, stdout, stderr }: typeof governed) => {
    const said = `${stdout}${stderr}`.trim() || "nothing";
    return fail("gate", `${gate.command} ${what}: it exited with ${exitCode} and said ${said}`, gate.fix);
  };
  const reason = /"(\[treeward:(?:[^"\\]|\\.)*)"/.exec(governed.stdout)?.[0];
  const denial = reason && agent.formatObjection({ decision: "deny", reason: JSON.parse(reason) }, {});
  if (governed.stdout.trim() !== denial) return broken(`did not deny "${GOVERNED}"`, governed);
  if (harmless.exitCode !== 0 || harmless.stdout !== "") return broken(`objected to "${HARMLESS}"`, harmless);
  return ok("gate", "denies a raw git worktree add and passes git worktree list");
}

async function callGate({ argv, sampleCall }: InstalledGate, { home }: Project, toolCommand: string) {
  const child = Bun.spawn(argv, {
    cwd: home,
    // Under this variable the gate looks at no grant and records no event.
    env: { ...process.env, TREEWARD_PROBE: "1" },
    stdin: Buffer.from(JSON.stringify(sampleCall(toolCommand, home))),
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

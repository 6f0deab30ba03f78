// What the board's keys do. Each runs treeward's own command on the ordinary screen, as if the person had typed it.

import type { Project } from "../../engine/config/project";
import { handlingStopSignals } from "../../engine/platform/children";
import { explain } from "../../engine/platform/errors";
import { spell, treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { wordForKept } from "../framework/choose";
import { confirmByKey, narrator, style, writeStream } from "../framework/terminal";
import type { Group } from "../framework/tree";
import { isGroup, route } from "../framework/tree";
import type { Row } from "./rows";
import { isSession, nameOf } from "./rows";

export const ACTIONS: Record<string, [command: string, ...flags: string[]]> = {
  d: ["diff"],
  g: ["log"],
  s: ["sync"],
  c: ["check"],
  l: ["land"],
  p: ["push"],
  P: ["push", "--pr"],
  x: ["discard"],
  u: ["undo"],
};

export const KEY_HELP = "d diff  g log  s sync  c check  l land  p push  x discard  u undo";

/** Whether that key does anything for this row. `undo` is about the person's last operation, whatever is selected. */
export function appliesTo(key: string, row: Row | undefined): boolean {
  const [command] = ACTIONS[key] ?? [];
  return command === "undo" || (command !== undefined && row !== undefined && (!isSession(row) || command === "log"));
}

interface Selected {
  project: Project;
  row: Row | undefined;
  /** The board shows other repositories too, whose leases may have the same names. */
  isEverywhere: boolean;
}

/** Returns whether it printed something that the person should read before the board comes back. */
export async function act(commands: Group, key: string, { project, row, isEverywhere }: Selected): Promise<boolean> {
  const [command = "", ...flags] = ACTIONS[key] ?? [];
  const subject = command === "undo" ? undefined : row;
  const where = ["--project", project.mainDir];
  const shown = [...(subject ? [nameOf(subject)] : []), ...flags, ...(isEverywhere ? where : [])];
  const line = printable(spell(treeward(command, ...shown)));
  writeStream(1, `\n${style.bold(line)}\n`);

  const { node } = await route(commands, [command]);
  if (isGroup(node) || node.effect !== "reads") {
    if (command === "undo" && (await run([command, "--dry-run", ...where])) !== 0) return true;
    if (!(await confirmByKey(`Run ${line}?`))) return false;
  }
  try {
    await run([command, ...flags, ...where, ...(subject ? ["--", idOf(project, subject)] : [])]);
  } catch (thrown) {
    const { code, message } = explain(thrown);
    if (code !== "LEASE_AMBIGUOUS") throw thrown;
    narrator.error(message);
  }
  return true;
}

/** Ctrl-C reaches the command by itself. Any other signal ends the board, and must not leave the command behind. */
function run(args: string[]): Promise<number> {
  const child = Bun.spawn([process.execPath, ...args], { stdio: ["inherit", "inherit", "inherit"] });
  const forward = (signal: NodeJS.Signals) => signal !== "SIGINT" && child.kill(signal);
  return handlingStopSignals(forward, () => child.exited);
}

/** Commands get an id, because a name may pass to another lease while the question is open. */
function idOf(project: Project, row: Row): string {
  return isSession(row) ? row.path : "keptAt" in row ? wordForKept(project, row) : row.leaseId;
}

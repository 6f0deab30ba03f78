// What the board's keys do. Each runs treeward's own command on the ordinary screen, as if the person had typed it.

import { createConsola } from "consola";
import { spell, treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { style, writeStream } from "../framework/terminal";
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

export const KEY_HELP = "d diff  g log  s sync  c check  l land  p push  x discard  u undo  q quit";

/** Whether that key does anything for this row. `undo` is about the person's last operation, whatever is selected. */
export function appliesTo(key: string, row: Row | undefined): boolean {
  const [command] = ACTIONS[key] ?? [];
  return command === "undo" || (command !== undefined && row !== undefined && (!isSession(row) || command === "log"));
}

/** `home` is the row's repository. Returns whether anything was run, and so has output to be read. */
export async function act(commands: Group, key: string, home: string, row: Row | undefined): Promise<boolean> {
  const [command = "", ...flags] = ACTIONS[key] ?? [];
  const subject = command === "undo" ? undefined : row;
  const run = (...more: string[]) => {
    const argv = [
      process.execPath,
      command,
      ...flags,
      ...more,
      "--project",
      home,
      ...(subject ? ["--", idOf(subject)] : []),
    ];
    return Bun.spawn(argv, { stdio: ["inherit", "inherit", "inherit"] }).exited;
  };
  const line = printable(spell(treeward(command, ...(subject ? [nameOf(subject)] : []), ...flags)));
  writeStream(1, `\n${style.bold(line)}\n`);

  const { node } = await route(commands, [command]);
  if (isGroup(node) || node.effect !== "reads") {
    if (command === "undo" && (await run("--dry-run")) !== 0) return true;
    const options = { type: "confirm", initial: false, cancel: "undefined" } as const;
    if (!(await createConsola().prompt(`Run ${line}?`, options))) return false;
  }
  await run();
  return true;
}

/** A name may come to mean another lease while the person thinks. One lease may have left several branches. */
function idOf(row: Row): string {
  return isSession(row) ? row.path : "keptAt" in row ? row.branch : row.leaseId;
}

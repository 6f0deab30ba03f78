import { known, UNKNOWN } from "../holes";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

export function treeward(args: string[], shell: Shell): ProgramResult {
  shell.report({ kind: "treeward", args: args.map(known), dir: known(shell.cwd), repeats: shell.repeats });
  const dashes = args.indexOf("--");
  // Some commands run what follows the dashes. To the others it is names, which do nothing when read as a command.
  if (dashes >= 0) shell.inside(UNKNOWN).launch(args.slice(dashes + 1));
  return UNREADABLE;
}

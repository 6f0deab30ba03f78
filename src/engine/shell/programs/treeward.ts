import { known, UNKNOWN } from "../holes";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

const RUNS_A_COMMAND = [
  ["worktree", "exec"],
  ["sub-agent", "dispatch"],
];

export function treeward(args: string[], shell: Shell): ProgramResult {
  shell.report({ kind: "treeward", args: args.map(known), dir: known(shell.cwd), repeats: shell.repeats });
  const dashes = args.indexOf("--");
  const own = args.slice(0, Math.max(dashes, 0));
  if (RUNS_A_COMMAND.some((words) => words.every((word) => own.includes(word)))) {
    shell.inside(UNKNOWN).launch(args.slice(dashes + 1));
  }
  return UNREADABLE;
}

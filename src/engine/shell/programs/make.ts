import { parseOptions } from "../options";
import { type ProgramResult, type Shell, UNREADABLE } from "../shell";

const OPTIONS = "-f|--file|--makefile= -C|--directory= -n|--dry-run|--just-print -q|--question -j?";

interface Rule {
  needs: string[];
  recipe: string[];
}

/** Follows plain rules, in a makefile that the line itself wrote. */
export function make(args: string[], caller: Shell): ProgramResult {
  const options = parseOptions(args, OPTIONS);
  const shell = caller.inside(options.value("-C") ?? ".");
  const makefile = options.has("-f") ? shell.readFile(options.value("-f") ?? "") : shell.readFile("Makefile");
  if (makefile === undefined || options.wantsHelp || options.has("-n", "-q")) return UNREADABLE;
  shell.spendOn([makefile]);

  const rules = rulesOf(makefile);
  const goals = options.operands.filter((operand) => !/=|^\d+$/.test(operand));
  const targets = new Set(goals.length > 0 ? goals : rules.keys().take(1));
  for (const target of targets) {
    for (const needed of rules.get(target)?.needs ?? []) targets.add(needed);
    for (const command of rules.get(target)?.recipe ?? []) shell.runScript(asShellCode(command));
  }
  return UNREADABLE;
}

function rulesOf(makefile: string): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  let current: Rule | undefined;
  for (const line of makefile.replaceAll("\\\n", " ").split("\n")) {
    const [, target, needs = "", command] = /^(\w[\w./-]*) *:(?!=)([^;]*)(?:;(.*))?/.exec(line) ?? [];
    if (target !== undefined) {
      current = { needs: needs.match(/\S+/g) ?? [], recipe: command ? [command] : [] };
      rules.set(target, current);
    } else if (line.startsWith("\t")) {
      current?.recipe.push(line);
    }
  }
  return rules;
}

/** Make's variables become shell variables that nothing sets, and so unknown. */
function asShellCode(command: string): string {
  return command.replace(/^[\s@+-]+/, "").replace(/\$(?:(\$)|\(\w+\)|[@<^*])/g, (_, dollar) => dollar ?? "$make");
}

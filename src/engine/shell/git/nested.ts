import { UNKNOWN } from "../holes";
import { parseLeadingOptions, parseOptions } from "../options";
import type { Shell } from "../shell";
import { table } from "../table";
import { topLevel } from "./places";

const FILTERS = ["--setup", "--env-filter", "--tree-filter", "--index-filter", "--msg-filter", "--commit-filter"];

/** The git commands that run other commands, once for each commit, file or repository. */
const RUNNERS = table<(args: string[], shell: Shell) => void>({
  rebase: (args, shell) => runEach(parseOptions(args, "-x|--exec= -s= -X= --onto=").values("-x"), shell),
  difftool: (args, shell) => runEach(parseOptions(args, "-x|--extcmd= -t=").values("-x"), shell),
  "filter-branch"(args, shell) {
    const scripts = args.filter((_, index) => FILTERS.includes(args[index - 1] ?? ""));
    runEach(scripts, shell.inside(UNKNOWN));
  },
  bisect([verb, ...argv], shell) {
    if (verb === "run") shell.launch(argv);
  },
  submodule(args, shell) {
    const [verb, ...rest] = parseLeadingOptions(args).operands;
    const [code, ...words] = parseLeadingOptions(rest).operands;
    if (verb !== "foreach" || code === undefined) return;
    shell.inside(UNKNOWN).runScript(words.length > 0 ? `${code} "$@"` : code, [code, ...words]);
  },
  "for-each-repo"(args, shell) {
    shell.inside(UNKNOWN).launch(["git", ...parseLeadingOptions(args, "--config=").operands]);
  },
});

export function runNestedCommands(subcommand: string, args: string[], shell: Shell): void {
  RUNNERS.get(subcommand)?.(args, shell.repeating());
}

function runEach(scripts: string[], shell: Shell): void {
  for (const code of scripts) shell.inside(topLevel(shell) ?? ".").runScript(code);
}

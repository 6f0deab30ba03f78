import { derivedFrom } from "../holes";
import { type OptionSpec, parseLeadingOptions } from "../options";
import type { Program, ProgramResult, Shell } from "../shell";
import { type Language, readInlineCode } from "./code";

interface Interpreter extends Language {
  /** `--eval` names whichever option gives code, and `--check` the one that only checks its syntax. */
  options: OptionSpec;
}

const PYTHON: Interpreter = {
  options: "--eval|-c= -m= -W= -X=",
  comment: "#",
  capable: /system|popen|subprocess|\bexec[lv]|spawn|rmtree/,
  starts:
    /^(system|[Pp]open|run|(check_)?call|check_output|get(status)?output|exec[lv]p?e?|(posix_)?spawnp?|create_subprocess_\w+)$/,
};

const JAVASCRIPT: Interpreter = {
  options: "--eval|-e= -p|--print -r|--require= --import= --input-type= --check|-c",
  comment: "//",
  backticks: "string",
  patterns: true,
  capable: /child_process|execa|spawn|\$`|Deno\.|rmSync/,
  starts: /^((exec|execFile|execa|spawn)(Sync|Async)?|Command|\$)$/,
};

const RUBY: Interpreter = {
  options: "--eval|-e= -r= -I= -i? --check|-c",
  comment: "#",
  backticks: "command",
  patterns: true,
  quoteOperator: /%[wxrqQ](?=[([{/|])/y,
  interpolation: /#\{([^{}]*)\}/,
  capable: /system|\bexec|spawn|popen|Open3|`|%x|rm_r/,
  starts: /^(system|exec|spawn|popen[23]?e?|capture[23]e?)$/,
};

const PERL: Interpreter = {
  ...RUBY,
  options: "--eval|-e|-E= -I= -M? -m? -F? -i? --check|-c",
  quoteOperator: /q[qwxr]?(?=[([{/|])|[ms](?=[/|#!{])/y,
  interpolation: /([$@]\w+)/,
  capable: /system|\bexec|`|\bqx|rmtree/,
  starts: /^(system|exec)$/,
};

const PHP: Interpreter = {
  options: "--eval|-r= -d= --check|-l",
  comment: "//",
  backticks: "command",
  interpolation: /(\$\w+)/,
  capable: /system|exec|passthru|popen|`/,
  starts: /^(system|exec|shell_exec|passthru|popen)$/,
};

const AWK: Language = { comment: "#", patterns: true, capable: /system/, starts: /^system$/ };

export const INTERPRETERS: Record<string, Program> = {
  "python pypy py": (args, shell) => interpret(PYTHON, args, shell),
  "node nodejs tsx ts-node zx": (args, shell) => interpret(JAVASCRIPT, args, shell),
  "bun deno": runtime,
  ruby: (args, shell) => interpret(RUBY, args, shell),
  perl: (args, shell) => interpret(PERL, args, shell),
  php: (args, shell) => interpret(PHP, args, shell),
  "awk gawk mawk": awk,
};

function interpret(interpreter: Interpreter, args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args, interpreter.options);
  const runsModule = interpreter === PYTHON && options.has("-m");
  if (options.wantsHelp || options.has("--check") || runsModule) return shell.filtered(args);

  const [first = "-", ...rest] = options.operands;
  const isInline = options.has("--eval");
  let code = isInline ? options.values("--eval").join("\n") : undefined;
  code ??= interpreter === JAVASCRIPT && options.has("-p") ? first : (shell.readFile(first) ?? "");
  readInlineCode(code, isInline ? [...options.operands, shell.stdin.hole] : rest, interpreter, shell);
  if (isInline && options.has("-i")) {
    for (const file of options.operands) shell.writeFile(file, `${derivedFrom([shell.readFile(file) ?? ""])}\n`);
  }
  return shell.filtered([...args, code]);
}

/** Bun and Deno put a verb before what they run. */
function runtime(args: string[], shell: Shell): ProgramResult {
  const [verb, ...rest] = args;
  if (verb === "x") return shell.launch(["bunx", ...rest]);
  if (verb === "exec") return shell.runScript(rest.join(" "));
  if (verb === "eval") return interpret(JAVASCRIPT, ["-p", ...rest], shell);
  return interpret(JAVASCRIPT, verb === "run" ? rest : args, shell);
}

function awk(args: string[], shell: Shell): ProgramResult {
  const options = parseLeadingOptions(args, "-F= -v= -f=");
  const code = options.has("-f") ? shell.readFile(options.value("-f") ?? "") : options.operands[0];
  readInlineCode(code ?? "", [shell.stdin.hole], AWK, shell.repeating());
  return shell.filtered(args);
}

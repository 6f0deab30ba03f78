import { parseLeadingOptions } from "../options";
import { type Program, type ProgramResult, type Shell, UNREADABLE } from "../shell";

export const SHELLS: Record<string, Program> = {
  "sh bash dash ash zsh ksh mksh fish": posixShell,
  "pwsh powershell": powerShell,
  cmd,
};

function posixShell(args: string[], shell: Shell): ProgramResult {
  const { operands, ...options } = shellOptions(args);
  if (options.inert) return UNREADABLE;
  const [first, ...rest] = operands;
  if (options.inline) return shell.runScript(first ?? "", rest);
  if (first === undefined || options.fromInput) return shell.runScript(shell.stdin.readAll(), ["sh", ...operands]);
  const script = shell.readFile(first);
  return script === undefined ? UNREADABLE : shell.runScript(script, operands);
}

function shellOptions(args: string[]) {
  // `+e` turns an option off. None that matters here has such a form, so each becomes one that does not.
  const dashed = args.map((arg) => (/^\+[a-z]+$/i.test(arg) ? `-${/o$/i.test(arg) ? "O" : "e"}` : arg));
  const options = parseLeadingOptions(dashed, "-o= -O= --rcfile|--init-file= -c|--command");
  return {
    operands: args.slice(args.length - options.operands.length),
    inert: options.wantsHelp || options.has("-n") || options.values("-o").includes("noexec"),
    inline: options.has("-c"),
    fromInput: options.has("-s"),
  };
}

const POWERSHELL_VALUED = /^-(ex|ep|wd|wo|wi|in|o|conf|set|v)/i;

function powerShell(args: string[], shell: Shell): ProgramResult {
  const run = (code: string | undefined) => shell.fork().evaluate(code ?? "", "powershell");
  for (const [index, arg] of args.entries()) {
    const next = args[index + 1] ?? "";
    const abbreviates = (name: string) => arg.length > 1 && name.startsWith(arg.toLowerCase());
    if (abbreviates("-command")) return run(next === "-" ? shell.stdin.readAll() : args.slice(index + 1).join(" "));
    if (abbreviates("-encodedcommand")) return run(Buffer.from(next, "base64").toString("utf16le"));
    if (abbreviates("-file")) return run(shell.readFile(next));
    if (!arg.startsWith("-") && !POWERSHELL_VALUED.test(args[index - 1] ?? "")) {
      return run(shell.readFile(arg) ?? args.slice(index).join(" "));
    }
  }
  return run(shell.stdin.readAll());
}

/** The command lines people give to cmd.exe read well enough as PowerShell, which also leaves backslashes alone. */
function cmd(args: string[], shell: Shell): ProgramResult {
  const start = args.findIndex((arg) => /^\/\/?[ck]$/i.test(arg));
  return start < 0 ? UNREADABLE : shell.fork().evaluate(args.slice(start + 1).join(" "), "powershell");
}

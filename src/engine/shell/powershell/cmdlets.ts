import { cd, popd, pushd } from "../bash/builtins";
import { markWildcards, UNKNOWN } from "../holes";
import { quotedWords } from "../quoted-words";
import { type ProgramResult, type Shell, SILENT, UNREADABLE } from "../shell";
import { table } from "../table";
import { bind, type Parameters } from "./parameters";

interface Cmdlet {
  /** The parameters that may be given without their names, in order. */
  parameters: string[];
  run(given: Parameters, shell: Shell): ProgramResult | undefined;
}

const CMDLETS = table<Cmdlet>({
  "set-location sl cd chdir": cmdlet("path", (given, shell) => cd(paths(given), shell)),
  "push-location pushd": cmdlet("path", (given, shell) => pushd(paths(given), shell)),
  "pop-location popd": cmdlet("", (_given, shell) => popd([], shell)),
  "get-location gl pwd": cmdlet("", (_given, shell) => shell.run(["pwd"])),
  "get-command gcm": cmdlet("name", (given, shell) => shell.run(["which", ...paths(given, "name")])),
  "remove-item ri rm rmdir rd del erase": cmdlet("path", (given, shell) => {
    for (const file of patterns(given, shell)) shell.remove(file, given.has("recurse"));
  }),
  "move-item mi mv move": transfer("mv"),
  "copy-item cpi cp copy": transfer("cp"),
  "rename-item rni ren": cmdlet("path newname", (given, shell) => {
    for (const file of paths(given)) shell.move(file, paths(given, "newname")[0] ?? UNKNOWN, false);
  }),
  "set-content sc out-file tee-object": cmdlet("path value", (given, shell) =>
    write(given, given.has("append"), shell),
  ),
  "add-content ac": cmdlet("path value", (given, shell) => write(given, true, shell)),
  "new-item ni clear-content clc": cmdlet("path value", (given, shell) => write(given, false, shell.fed(""))),
  "get-content gc cat type": cmdlet("path", (given, shell) => shell.run(["cat", "--", ...paths(given)])),
  "get-childitem gci ls dir": cmdlet("path", (given) => {
    const isNarrowed = given.has("filter") || given.has("include") || given.has("exclude");
    return isNarrowed ? UNREADABLE : { output: `${paths(given)[0] ?? "."}/*\n` };
  }),
  "join-path": cmdlet("path childpath", (given) => ({
    output: `${[...paths(given), ...paths(given, "childpath")].join("/")}\n`,
  })),
  "write-output write echo": cmdlet("inputobject", (given) => ({
    output: `${given.get("inputobject")?.join("\n") ?? ""}\n`,
  })),
  "invoke-expression iex": cmdlet("command", (given, shell) => {
    return shell.evaluate(given.get("command")?.join("\n") ?? shell.stdin.readAll(), "powershell");
  }),
  "set-alias new-alias sal nal": cmdlet("name value", (given, shell) => {
    const [program = UNKNOWN] = paths(given, "value");
    const [name = ""] = paths(given, "name");
    shell.scope.define(name.toLowerCase(), (args, caller) => runCmdletOrProgram(program, args, caller));
  }),
  "start-process saps start": cmdlet("filepath argumentlist", (given, shell) => {
    const [program = UNKNOWN] = paths(given, "filepath");
    const words = quotedWords([...paths(given, "argumentlist"), ...paths(given, "args")].join(" "));
    return shell.inside(paths(given, "workingdirectory")[0] ?? ".").launch([program, ...words]);
  }),
});

export function runCmdletOrProgram(name: string, args: string[], shell: Shell): ProgramResult {
  const known = CMDLETS.get(name.toLowerCase());
  if (known) {
    const given = bind(args, known.parameters);
    return given.has("whatif") ? SILENT : (known.run(given, shell) ?? SILENT);
  }
  if (/\.ps1$/i.test(name)) return shell.evaluate(shell.readFile(name.replaceAll("\\", "/")) ?? "", "powershell");
  return shell.run([/[/\\]/.test(name) ? name : name.toLowerCase(), ...args.filter((arg) => arg !== ",")]);
}

function cmdlet(parameters: string, run: Cmdlet["run"]): Cmdlet {
  return { parameters: parameters.split(" "), run };
}

function transfer(program: "cp" | "mv"): Cmdlet {
  return cmdlet("path destination", (given, shell) =>
    shell.run([program, "--", ...patterns(given, shell), ...paths(given, "destination")]),
  );
}

function write(given: Parameters, append: boolean, shell: Shell): undefined {
  const content = given.get("value")?.join("\n").concat("\n") ?? shell.stdin.readAll();
  for (const file of paths(given)) {
    if (append) shell.appendFile(file, content);
    else shell.writeFile(file, content);
  }
}

/** Cmdlets take either slash on every platform. */
function paths(given: Parameters, name = "path"): string[] {
  const values = given.get(name) ?? (name === "path" ? (given.get("literalpath") ?? given.get("filepath")) : undefined);
  return (values ?? []).map((file) => file.replaceAll("\\", "/"));
}

/** The paths of a cmdlet that matches wildcards itself, and takes them from the pipeline when given none. */
function patterns(given: Parameters, shell: Shell): string[] {
  if (given.has("literalpath")) return paths(given);
  return (given.has("path") ? paths(given) : (shell.stdin.readAll().match(/.+/g) ?? [])).map(markWildcards);
}

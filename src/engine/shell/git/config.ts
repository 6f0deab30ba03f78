// Git's config as a line would find it: its aliases, and the switches that change what a command does.

import { known, withoutMarks } from "../holes";
import { TooComplex } from "../limits";
import { parseLeadingOptions } from "../options";
import type { Shell } from "../shell";
import { CONFIG_OPTIONS } from "./commands";
import { repositoryFolder } from "./places";

/** Each look-up starts a process. */
const MOST_LOOK_UPS = 100;

/** `git -c key=value`, or `git --config-env key=VARIABLE`. */
export function setForCall(option: string, setting: string, shell: Shell): void {
  const [, key = "", value = "true"] = /^([^=]*)(?:=(.*))?/s.exec(setting) ?? [];
  shell.scope.set(key.toLowerCase(), [option === "-c" ? value : (shell.variable(value) ?? "")]);
}

/** `git config`: remembers a setting for the rest of the line. */
export function configure(args: string[], shell: Shell): void {
  const isVerb = args[0] === "set" || args[0] === "unset";
  const options = parseLeadingOptions(args.slice(isVerb ? 1 : 0), CONFIG_OPTIONS);
  const [key = "", value] = options.operands;
  if (options.given.some(([name]) => name.startsWith("--get"))) return;
  if (args[0] === "unset" || options.has("--unset", "--unset-all")) shell.line.gitConfig.delete(key.toLowerCase());
  else if (value !== undefined) shell.line.gitConfig.set(key.toLowerCase(), value);
}

export function aliasFor(name: string, shell: Shell): string | undefined {
  const lower = name.toLowerCase();
  return fromLine(`alias.${lower}`, shell) ?? fromWrittenFile(name, shell) ?? lookUp(lower, shell);
}

/** A value that cannot be read counts as on, and so does one that would take a look-up too many. */
export function isSwitchedOn(key: string, shell: Shell): boolean {
  const { context, gitLookUps } = shell.line;
  const [lower, dir] = [key.toLowerCase(), known(repositoryFolder(shell)) ?? context.cwd];
  const ask = () => String(gitLookUps.size >= MOST_LOOK_UPS || (context.gitSwitch?.(lower, dir) ?? false));
  return !isOff(fromLine(lower, shell) ?? gitLookUps.getOrInsertComputed(`=${lower} ${dir}`, ask));
}

export function isOff(value: string | undefined): boolean {
  return value !== undefined && /^(false|no|off|0|)$/i.test(value);
}

function fromLine(key: string, shell: Shell): string | undefined {
  return shell.scope.get(key)?.[0] ?? fromEnvironment(key, shell) ?? shell.line.gitConfig.get(key);
}

function fromEnvironment(key: string, shell: Shell): string | undefined {
  for (let index = 0; ; index++) {
    const candidate = shell.variable(`GIT_CONFIG_KEY_${index}`);
    shell.line.budget.spend(1);
    if (candidate === undefined) return undefined;
    if (candidate.toLowerCase() === key) return shell.variable(`GIT_CONFIG_VALUE_${index}`);
  }
}

/** Any section's key of that name will do: few keys are spelled like a subcommand that someone then runs. */
function fromWrittenFile(name: string, shell: Shell): string | undefined {
  const written = [`${shell.variable("HOME")}/.gitconfig`, ".git/config"].map((file) => shell.readFile(file) ?? "");
  shell.spendOn(written);
  const setting = new RegExp(`^[ \\t]*${RegExp.escape(name)}[ \\t]*=(.*)`, "gim");
  const value = [...written.join("\n").matchAll(setting)].at(-1)?.[1];
  return value?.trim().replace(/\\(.)|"/g, "$1");
}

function lookUp(name: string, shell: Shell): string | undefined {
  const { context, gitLookUps } = shell.line;
  const dir = known(repositoryFolder(shell)) ?? context.cwd;
  return gitLookUps.getOrInsertComputed(`${name} ${dir}`, () => {
    if (gitLookUps.size >= MOST_LOOK_UPS) throw TooComplex.aliases(MOST_LOOK_UPS);
    const alias = context.gitAlias(name, dir);
    return alias && withoutMarks(alias);
  });
}

// Whether the configured commands will run when a lease needs them.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { type Command, parse, type Statement } from "unbash";
import type { Project } from "../../config/project";
import { allCommands, areCommandsTrusted, ignoredWarnings } from "../../config/trust";
import { findShell } from "../../platform/children";
import { tryGit } from "../../platform/git/run";
import { treeward } from "../../platform/next-action";
import { mapLimited } from "../../platform/parallel";
import { plural } from "../../platform/text";
import { containerRuntime } from "../../tree/setup/container";
import { type Check, fail, ok, problemIn, warn } from "../../wiring/check";

/** After one of these, a name or a relative path may mean something else. */
const CHANGES_LOOK_UP = new Set([".", "source", "eval", "export", "alias", "cd"]);
const LITERAL = /^[\p{L}\p{N}_./+@ -]+$/u;

export async function checkSetup(project: Project): Promise<Check[]> {
  const {
    prepare = [],
    setup = [],
    teardown = [],
    check = [],
    resources: named = {},
    containerImage,
  } = allCommands(project);
  const resources = Object.values(named);
  const commands = [
    ...resources.flatMap(({ create, destroy }) => [create, destroy]),
    ...prepare,
    ...setup,
    ...teardown,
    ...check,
  ];
  const faults = [
    ...checkTrust(project),
    ...(await checkPrograms(project, commands)),
    ...(containerImage ? checkRuntime(project) : []),
  ];
  const summary = commands.length > 0 ? `${plural(commands.length, "command")}, ready to run` : "no commands";
  return faults.length > 0 ? faults : [ok("setup", summary)];
}

export function checkIgnoredSettings(project: Project): Check[] {
  return ignoredWarnings(project).map((warning) => warn("trust", warning, treeward("trust")));
}

function checkTrust(project: Project): Check[] {
  try {
    if (areCommandsTrusted(project)) return [];
  } catch {
    // The check of the state says why the record cannot be read.
  }
  return [warn("setup", "treeward.toml is not trusted, so new leases skip what needs trust.", treeward("trust"))];
}

async function checkPrograms(project: Project, commands: string[]): Promise<Check[]> {
  const needs = new Map(commands.flatMap((command) => programsNeededBy(command).map((name) => [name, command])));
  const checks = await mapLimited([...needs], async ([program, command]) => {
    if (await isAvailable(project, program)) return [];
    const remedy = program.includes("/") ? `Add ${program}` : `Install ${program} and put it on PATH`;
    return fail("setup", `${program} was not found, and "${command}" needs it.`, `${remedy}, or correct that command`);
  });
  return checks.flat();
}

async function isAvailable({ mainCheckout }: Project, program: string): Promise<boolean> {
  if (isAbsolute(program)) return existsSync(program);
  // The shell knows its own built-ins.
  if (!program.includes("/")) return Bun.spawnSync([findShell(), "-c", 'command -v -- "$1"', "sh", program]).success;
  if (!mainCheckout || existsSync(resolve(mainCheckout, program))) return true;
  // An earlier command makes what git ignores, such as .venv/bin/pip.
  return (await tryGit(mainCheckout, ["check-ignore", "--quiet", "--", program])).ok;
}

function checkRuntime(project: Project): Check[] {
  try {
    containerRuntime(project);
    return [];
  } catch (error) {
    return [warn("setup", problemIn(error), "Install it, or take the image out of [container]")];
  }
}

/** Which programs a configured command cannot do without. Whatever is in doubt is left out. */
export function programsNeededBy(script: string): string[] {
  const programs: string[] = [];
  for (const command of parse(script).commands.flatMap(({ command }) => certainToRun(command))) {
    const name = command?.name?.value;
    const setsPath = command?.prefix.some((item) => item.type === "Assignment" && item.name === "PATH");
    if (!command || setsPath || CHANGES_LOOK_UP.has(name ?? "")) break;
    if (name && LITERAL.test(name)) programs.push(name);
  }
  return programs;
}

/** Undefined stands for a part that may be skipped, or that may define or install what follows. */
function certainToRun(node: Statement["command"]): (Command | undefined)[] {
  if (node.type === "Command") return [node];
  const isChain = node.type === "Pipeline" || (node.type === "AndOr" && !node.operators.includes("||"));
  return isChain ? node.commands.flatMap(certainToRun) : [undefined];
}

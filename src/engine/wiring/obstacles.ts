// What can keep a client from obeying hooks that are correctly installed.

import { readFileSync } from "node:fs";
import type { Project } from "../config/project";
import { worktreeRoot } from "../config/root";
import { readHookCommand } from "./command-line";
import { hookEntries, listAt, ourEntries } from "./entries";
import { disablingSetting, peekSettings, settingsInForce, userFolderOf } from "./installed";
import { BOM } from "./settings-file";
import { wiredTargets } from "./status";
import type { Target } from "./targets";
import type { Adapter, Folders, Requirement } from "./types";

export async function obstaclesFor(agent: Adapter, project: Project | undefined): Promise<Requirement[]> {
  const targets = wiredTargets(agent, project);
  const all = [
    ...targets.flatMap(unwelcomeBom),
    ...switchedOff(agent, project),
    ...rivalCreateHooks(agent, project),
    ...(await Promise.all(targets.map(clientRequirements))).flat(),
  ];
  return [...new Map(all.map((obstacle) => [obstacle.detail, obstacle])).values()];
}

export function foldersOf(project: Project): Folders {
  return { home: project.home, commonDir: project.commonDir, root: worktreeRoot(project) };
}

function unwelcomeBom({ agent: { name, wiring }, file }: Target): Requirement[] {
  if (wiring.tolerates.includes("bom") || !readFileSync(file, "utf8").startsWith(BOM)) return [];
  const detail = `${file} starts with a byte order mark, which ${name} cannot read.`;
  return [{ name: "settings", severity: "fail", detail, fix: `Save ${file} as UTF-8 without a BOM` }];
}

function switchedOff({ wiring }: Adapter, project: Project | undefined): Requirement[] {
  const setting = disablingSetting(wiring, project?.mainCheckout);
  if (!setting) return [];
  const { key, file } = setting;
  const detail = `treeward's hooks are disabled by ${key} in ${file}.`;
  return [{ name: "enabled", severity: "fail", detail, fix: `Remove ${key} from ${file}` }];
}

function rivalCreateHooks({ wiring }: Adapter, project: Project | undefined): Requirement[] {
  const event = wiring.hooks.find(({ runs }) => runs === "worktree hook create")?.event;
  return settingsInForce(wiring, project?.mainCheckout).flatMap(({ file, settings }) =>
    hookEntries(settings)
      .filter((entry) => entry.event === event && !readHookCommand(entry.fields.command))
      .map(({ fields }) => ({
        name: "create hook",
        severity: "fail",
        detail: `${file} has another ${event} hook (${fields.command ?? fields.type}). Both would run, and one tree would be orphaned.`,
        fix: `Remove that hook from ${file}; its steps can go in [worktree] setup of treeward.toml`,
      })),
  );
}

async function clientRequirements({ agent: { wiring }, scope, file, project }: Target): Promise<Requirement[]> {
  const inForce = settingsInForce(wiring, project?.mainCheckout);
  const requirements = await wiring.unmetRequirements?.({
    scope,
    file,
    userFolder: userFolderOf(wiring),
    hooks: ourEntries(peekSettings(file)),
    folders: project && foldersOf(project),
    extraFolders: inForce.flatMap(({ settings }) => listAt(settings, wiring.extraFoldersPath ?? [])),
  });
  return requirements ?? [];
}

// What can keep a client from obeying hooks that are correctly installed.

import { readFileSync } from "node:fs";
import type { Project } from "../../config/project";
import { worktreeRoot } from "../../config/root";
import type { Check } from "../check";
import { readHookCommand } from "../command-line";
import { hookEntries, listAt, ourEntries } from "./entries";
import type { Folders, JsonClient } from "./index";
import { disablingSetting, peekSettings, settingsInForce, userFolderOf } from "./installed";
import { BOM } from "./settings-file";
import type { Target } from "./targets";
import { targetsOf } from "./targets";

export async function obstaclesFor(agent: JsonClient, project: Project | undefined): Promise<Check[]> {
  const targets = targetsOf(agent, project).filter(({ file }) => ourEntries(peekSettings(file)).length > 0);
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

function unwelcomeBom({ agent: { name, wiring }, file }: Target): Check[] {
  if (wiring.tolerates.includes("bom") || !readFileSync(file, "utf8").startsWith(BOM)) return [];
  const detail = `${file} starts with a byte order mark, which ${name} cannot read.`;
  return [{ name: "settings", status: "fail", detail, fix: `Save ${file} as UTF-8 without a BOM` }];
}

function switchedOff({ wiring }: JsonClient, project: Project | undefined): Check[] {
  const setting = disablingSetting(wiring, project?.mainCheckout);
  if (!setting) return [];
  const { key, file } = setting;
  const detail = `treeward's hooks are disabled by ${key} in ${file}.`;
  return [{ name: "enabled", status: "fail", detail, fix: `Remove ${key} from ${file}` }];
}

function rivalCreateHooks({ wiring }: JsonClient, project: Project | undefined): Check[] {
  const event = wiring.hooks.find(({ runs }) => runs === "worktree hook create")?.event;
  return settingsInForce(wiring, project?.mainCheckout).flatMap(({ file, settings }) =>
    hookEntries(settings)
      .filter((entry) => entry.event === event && !readHookCommand(entry.fields.command))
      .map(({ fields }) => ({
        name: "create hook",
        status: "fail",
        detail: `${file} has another ${event} hook (${fields.command ?? fields.type}). Both would run, and one tree would be orphaned.`,
        fix: `Remove that hook from ${file}; its steps can go in [worktree] setup of treeward.toml`,
      })),
  );
}

async function clientRequirements({ agent: { wiring }, scope, file, project }: Target): Promise<Check[]> {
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

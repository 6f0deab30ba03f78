// Compares a client's settings with what installing would put there, and finds what would keep it from obeying.

import { existsSync, readFileSync } from "node:fs";
import type { Project } from "../../config/project";
import { foldersOf } from "../../config/root";
import { explain } from "../../platform/errors";
import type { Check } from "../check";
import { describeOtherBinary, isThisBinary, readHookCommand } from "../command-line";
import type { InstallStatus, ScopeStatus } from "../installer";
import type { JsonClient } from "./client";
import {
  disablingSetting,
  hasCreateHook,
  hookEntries,
  isStrict,
  listAt,
  type OurEntry,
  ourEntries,
  peekSettings,
  settingsInForce,
  userFolderOf,
} from "./entries";
import { allowRulesIn, entryFor, isExactly, isListed, staleListings, surplusEntries } from "./reconcile";
import { BOM, checkShape, readSettings } from "./settings-file";
import {
  type Listing,
  needsRoot,
  newInstallRecord,
  readInstallRecord,
  type Target,
  targetsOf,
  type WantedHook,
  wantedIn,
} from "./targets";

export async function status(agent: JsonClient, project: Project | undefined): Promise<InstallStatus> {
  const { wiring } = agent;
  return {
    isOnThisMachine: Bun.which(wiring.program) !== null || existsSync(userFolderOf(wiring)),
    hasCreateHook: hasCreateHook(wiring, project?.mainCheckout),
    defaultScope: wiring.defaultScopes[0],
    scopes: targetsOf(agent, project).map(statusOf),
    obstacles: await obstaclesFor(agent, project),
  };
}

function statusOf(target: Target): ScopeStatus {
  const { agent, scope, file, flags } = target;
  const entries = ourEntries(peekSettings(file));
  const strict = isStrict(agent.wiring, entries);
  const hooks = entries.map(({ event, matcher, fields }) => ({ event, matcher, command: fields.command }));
  const found = { scope, file, flags, hooks, strict, needsRoot: needsRoot(target), wasInstalled: true };
  try {
    found.wasInstalled = entries.length > 0 || readInstallRecord(target) !== undefined;
    return { ...found, ...compare(target, entries, strict) };
  } catch (error) {
    return { ...found, verdict: "drifted", drift: [], denyRules: { wanted: [], onDisk: [] }, error: explain(error) };
  }
}

function compare(
  target: Target,
  entries: OurEntry[],
  strict: boolean,
): Pick<ScopeStatus, "verdict" | "drift" | "denyRules"> {
  const { wiring } = target.agent;
  const file = readSettings(target.file, wiring);
  checkShape(file, wiring);
  const { settings } = file;

  // Another link to this very binary is no drift.
  const wanted = wantedIn(target, strict, entries.map(({ binary }) => binary).find(isThisBinary));
  const record = readInstallRecord(target) ?? newInstallRecord();
  wanted.listings.push(...allowRulesIn(target, settings, record));
  const present = wanted.listings.filter((listing) => isListed(settings, listing));
  const stale = staleListings(settings, wanted, record);

  const drift = [
    ...new Set(wanted.hooks.flatMap((hook) => describeDrift(entryFor(entries, hook), hook) ?? [])),
    ...surplusEntries(settings, wanted.hooks).map(({ event }) => `the ${event} hook is doubled or no longer used`),
    ...wanted.listings.flatMap((item) => (present.includes(item) ? [] : `${item.path.join(".")} lacks ${item.value}`)),
    ...stale.map(({ path, value }) => `${path.join(".")} still holds ${value}`),
  ];
  const isAbsent = entries.length === 0 && !record.listings.some((listing) => isListed(settings, listing));
  const rulesAmong = (listings: Listing[]) =>
    listings.filter(({ path }) => Bun.deepEquals(path, wiring.denyRules?.path)).map(({ value }) => value);
  return {
    verdict: isAbsent ? "absent" : drift.length > 0 ? "drifted" : "in sync",
    drift: isAbsent ? [] : drift,
    denyRules: { wanted: rulesAmong(wanted.listings), onDisk: rulesAmong([...present, ...stale]) },
  };
}

function describeDrift(entry: OurEntry | undefined, hook: WantedHook): string | undefined {
  if (!entry) return `the ${hook.event} hook is missing`;
  if (isExactly(entry, hook)) return undefined;
  if (!isThisBinary(entry.binary)) return `hooks call ${describeOtherBinary(entry.binary)}`;
  return `the ${hook.event} hook's ${entry.matcher === hook.matcher ? "entry" : "matcher"} was changed`;
}

async function obstaclesFor(agent: JsonClient, project: Project | undefined): Promise<Check[]> {
  const targets = targetsOf(agent, project).filter(({ file }) => ourEntries(peekSettings(file)).length > 0);
  const all = [
    ...targets.flatMap(unwelcomeBom),
    ...switchedOff(agent, project),
    ...rivalCreateHooks(agent, project),
    ...(await Promise.all(targets.map(clientRequirements))).flat(),
  ];
  return [...new Map(all.map((obstacle) => [obstacle.detail, obstacle])).values()];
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
  const fix = wiring.managed?.files().includes(file)
    ? `Ask whoever manages ${file} to remove ${key}`
    : `Remove ${key} from ${file}`;
  return [{ name: "enabled", status: "fail", detail, fix }];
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

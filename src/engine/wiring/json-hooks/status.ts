// Compares a client's settings with what installing would put there.

import { existsSync } from "node:fs";
import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { describeOtherBinary, isThisBinary } from "../binary";
import type { InstallStatus, ScopeStatus } from "../installer";
import { type OurEntry, ourEntries } from "./entries";
import type { JsonClient } from "./index";
import { newInstallRecord, readInstallRecord } from "./install-record";
import { hasCreateHook, peekSettings, userFolderOf } from "./installed";
import { obstaclesFor } from "./obstacles";
import { entryFor, isExactly, isListed, staleListings, surplusEntries } from "./reconcile";
import { checkShape, readSettings } from "./settings-file";
import { type Listing, needsRoot, type Target, targetsOf, type WantedHook, wantedIn } from "./targets";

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
  const strict = entries.some((entry) => isStrict(agent, entry));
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

function isStrict({ wiring }: JsonClient, { fields }: OurEntry): boolean {
  return wiring.strictFields !== undefined && Bun.deepMatch(wiring.strictFields, fields);
}

function describeDrift(entry: OurEntry | undefined, hook: WantedHook): string | undefined {
  if (!entry) return `the ${hook.event} hook is missing`;
  if (isExactly(entry, hook)) return undefined;
  if (!isThisBinary(entry.binary)) return `hooks call ${describeOtherBinary(entry.binary)}`;
  return `the ${hook.event} hook's ${entry.matcher === hook.matcher ? "entry" : "matcher"} was changed`;
}

// Compares one settings file with what installing would put there.

import type { Project } from "../config/project";
import { type OurEntry, ourEntries } from "./entries";
import { newInstallRecord, readInstallRecord } from "./install-record";
import { describeOtherBinary, isThisBinary, peekSettings } from "./installed";
import { entryFor, isExactly, isListed, staleListings, surplusEntries } from "./reconcile";
import { checkShape, readSettings } from "./settings-file";
import { type Listing, type Target, targetsOf, type WantedHook, wantedIn } from "./targets";
import type { Adapter, Verdict } from "./types";

export interface WiringStatus {
  target: Target;
  verdict: Verdict;
  strict: boolean;
  entries: OurEntry[];
  /** Each way in which the file differs from a fresh install. */
  drift: string[];
  denyRules: { wanted: string[]; onDisk: string[] };
}

/** The scopes at which an agent's settings hold a hook of ours. */
export function wiredTargets(agent: Adapter, project: Project | undefined): Target[] {
  return targetsOf(agent, project).filter(holdsOurHooks);
}

/** Those, and the scopes that were installed and have since lost every hook or become unreadable. */
export function knownTargets(agent: Adapter, project: Project | undefined): Target[] {
  return targetsOf(agent, project).filter((target) => holdsOurHooks(target) || readInstallRecord(target));
}

export function statusOf(target: Target): WiringStatus {
  const { wiring } = target.agent;
  const file = readSettings(target.file, wiring);
  checkShape(file, wiring);
  const { settings } = file;
  const entries = ourEntries(settings);
  const strict = entries.some((entry) => isStrict(target.agent, entry));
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
    target,
    verdict: isAbsent ? "absent" : drift.length > 0 ? "drifted" : "in sync",
    strict,
    entries,
    drift: isAbsent ? [] : drift,
    denyRules: { wanted: rulesAmong(wanted.listings), onDisk: rulesAmong([...present, ...stale]) },
  };
}

function isStrict({ wiring }: Adapter, { fields }: OurEntry): boolean {
  return wiring.strictFields !== undefined && Bun.deepMatch(wiring.strictFields, fields);
}

function holdsOurHooks({ file }: Target): boolean {
  return ourEntries(peekSettings(file)).length > 0;
}

function describeDrift(entry: OurEntry | undefined, hook: WantedHook): string | undefined {
  if (!entry) return `the ${hook.event} hook is missing`;
  if (isExactly(entry, hook)) return undefined;
  if (!isThisBinary(entry.binary)) return `hooks call ${describeOtherBinary(entry.binary)}`;
  return `the ${hook.event} hook's ${entry.matcher === hook.matcher ? "entry" : "matcher"} was changed`;
}

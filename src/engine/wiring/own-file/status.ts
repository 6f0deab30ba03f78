// Compares our file with what installing would write, and finds what would keep the client from obeying it.

import { existsSync } from "node:fs";
import type { Project } from "../../config/project";
import { explain } from "../../platform/errors";
import { withForwardSlashes } from "../../platform/paths";
import type { FileEdit } from "../../sessions/agent";
import type { Check } from "../check";
import { describeOtherBinary, isThisBinary } from "../command-line";
import { proveGate } from "../gate-proof";
import { type InstallStatus, installCommand, type ScopeStatus } from "../installer";
import type { OwnFileClient, OwnFileSettings } from "./client";
import { leadsToOwnFile, ownFileOf, userFolderOf } from "./client";
import { type Found, findOwnFile } from "./found";

export async function status(agent: OwnFileClient, project: Project | undefined): Promise<InstallStatus> {
  const { wiring, format } = agent;
  const own = statusOf(agent);
  return {
    isOnThisMachine: Bun.which(wiring.program) !== null || existsSync(userFolderOf(wiring)),
    hasCreateHook: false,
    defaultScope: "user",
    scopes: [own],
    obstacles: own.hooks.length > 0 ? await format.obstacles(project, userFolderOf(wiring)) : [],
  };
}

export async function probe(agent: OwnFileClient, project: Project): Promise<Check[]> {
  const { format } = agent;
  const found = findOwnFile(agent);
  // Only a file that is wholly of our writing, and calls this very binary, is run. Any other is reported as drift.
  if (!found.install || driftIn(agent, found).length > 0) return [];
  const fix = installCommand({ flags: flagsOf(agent), strict: found.install.strict });
  return [await proveGate(agent, project, { ...format.gate(found.install), sampleCall: format.sampleCall, fix })];
}

export async function fileUnhookedBy({ wiring, format }: OwnFileClient, edit: FileEdit): Promise<string | undefined> {
  const file = ownFileOf(wiring);
  if (!existsSync(file)) return undefined;
  if (leadsToOwnFile(wiring, edit.path)) return file;
  return (await format.switchesOff?.(edit)) ? edit.path : undefined;
}

export function projectHooks(wiring: OwnFileSettings, checkout: string): string[] {
  const files = new Bun.Glob(wiring.projectHooks).scanSync({ cwd: checkout, dot: true });
  return [...files].map((file) => withForwardSlashes(file)).sort();
}

function statusOf(agent: OwnFileClient): ScopeStatus {
  const absent: ScopeStatus = {
    scope: "user",
    file: ownFileOf(agent.wiring),
    flags: flagsOf(agent),
    wasInstalled: false,
    needsRoot: true,
    verdict: "absent",
    strict: false,
    hooks: [],
    drift: [],
    denyRules: { wanted: [], onDisk: [] },
  };
  try {
    const found = findOwnFile(agent);
    const { content, install, record } = found;
    if (!install && !record) return absent;
    const installed = { ...absent, wasInstalled: true, strict: Boolean((install ?? record)?.strict) };
    if (content === undefined) return installed;
    const drift = driftIn(agent, found);
    const hooks = install ? agent.format.hooks(install).filter(({ event }) => mentions(content, event)) : [];
    return { ...installed, hooks, drift, verdict: drift.length > 0 ? "drifted" : "in sync" };
  } catch (error) {
    return { ...absent, wasInstalled: true, verdict: "drifted", error: explain(error) };
  }
}

function driftIn({ format }: OwnFileClient, { content = "", install }: Found): string[] {
  if (install && !isThisBinary(install.binary)) return [`hooks call ${describeOtherBinary(install.binary)}`];
  const isAsWritten = install && Bun.deepEquals(format.essence(content), format.essence(format.write(install)));
  if (isAsWritten) return [];
  if (content.startsWith("\ufeff")) return ["it starts with a byte order mark"];
  const missing = install ? format.hooks(install).filter(({ event }) => !mentions(content, event)) : [];
  return [
    "it was edited, or written by another release",
    ...missing.map(({ event }) => `the ${event} hook is missing`),
  ];
}

function mentions(content: string, event: string): boolean {
  return content.split(/[^\w.]+/).includes(event);
}

function flagsOf({ id }: OwnFileClient): string[] {
  return ["--agent", id];
}

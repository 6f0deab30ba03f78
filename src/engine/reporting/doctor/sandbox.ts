// What a client's sandbox does to leases: as its settings tell, and as doctor finds when it runs inside one.

import type { Project } from "../../config/project";
import { allowedClientRoot, foldersOf, requireRoomForTree } from "../../config/root";
import type { Agent } from "../../sessions/agent";
import { type Check, fail, ok, problemIn, warn } from "../../wiring/check";

export async function checkSandbox({ sandbox }: Agent, project: Project): Promise<Check[]> {
  const mayUse = (folder: string) => allowedClientRoot(project, folder) !== undefined;
  const findings = (await (await sandbox?.())?.findings(foldersOf(project), mayUse)) ?? [];
  return findings.map(({ detail, fix }) => (fix ? warn("sandbox", detail, fix) : ok("sandbox", detail)));
}

/** Undefined unless the sandbox of the client that runs us keeps trees from being made. */
export async function checkAccess(project: Project, caller: Agent | undefined): Promise<Check | undefined> {
  const advice = (await caller?.sandbox?.())?.advice(process.env, foldersOf(project));
  if (!advice) return undefined;
  try {
    requireRoomForTree(project);
    return undefined;
  } catch (error) {
    return fail("root", problemIn(error), advice);
  }
}

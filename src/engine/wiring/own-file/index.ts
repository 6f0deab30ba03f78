// The installer for clients that load every file in one of the user's folders, as hooks or as a plugin. treeward has a
// whole file there to itself. The gate loads this module with every adapter, so it loads the rest only when asked.

import type { Adapter, Installer } from "../installer";
import type { OwnFileSettings } from "./client";
import { leadsToOwnFile } from "./client";

export function withOwnFile(wiring: OwnFileSettings, agent: Omit<Adapter, "installer">): Adapter {
  const client = async () => ({ ...agent, wiring, format: await wiring.format() });
  const installer: Installer = {
    scopes: ["user"],
    plan: async (request) => (await import("./install")).plan(await client(), request),
    status: async (project) => (await import("./status")).status(await client(), project),
    protects: {
      path: (path) => leadsToOwnFile(wiring, path) || Boolean(wiring.isSettingsFile?.(path)),
      against: async (edit) => (await import("./status")).fileUnhookedBy(await client(), edit),
    },
    projectHooks: async (checkout) => (await import("./status")).projectHooks(wiring, checkout),
    probe: async (project) => (await import("./status")).probe(await client(), project),
  };
  return Object.assign(agent, { installer });
}

// The installer for clients that take their hooks from JSON settings, nested as `hooks.<event>[].hooks[]`. The gate
// loads this file with every adapter, so it loads the rest only when asked.

import { basename } from "node:path";
import type { Adapter, Installer } from "../installer";
import type { JsonHookSettings } from "./client";

export function withJsonHooks(wiring: JsonHookSettings, agent: Omit<Adapter, "installer">): Adapter {
  const client = () => ({ ...agent, wiring });
  const installer: Installer = {
    scopes: ["local", "user"],
    plan: async (request) => (await import("./install")).plan(client(), request),
    status: async (project) => (await import("./status")).status(client(), project),
    protects: {
      path: (path) => (path.endsWith(".json") && wiring.isSettingsFile(path)) || basename(path) === wiring.folder,
      against: async (edit) => (await import("./entries")).fileUnhookedBy(wiring, edit),
    },
    projectHooks: async (checkout) => (await import("./entries")).projectHooks(wiring, checkout),
    probe: async (project) => (await import("./probe")).probe(client(), project),
  };
  return Object.assign(agent, { installer });
}

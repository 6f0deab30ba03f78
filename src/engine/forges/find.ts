// Chooses the tool for a remote. A tool is only ever pointed at a host that it is meant for, whatever the host is
// called.

import type { Project } from "../config/project";
import { type Address, addressesOf } from "./address";
import type { Forge } from "./forge";
import { gitea } from "./gitea";
import { github } from "./github";
import { gitlab } from "./gitlab";
import { loggedOut, type Tool } from "./tool";

const TOOLS = [github, gitlab, gitea];
/** For reading the tools' own settings, which takes no network but may wait for a keyring. */
const SETTINGS_MS = 15_000;

/** The forge of the remote `base`, for branches that were pushed to `head`, which differs in a fork. */
export async function forgeOf(project: Project, remotes: { base: string; head: string }): Promise<Forge | undefined> {
  const { forge: chosen, fetchTimeoutMs } = project.config;
  const tools = TOOLS.filter(({ name }) => (chosen ?? name) === name && Bun.which(name));
  if (tools.length === 0) return undefined;
  const deadline = Date.now() + SETTINGS_MS;
  const [bases, heads] = await Promise.all([
    addressesOf(project.mainDir, remotes.base, "fetch", deadline),
    addressesOf(project.mainDir, remotes.head, "push", deadline),
  ]);
  const namesake = tools.find((tool) => bases.some(({ host }) => tool.hostNames.test(host)));
  for (const tool of new Set(namesake ? [namesake, ...tools] : tools)) {
    const base = await firstPlace(tool, bases, deadline);
    if (!base) continue;
    const head = Bun.deepEquals(heads, bases) ? base : await firstPlace(tool, heads, deadline);
    return head?.login === base.login ? tool.connect(base, head.path, fetchTimeoutMs) : undefined;
  }
  const tool = chosen ? tools[0] : namesake;
  const address = bases.findLast(({ host }) => tool?.hostNames.test(host)) ?? bases.at(-1);
  return tool && address && withoutLogin(tool, address);
}

async function firstPlace(tool: Tool, addresses: Address[], deadline: number) {
  for (const address of addresses) {
    const place = await tool.locate(address, deadline);
    if (place) return place;
  }
  return undefined;
}

/** A forge whose every call fails with the command that logs in. */
function withoutLogin(tool: Tool, { host, path }: Address): Forge {
  const refuse = () => Promise.reject(loggedOut(tool, host));
  const { headRef } = tool.connect({ host, path, login: host }, path, 0);
  return { look: refuse, open: refuse, changeBase: refuse, headRef, showChecks: () => tool.logIn(host) };
}

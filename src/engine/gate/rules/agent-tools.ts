// An agent's own ways to a worktree: its client's feature, and skills that teach raw git.

import { readGateRules } from "../../config/files";
import type { Decision } from "../../grants/decision";
import { NATIVE_DEMAND, SPAWN_COMMAND } from "../../grants/demand";
import { bestEffort } from "../../platform/failures";
import { listFolder } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { repositoryAt } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { RUNS_STRANGERS_CODE } from "../conduct";
import { askThePerson, type GateContext } from "../request";
import { requireGrants } from "./permission";

/** An agent's own worktree feature. It reaches the create hook next, so it is free unless the config says otherwise. */
export async function judgeIsolation(
  context: GateContext,
  location: Location,
  name?: string,
): Promise<Decision | undefined> {
  const { native } = await readGateRules(await repositoryAt(location));
  const decision = native === "grant" ? await requireGrants(context, location, [NATIVE_DEMAND]) : undefined;
  if (decision) return decision;
  await noteLaunchOfDispatch(context, location);
  const { isolatesStranger } = await import("./strangers-code");
  return (await isolatesStranger(context, location, name))
    ? askThePerson(context, "a new worktree", RUNS_STRANGERS_CODE)
    : undefined;
}

async function noteLaunchOfDispatch(context: GateContext, location: Location): Promise<void> {
  if (listFolder(statePath(location, "dispatches")).length === 0) return;
  const { noteLaunch } = await import("../../sessions/dispatch/binding");
  const prompt = await context.agent.nativeWorktrees?.launchText(context.payload);
  await bestEffort(location, "noting a launch", () => noteLaunch(location, context.call.sessionId, prompt ?? ""));
}

/** A model may call a skill by its bare name, or with a leading slash. */
export async function judgeSkill(location: Location, called: string): Promise<Decision | undefined> {
  const { deniedSkills } = await readGateRules(await repositoryAt(location));
  const name = called.trim().replace(/^\//, "");
  const bare = (id: string) => id.slice(id.indexOf(":") + 1);
  const isMeant = (id: string) =>
    id === name || id === bare(name) || bare(id) === name || (id.endsWith(":*") && name.startsWith(id.slice(0, -1)));
  const skill = deniedSkills.find(isMeant);
  if (!skill) return undefined;
  const why = `The skill ${skill} is denied here, because worktrees are leased through treeward. Run: ${SPAWN_COMMAND}`;
  return { kind: "deny", code: "SKILL_DENIED", subject: skill, why };
}

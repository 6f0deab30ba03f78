// An agent's own worktree feature. It reaches the create hook next, so it is free unless the config says otherwise.

import { readGateRules } from "../../config/gate-rules";
import type { Decision } from "../../grants/decision";
import { NATIVE_DEMAND } from "../../grants/demand";
import { bestEffort } from "../../platform/failures";
import { listFolder } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { repositoryAt } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import type { GateContext } from "../request";
import { requireGrants } from "./permission";

export async function judgeIsolation(context: GateContext, location: Location): Promise<Decision | undefined> {
  const { native } = await readGateRules((await repositoryAt(location)).home);
  const decision = native === "grant" ? await requireGrants(context, location, [NATIVE_DEMAND]) : undefined;
  if (decision || listFolder(statePath(location, "dispatches")).length === 0) return decision;

  const { noteLaunch } = await import("../../sessions/dispatch/binding");
  const prompt = await context.agent.nativeWorktrees?.launchText(context.payload);
  await bestEffort(location, "noting a launch", () => noteLaunch(location, context.call.sessionId, prompt ?? ""));
  return undefined;
}

// An agent's own worktree feature. It reaches the create hook next, so it is free unless the config says otherwise.

import { readGateRules } from "../../config/gate-rules";
import type { Ruling } from "../../grants/decision";
import { NATIVE_DEMAND } from "../../grants/demand";
import { listFolder } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { repositoryAt } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import type { Hearing } from "../hearing";
import { requireGrants } from "./permission";

export async function judgeIsolation(hearing: Hearing, location: Location): Promise<Ruling | undefined> {
  const { native } = await readGateRules((await repositoryAt(location)).home);
  const ruling = native === "grant" ? await requireGrants(hearing, location, [NATIVE_DEMAND]) : undefined;
  if (ruling || listFolder(statePath(location, "dispatches")).length === 0) return ruling;

  const { noteLaunch } = await import("../../sessions/dispatch/binding");
  const prompt = await hearing.agent.nativeWorktrees?.launchText(hearing.payload);
  await noteLaunch(location, hearing.call.sessionId, prompt ?? "").catch(() => {});
  return undefined;
}

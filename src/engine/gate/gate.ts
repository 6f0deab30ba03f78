// The gate's first steps, which every tool call takes. They use neither node:fs nor zod, and start no process:
// whatever costs more is imported only by the call that needs it.

import type { Ruling } from "../grants/decision";
import { locateOutermost } from "../platform/git/locate";
import { statePath } from "../platform/layout";
import { isWithin } from "../platform/paths";
import { hasContent } from "../platform/peek";
import type { FileEdit } from "../sessions/agent";
import { mayMatter } from "../shell/prefilter";
import { isRunningLow } from "../state/holders";
import type { Hearing, Summons } from "./hearing";
import { mayBeProtected } from "./hearing";
import { heldLeases, keysOf, visitedLeases } from "./held";

export async function openHearing(summons: Summons): Promise<Hearing> {
  const location = await locateOutermost(summons.call.cwd);
  const held = location ? await heldLeases(location, keysOf(summons.call, summons.env)) : [];
  return { ...summons, location, held, tokens: [] };
}

/** No ruling means no objection. */
export async function enforce(summons: Summons): Promise<Ruling | undefined> {
  const hearing = await openHearing(summons);
  if (hearing.mode === "enforce") await attendTo(hearing);
  const ruling = await rule(hearing);
  if (ruling && hearing.mode === "enforce") (await import("./record")).recordRuling(hearing, ruling);
  return ruling;
}

export async function rule(hearing: Hearing): Promise<Ruling | undefined> {
  const { call, location, held } = hearing;
  const { action } = call;
  switch (action.kind) {
    case "shell": {
      const mayCrossFence = held.length > 0 && action.command.includes("git");
      if (!mayCrossFence && !mayMatter(action.command) && !mayBeProtected(hearing, call.cwd)) return undefined;
      return (await import("./shell")).judgeShell(hearing, action);
    }
    case "edit": {
      const edits = action.edits.filter((edit) => needsALook(hearing, edit));
      return edits.length > 0 ? judgeEdits(hearing, edits) : undefined;
    }
    case "skill":
      return location && (await import("./rules/skills")).judgeSkill(location, action.skill);
    case "isolate":
      return location && (await import("./rules/native")).judgeIsolation(hearing, location);
    case "message":
      return location && (await import("./rules/resume")).prepareResume(hearing, action.agentId);
    case "other":
      return undefined;
  }
}

async function judgeEdits(hearing: Hearing, edits: FileEdit[]): Promise<Ruling | undefined> {
  const fenced = await (await import("./rules/fence")).judgeFence(hearing, edits);
  return fenced ?? (await import("./rules/protected-files")).judgeProtected(hearing, edits);
}

function needsALook(hearing: Hearing, { path }: FileEdit): boolean {
  const { held } = hearing;
  return mayBeProtected(hearing, path) || (held.length > 0 && !held.some((lease) => isWithin(lease.path, path)));
}

/** A tool call is also a sign of life, and a moment to catch up. None of that may hold the call up. */
async function attendTo(hearing: Hearing): Promise<void> {
  const { location, held, call } = hearing;
  if (!location) return;
  try {
    const low = [...held, ...(await visitedLeases(location, call))].filter(isRunningLow);
    const hasTickets = hasContent(statePath(location, "tickets"));
    if (low.length === 0 && !hasTickets && !held.some(({ awaitsDispatch }) => awaitsDispatch)) return;
    await (await import("./upkeep")).keepUp(hearing, location, { low, hasTickets });
  } catch {
    // `doctor` reports state that cannot be written.
  }
}

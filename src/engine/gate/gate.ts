// The gate's first steps, which every tool call takes. They use neither node:fs nor zod, and start no process:
// whatever costs more is imported only by the call that needs it.

import { type Decision, reasonOf } from "../grants/decision";
import { type Location, locateOutermost } from "../platform/git/locate";
import { statePath } from "../platform/layout";
import { isWithin } from "../platform/paths";
import { hasContent, peekRecord } from "../platform/peek";
import { trace } from "../platform/trace";
import type { FileEdit, ToolCall } from "../sessions/agent";
import { effectOfLine } from "../shell/glance";
import { mayMatter, mayOverwrite } from "../shell/prefilter";
import type { Risk } from "../shell/risks";
import { holderKey, isRunningLow, turnFile } from "../state/holders";
import {
  awaitsTask,
  type CallerLease,
  hasTargetMoved,
  keysOf,
  leasesOfCaller,
  noticeKeysOf,
  visitedLeases,
} from "./caller-leases";
import { goneTreesOf, locateFromGone, peekNotices } from "./gone-trees";
import type { ShellAction } from "./request";
import { type GateContext, type GateRequest, mayBeProtected, mayBeSharedByGit } from "./request";

export async function contextOf(request: GateRequest): Promise<GateContext> {
  const location = await locateOutermost(request.call.cwd);
  const leases = location ? await leasesOfCaller(location, keysOf(request.call, request.env)) : [];
  const notices = location ? await peekNotices(request, location) : [];
  return { ...request, location, leases, notices, tokens: [] };
}

interface Answer {
  /** Absent if the gate has no objection. */
  decision: Decision | undefined;
  /** What the agent must hear although its call passes. */
  news: string[];
}

export async function enforce(request: GateRequest): Promise<Answer> {
  const context = await contextOf(request);
  const { call, mode } = context;
  const decision = (mode === "enforce" ? await catchUp(context) : undefined) ?? (await decide(context));
  const { location } = context;
  trace?.(`gate: ${call.action.kind} call in ${call.cwd}: ${decision ? reasonOf(decision) : "no objection"}`);
  if (decision && location && mode === "enforce") {
    (await import("../state/events")).recordDecision(location, decision, { ...call, rid: context.leases[0]?.rid });
  }
  const hears = !decision && call.hearsNews !== false && mode === "enforce";
  return { decision, news: hears && location ? await takeNews(context, location) : [] };
}

async function takeNews({ call, env, notices }: GateContext, location: Location): Promise<string[]> {
  const to = call.agentId && holderKey(call);
  if (!notices.some((notice) => notice.text && notice.to === to)) return [];
  const { takeTexts } = await import("../state/notices");
  const news: string[] = [];
  for (const key of noticeKeysOf(call, env)) news.push(...(await takeTexts(location, key, { to })));
  return news;
}

export async function decide(context: GateContext): Promise<Decision | undefined> {
  const { call, location, leases } = context;
  const { action } = call;
  switch (action.kind) {
    case "shell": {
      const mayCrossFence = leases.length > 0 && action.command.includes("git");
      const save = (risks?: Risk[]) => saveBeforeLine(context, action, risks);
      if (!mayCrossFence && !mayMatter(action.command) && !mayBeProtected(context, call.cwd)) return save();
      return (await import("./shell")).judgeShell(context, action, save);
    }
    case "edit": {
      const edits = action.edits.filter((edit) => needsALook(context, edit));
      const decision = edits.length > 0 ? await judgeEdits(context, edits) : undefined;
      if (context.mode === "enforce" && decision?.kind !== "deny")
        await (await import("./rules/save-edits")).saveBeforeEdit(context, action.edits);
      return decision;
    }
    case "skill":
      return location && (await import("./rules/agent-tools")).judgeSkill(location, action.skill);
    case "isolate":
      return location && (await import("./rules/agent-tools")).judgeIsolation(context, location, action.name);
    case "message":
      return location && (await import("./rules/resume")).prepareResume(context, action.agentId);
    case "other":
      return undefined;
  }
}

/** Without `risks`, the line has not been read yet. */
async function saveBeforeLine(
  context: GateContext,
  action: ShellAction,
  risks?: Risk[],
): Promise<Decision | undefined> {
  const effect = context.mode === "enforce" ? effectOfLine(action.command, action.dialect) : "reads";
  if (effect === "reads") return undefined;
  const look = context.location && (await (await import("./first-look")).beginLook(context.location));
  risks ??= mayOverwrite(action.command) ? (await import("./shell")).risksIn(context, action) : [];
  return (await import("./rules/save")).saveBeforeLine(context, action, effect, risks, look);
}

async function judgeEdits(context: GateContext, edits: FileEdit[]): Promise<Decision | undefined> {
  const fenced = await (await import("./rules/fence")).judgeFence(context, edits);
  const written = edits
    .map(({ path }) => path)
    .filter((path) => context.leases.length > 0 && mayBeSharedByGit(context, path));
  const shared =
    written.length > 0 ? await (await import("./rules/shared-git")).judgeSharedGit(context, [], written) : undefined;
  return fenced ?? shared ?? (await import("./rules/protected-files")).judgeProtected(context, edits);
}

function needsALook(context: GateContext, { path }: FileEdit): boolean {
  const { leases } = context;
  return mayBeProtected(context, path) || (leases.length > 0 && !leases.some((lease) => isWithin(lease.path, path)));
}

/** Renews the caller's leases, and restores a collected tree that the call goes to. A failure blocks nothing. */
async function catchUp(context: GateContext): Promise<Decision | undefined> {
  const location = context.location ?? (await locateFromGone(context));
  if (!location) return undefined;
  try {
    const visited = context.location ? await visitedLeases(location, context.call) : [];
    if (context.location) await noteActivity(context, location, visited);
    else context.notices = await peekNotices(context, location);

    const gone = await goneTreesOf(context, location, visited);
    if (gone.length === 0) return undefined;
    const decision = await (await import("./rules/return")).judgeReturn(context, location, gone);
    // The caller may have a lease again, and its folder a repository.
    Object.assign(context, await contextOf(context), decision && { location });
    return decision;
  } catch (error) {
    (await import("../platform/failures")).logFailure(location, `keeping up with a tool call: ${error}`);
    return undefined;
  }
}

function onlyReads({ action }: ToolCall): boolean {
  return action.kind === "shell" ? effectOfLine(action.command, action.dialect) === "reads" : action.kind !== "edit";
}

async function noteActivity(context: GateContext, location: Location, visited: CallerLease[]): Promise<void> {
  const { leases, call } = context;
  const written = visited.length > 0 && !call.agentId && !onlyReads(call) ? visited.map(({ leaseId }) => leaseId) : [];
  const turn = await peekRecord(turnFile(location, holderKey(call)));
  const isKnown = (leaseId: string) => Array.isArray(turn?.visited) && turn.visited.includes(leaseId);
  if (turn && (turn.status !== "running" || !written.every(isKnown)))
    await (await import("./upkeep")).noteInTurn(context, location, written);
  const unseen = [...leases, ...visited].filter((lease) => hasTargetMoved(location, lease));
  if (unseen.length > 0 && !onlyReads(call)) {
    await (await import("./upkeep")).lookAtTargets(location, unseen);
    context.notices = await peekNotices(context, location);
  }

  const low = [...leases, ...visited].filter(isRunningLow);
  const hasApprovals = hasContent(statePath(location, "approvals"));
  if (
    low.length === 0 &&
    !hasApprovals &&
    !leases.some((lease) => lease.awaitsDispatch || awaitsTask(lease, context.call))
  )
    return;
  await (await import("./upkeep")).keepUp(context, location, low, hasApprovals);
}

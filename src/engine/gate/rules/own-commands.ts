// treeward's own commands pass, except in the circumstances that their table puts to the person.

import { resolve } from "node:path";
import type { Decision } from "../../grants/decision";
import { bestEffort } from "../../platform/failures";
import { canonical } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { program, spell, treeward, unquoted } from "../../platform/next-action";
import { fromGitBash } from "../../platform/paths";
import type { TreewardCall } from "../../shell/operations";
import { questionsOf } from "../conduct";
import type { GateContext, Invocation, OwnCommand } from "../request";
import { askThePerson } from "../request";
import type { RuleResult } from "./result";

interface Noted {
  dir: string | undefined;
  /** Its place among the line's treeward commands. */
  index: number;
  rid?: string;
  releases?: string;
  repeats: boolean;
}

export async function judgeOwnCommands(context: GateContext, calls: TreewardCall[]): Promise<RuleResult> {
  let decision: Decision | undefined;
  const noted: Noted[] = [];
  for (const [index, call] of calls.entries()) {
    for (const command of await context.readOwnCommands(call.args)) {
      const invocation = invocationOf(command, call);
      const { args, dir } = invocation;
      if (args.has("dry-run")) continue;
      decision ??= await questionAbout(context, invocation, call);

      if (command.conduct.lease === "makes") {
        noted.push({ dir, index, rid: args.get("rid") ?? args.get("name"), repeats: call.repeats });
      } else if (command.conduct.lease && command.conduct.lease !== "restores" && !args.has("force")) {
        const released = await (await import("./aimed-leases")).idsOrNames(context, invocation);
        noted.push(...released.map((releases) => ({ dir, index, releases, repeats: false })));
      }
    }
  }
  const commit = async (asks: boolean) => {
    for (const command of noted) await noteCaller(context, command, asks);
    return undefined;
  };
  return { decision, commit };
}

function invocationOf({ name, conduct, given }: OwnCommand, call: TreewardCall): Invocation {
  const args = new Map([...given].map(([flag, [value]]) => [flag, value]));
  const project = args.has("project") ? args.get("project") : ".";
  const dir = call.dir === undefined || project === undefined ? undefined : resolve(call.dir, fromGitBash(project));
  const leaseNames = [...(given.get("lease-id") ?? []), ...(given.get("lease") ?? [])];
  return { name, conduct, args, dir, leaseNames, after: call.after ?? [] };
}

async function questionAbout(context: GateContext, invocation: Invocation, call: TreewardCall) {
  for (const { when, flag, unless = [], harm } of questionsOf(invocation.conduct)) {
    if ((flag && !invocation.args.has(flag)) || unless.some((other) => invocation.args.has(other))) continue;
    if (when === "with-command") {
      const decision = await (await import("./given-command")).askAboutCommand(context, invocation, call, harm);
      if (decision) return decision;
      continue;
    }
    if (when !== "always" && !(await (await import("./circumstances")).meets(when, context, invocation))) continue;
    const subject = spell(treeward(invocation.name, ...(flag ? [`--${flag}`] : [])));
    const line = spell(program("treeward", ...call.args.map((word) => word ?? unquoted("…"))));
    return askThePerson(context, subject, harm, line);
  }
  return undefined;
}

/** The command itself cannot tell which sub-agent runs it, or in a sandbox even which client. */
async function noteCaller(
  { call, agent, env, mode }: GateContext,
  { dir, index, ...command }: Noted,
  asked: boolean,
): Promise<void> {
  const location = mode === "enforce" && (await locate(canonical(dir ?? call.cwd)));
  if (!location) return;
  const note = {
    ...command,
    asked,
    id: call.callId && [call.callId, index, command.releases].filter((part) => part !== undefined).join("/"),
    sessionId: call.sessionId,
    agentId: call.agentId,
  };
  const { leaveCallerNote } = await import("../../sessions/caller-notes");
  // Without the note, the lease is made all the same, with what the environment tells.
  await bestEffort(location, "noting who calls", () => leaveCallerNote(location, note, agent.clientPid(env)));
}

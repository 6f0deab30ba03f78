// treeward's own commands pass, except those by which an agent would widen its own rights.

import type { Decision } from "../../grants/decision";
import { findRepository } from "../../platform/git/repository";
import { quote } from "../../platform/text";
import type { TreewardCall } from "../../shell/operations";
import { spawnerKey } from "../../state/holders";
import { keysOf } from "../caller-leases";
import type { GateContext } from "../request";
import { askThePerson } from "../request";
import { type OwnCommand, readOwnCommand } from "./own-command-line";

const PERSONS_DECISIONS = {
  "worktree auth grant": "lets raw worktree commands through",
  trust: "lets the repository's own commands run",
  "worktree adopt": "puts a worktree under treeward, which may then remove it",
  "hooks uninstall": "switches treeward off",
  "worktree hook remove": "removes a worktree with its uncommitted work",
};

export async function judgeOwnCommands(context: GateContext, calls: TreewardCall[]): Promise<Decision | undefined> {
  let decision: Decision | undefined;
  for (const [index, call] of calls.entries()) {
    const command = readOwnCommand(call);
    if (command.has("--help") || command.has("-h") || command.has("--dry-run")) continue;
    const ask = (name: string, effect: string) => {
      const line = ["treeward", ...call.args.map((word) => (word === undefined ? "…" : quote(word)))].join(" ");
      return askThePerson(context, `treeward ${name}`, effect, line);
    };
    const reserved = Object.entries(PERSONS_DECISIONS).find(([name]) => command.is(name));
    if (reserved) decision ??= ask(...reserved);
    else if (command.is("worktree release") && command.isForced && !(await isOwnLease(context, command))) {
      decision ??= ask("worktree release --force", "removes another's worktree with its uncommitted work");
    } else if (command.is("worktree spawn") || command.is("sub-agent dispatch"))
      await noteSpawner(context, command, index);
  }
  return decision;
}

async function isOwnLease({ call, env }: GateContext, { dir, lease: name }: OwnCommand): Promise<boolean> {
  if (dir === undefined || name === null) return false;
  try {
    const [repository, { matchLive }] = await Promise.all([findRepository(dir), import("../../state/lookup")]);
    const lease = repository && matchLive(repository, { name, dir });
    const keys = [...keysOf(call, env), ...(call.agentId ? [] : [spawnerKey(call.sessionId)])];
    return !lease || lease.holders.some((key) => keys.includes(key));
  } catch {
    return false;
  }
}

/** The command itself cannot tell which sub-agent runs it, or in a sandbox even which client. */
async function noteSpawner({ call, agent, env, mode }: GateContext, command: OwnCommand, index: number): Promise<void> {
  if (mode !== "enforce") return;
  try {
    const [repository, { leaveSpawnNote }] = await Promise.all([
      findRepository(command.dir ?? call.cwd),
      import("../../sessions/spawn-notes"),
    ]);
    const id = call.callId && `${call.callId}/${index}`;
    const note = { id, rid: command.rid, sessionId: call.sessionId, agentId: call.agentId, repeats: command.repeats };
    if (repository) await leaveSpawnNote(repository, note, agent.clientPid(env));
  } catch {
    // The lease is made all the same, with what the environment tells.
  }
}

// treeward's own commands pass, except those by which an agent would widen its own rights.

import { resolve } from "node:path";
import type { Decision } from "../../grants/decision";
import { bestEffort } from "../../platform/failures";
import { canonical } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { findRepository } from "../../platform/git/repository";
import { fromGitBash } from "../../platform/paths";
import { quote } from "../../platform/text";
import type { TreewardCall } from "../../shell/operations";
import { spawnerKey } from "../../state/holders";
import type { Lease } from "../../state/lease";
import { keysOf } from "../caller-leases";
import type { OwnCommand } from "../request";
import { askThePerson, type GateContext } from "../request";
import type { RuleResult } from "./result";

const PERSONS_DECISIONS = new Map([
  ["worktree auth grant", "lets raw worktree commands through"],
  ["trust", "lets the repository's own commands run"],
  ["worktree adopt", "puts a worktree under treeward, which may then remove it"],
  ["hooks uninstall", "switches treeward off"],
  ["uninstall", "switches treeward off"],
  ["worktree hook remove", "removes a worktree with its uncommitted work"],
]);
const MAKE_LEASES = ["worktree spawn", "sub-agent dispatch"];
const END_ATTEMPTS = ["worktree land", "worktree discard"];
const JUDGED_BY_ARGUMENTS = ["hooks install", "worktree release", "worktree rewind", ...MAKE_LEASES, ...END_ATTEMPTS];

interface Noted {
  dir: string | undefined;
  /** Its place among the line's treeward commands. */
  index: number;
  rid?: string;
  releases?: string;
  repeats: boolean;
}

interface Named {
  isOwn: boolean;
  leaseId?: string;
  word?: string;
}

export async function judgeOwnCommands(context: GateContext, calls: TreewardCall[]): Promise<RuleResult> {
  let decision: Decision | undefined;
  const noted: Noted[] = [];
  for (const [index, call] of calls.entries()) {
    const line = ["treeward", ...call.args.map((word) => (word === undefined ? "…" : quote(word)))].join(" ");
    for (const command of await context.readOwnCommands(call.args)) {
      const { name, readArguments } = command;
      const effect = PERSONS_DECISIONS.get(name);
      if (!effect && !JUDGED_BY_ARGUMENTS.includes(name)) continue;

      const args = await readArguments();
      const project = args.has("project") ? args.get("project") : ".";
      const dir = call.dir === undefined || project === undefined ? undefined : resolve(call.dir, fromGitBash(project));

      if (args.has("dry-run")) continue;
      if (effect) decision ??= askThePerson(context, `treeward ${name}`, effect, line);
      else if (name === "hooks install") {
        if (args.has("allow"))
          decision ??= askThePerson(context, `treeward ${name} --allow`, "lets commands run without a prompt", line);
      } else if (END_ATTEMPTS.includes(name))
        decision ??= await (await import("./landing")).judgeLanding(context, command, dir, line);
      else if (MAKE_LEASES.includes(name))
        noted.push({ dir, index, rid: args.get("rid") ?? args.get("name"), repeats: call.repeats });
      else if (name === "worktree rewind") {
        const named = await leasesNamed(context, dir, command);
        const harm = "rewinds a checkout that is not the agent's own tree";
        if (!named.every(({ isOwn, leaseId }) => isOwn && leaseId))
          decision ??= askThePerson(context, `treeward ${name}`, harm, line);
      } else {
        const named = await leasesNamed(context, dir, command);
        const harm = "removes another's worktree with its uncommitted work";
        if (args.has("force") && !named.every(({ isOwn }) => isOwn))
          decision ??= askThePerson(context, `treeward ${name} --force`, harm, line);
        for (const { leaseId, word } of args.has("force") ? [] : named) {
          // The same line may be about to spawn it, and then only its name is known.
          const releases = leaseId ?? word;
          if (releases) noted.push({ dir, index, releases, repeats: false });
        }
      }
    }
  }
  const commit = async (asks: boolean) => {
    for (const command of noted) await noteCaller(context, command, asks);
    return undefined;
  };
  return { decision, commit };
}

/** A name that fits no lease removes nothing, and counts as one's own. */
async function leasesNamed({ call, env }: GateContext, dir: string | undefined, command: OwnCommand): Promise<Named[]> {
  const words = [...(await command.readAll("lease-id")), ...(await command.readAll("lease"))];
  const unknown = words.length > 0 ? words.map((word) => ({ isOwn: false, word })) : [{ isOwn: false }];
  if (dir === undefined || words.includes(undefined)) return unknown;
  try {
    const [repository, { matchLive }, { liveLeases }] = await Promise.all([
      findRepository(dir),
      import("../../state/lookup"),
      import("../../state/store"),
    ]);
    const keys = [...keysOf(call, env), ...(call.agentId ? [] : [spawnerKey(call.sessionId)])];
    const about = (lease: Lease | undefined, word?: string) => ({
      word,
      leaseId: lease?.leaseId,
      isOwn: !lease || lease.holders.some((key) => keys.includes(key)),
    });
    if (repository && (await command.readArguments()).has("all"))
      return liveLeases(repository)
        .all()
        .map((lease) => about(lease));
    return (words.length > 0 ? words : [undefined]).map((name) =>
      about(repository && matchLive(repository, { name, dir }), name),
    );
  } catch {
    return unknown;
  }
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

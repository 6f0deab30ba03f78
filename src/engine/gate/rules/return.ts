// A call that goes to a tree that has ended. Whoever lost it to a clean-up gets it back. Otherwise a write is denied,
// since it would make a plain folder that no git command and no rescue knows, and anything else passes.

import { basename, dirname, join } from "node:path";
import type { Decision } from "../../grants/decision";
import { explain } from "../../platform/errors";
import { logFailure } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { type Repository, repositoryAt } from "../../platform/git/repository";
import { firstFree } from "../../platform/naming";
import { type CommandLine, treeward } from "../../platform/next-action";
import { isWithin } from "../../platform/paths";
import { sameProcess } from "../../platform/process";
import { printable } from "../../platform/text";
import { clientOf, retryIfOvertaken, revive, soundLeases } from "../../sessions/revive";
import { TooComplex } from "../../shell/limits";
import { endedNamed } from "../../state/ended";
import { holdersInSession, holdersOf, spawnerKey } from "../../state/holders";
import { type Client, type EndedLease, isEnded, type Lease, label } from "../../state/lease";
import { spellIn } from "../../state/names";
import { takeNotices } from "../../state/notices";
import { liveLeases, wasOvertaken } from "../../state/store";
import { keysOf, noticeKeysOf } from "../caller-leases";
import { reachesInto } from "../gone-trees";
import type { GateContext } from "../request";

export async function judgeReturn(context: GateContext, location: Location, trees: string[]) {
  const repository = await repositoryAt(location);
  for (const tree of trees) {
    const decision = await retryIfOvertaken(() => returnTo(context, repository, tree));
    if (decision) return decision;
  }
  return undefined;
}

async function returnTo(context: GateContext, repository: Repository, tree: string): Promise<Decision | undefined> {
  const { call, agent, env } = context;
  const client = clientOf(call.sessionId, agent, env);
  const [live] = await soundLeases(repository, () => liveLeases(repository).where(({ path }) => path === tree));
  const history = endedNamed(repository, tree);
  const own = history.find((lease) => isCallers(context, client, lease));
  const ended = own ?? history[0];
  const deny = (code: Decision["code"], lease: EndedLease, problem: string): Decision => {
    const why = `${problem} To go on with that work, run: ${spellIn(repository, restoreCommand(lease))}`;
    return { kind: "deny", code, subject: tree, why: printable(why) };
  };

  if (live || !ended || entryAt(join(tree, ".git"))) {
    const isAnothers = live && own && wasCollected(own) && !isCallers(context, client, live);
    if (isAnothers && !(await writesIn(context, tree))) return undefined;
    // Said once: the caller may have been sent to the new tree on purpose.
    for (const key of noticeKeysOf(call, env)) await takeNotices(repository, key, ({ gone }) => gone === tree);
    if (!isAnothers) return undefined;
    return deny("TREE_GONE", own, `Your worktree was collected, and ${tree} is now that of lease ${label(live)}.`);
  }

  if (!own || !wasCollected(own)) {
    if (!(await writesIn(context, tree))) return undefined;
    const problem = `${tree} is no longer a worktree: lease ${label(ended)} has ended (${ended.ending.reason}).`;
    return deny("TREE_GONE", ended, `${problem} A write there would land in a plain folder.`);
  }
  // Bringing a tree back runs its setup and fences its holder in, which a passing mention does not warrant.
  if (!(await worksIn(context, tree))) return undefined;
  try {
    await revive(repository, ...underCurrentSession(own, client));
    return undefined;
  } catch (error) {
    if (wasOvertaken(error)) throw error;
    const problem = `Your worktree ${tree} was collected, and could not be brought back: ${explain(error).message}`;
    logFailure(repository, problem);
    return (await writesIn(context, tree)) ? deny("RESTORE_FAILED", own, problem) : undefined;
  }
}

/** Whether a clean-up ended it, as opposed to a `release` or a finalized dispatch. */
function wasCollected({ ending, dispatchId, due }: EndedLease): boolean {
  return ending.kind !== "release" && !(dispatchId && due);
}

function isCallers({ call, env, notices }: GateContext, { sessionId, owner }: Client, lease: Lease): boolean {
  const keys = [...keysOf(call, env), ...noticeKeysOf(call, env), spawnerKey(sessionId)];
  if (lease.holders.some((key) => keys.includes(key))) return true;
  if (lease.tenure === "agent" && lease.currentSession === sessionId) return true;
  // A session that has gone on under a new id inherits the notices of the old one.
  const wasInUse = lease.tenure === "agent" || holdersOf(lease).some(({ kind }) => kind === "session");
  return (
    wasInUse && isEnded(lease) && sameProcess(lease.owner, owner) && notices.some(({ gone }) => gone === lease.path)
  );
}

/** A dispatched client has a session of its own, and the lease stays with the one that dispatched it. */
function underCurrentSession(ended: EndedLease, client: Client): [EndedLease, Client] {
  if (sameProcess(ended.owner, client.owner)) {
    return [{ ...ended, holders: holdersInSession(ended, ended.currentSession, client.sessionId) }, client];
  }
  return [ended, ended.dispatchId ? { ...client, sessionId: ended.currentSession } : client];
}

async function worksIn(context: GateContext, tree: string): Promise<boolean> {
  const { action, cwd } = context.call;
  if (action.kind === "shell" && (isWithin(tree, cwd) || reachesInto(action.command, cwd, tree))) return true;
  return writesIn(context, tree);
}

async function writesIn(context: GateContext, tree: string): Promise<boolean> {
  const { action } = context.call;
  if (action.kind !== "shell") return true;
  const { readingOf } = await import("../shell");
  try {
    // With folders, because once one is there again, any program can fill it.
    for (const operation of readingOf(context, action, true).operations) {
      // After a restore or a spawn, the tree may be there for the rest of the line.
      const own = operation.kind === "treeward" ? await context.readOwnCommands(operation.args) : [];
      if (own.some(({ conduct }) => conduct.lease === "restores" || conduct.lease === "makes")) break;
      if (operation.kind === "git-write" && isWithin(tree, operation.dir)) return true;
      if (operation.kind === "write" && isWithin(tree, operation.path)) return true;
    }
    return false;
  } catch (error) {
    // `judgeShell` denies such a line.
    if (error instanceof TooComplex) return false;
    throw error;
  }
}

function restoreCommand(lease: EndedLease): CommandLine {
  const { path } = lease;
  if (!entryAt(path)) return treeward("restore", lease);
  const name = firstFree(`${basename(path)}-restored`, (free) => !entryAt(join(dirname(path), free)));
  return treeward("restore", lease, "--as", name);
}

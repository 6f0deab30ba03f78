// The governed way to remove, move, unlock or prune a tree. It depends on whose the tree is.

import { workersIn } from "../../lifecycle/activity";
import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import type { Location } from "../../platform/git/locate";
import { changedPaths } from "../../platform/git/status";
import { MANUAL_SESSION } from "../../platform/ids";
import { gitIn, gitInBare, mention, treeward, unquoted } from "../../platform/next-action";
import { holdersOf } from "../../state/holders";
import { type Lease, label } from "../../state/lease";
import { spareIdInLock } from "../../state/marker";
import { addresserFor } from "../../state/names";
import { liveLeases } from "../../state/store";
import { holds, ownKeysOf } from "../caller-leases";
import type { GateContext } from "../request";
import type { Advice, Attempt, KnownTree } from "./attempt";

export async function insteadOfRemoving(context: GateContext, attempt: Attempt, project?: string): Promise<Advice> {
  const { action, tree, path, location, newName } = attempt;
  const addressed = addresserFor({ ...location, projectFlag: project });
  if (action === "prune" || (tree && !tree.leaseId && !entryAt(tree.path)))
    return { notes: [], commands: [addressed(treeward("prune"))] };
  if (!tree) {
    const problem = path ? `Git has no linked worktree at ${path}.` : "The gate cannot read which tree is meant.";
    const ways = `${mention("list")} shows the trees, and a lease ends with ${mention("release", unquoted("<lease>"))}. An unmanaged tree has to be adopted first.`;
    return { notes: [problem, ways], commands: [] };
  }

  if (spareIdInLock(tree.lock)) {
    const note = `${tree.path} is a spare, which treeward keeps ready for the next spawn. It goes when worktree.spares is lowered.`;
    return { notes: [note], commands: [] };
  }

  const { leaseId } = tree;
  const { notes, commands } = leaseId ? { notes: [], commands: [] } : adoption(tree, location, project);
  const lease =
    leaseId && (await bestEffort(location, `reading lease ${leaseId}`, () => liveLeases(location).get(leaseId)));
  const { call, env } = context;
  const own = ownKeysOf(call, env);
  const isAnothers = lease && !holds(lease, call, env);
  const isBusy = lease && workersIn(location, lease).some((key) => !own.includes(key));
  const force = isBusy || action === "move" || (attempt.force && (await hasChanges(tree)));
  if (lease && (isAnothers || isBusy)) {
    const state = isBusy ? ", which is still at work there. Leave it unless it must go now" : "";
    notes.push(`Lease ${label(lease)} is held by ${holderOf(lease)}${state}.`);
    if (force && isAnothers) notes.push("Forcing its end is the person's decision.");
  }
  if (action === "unlock") notes.push("A leased tree stays locked until its lease ends.");
  const name = leaseId ? { leaseId } : tree.path;
  commands.push(treeward("release", name, ...(force ? ["--force"] : [])));
  if (action === "move") {
    notes.push(
      "A lease cannot move. It can end, and come back with its work under another name, at a path that is printed.",
    );
    commands.push(treeward("restore", name, ...(newName ? ["--as", newName] : [])));
  }
  return { notes, commands: commands.map(addressed) };
}

function adoption({ path, lock }: KnownTree, { checkout, commonDir }: Location, project?: string): Advice {
  const notes = [`${path} is unmanaged, so it must be adopted first, which is the person's decision.`];
  const commands = [treeward("adopt", path)];
  if (lock === undefined) return { notes, commands };
  const words = ["worktree", "unlock", path];
  const unlock = checkout ? gitIn(project, ...words) : gitInBare(commonDir, ...words);
  return { notes: [...notes, `Someone has locked it${lock && ` (${lock})`}.`], commands: [unlock, ...commands] };
}

function holderOf(lease: Lease): string {
  const { currentSession, role } = lease;
  const worker = holdersOf(lease).find(({ kind }) => kind === "agent" || kind === "dispatch");
  const session = currentSession === MANUAL_SESSION ? "a person" : `session ${currentSession}`;
  if (!worker) return session;
  const id = worker.key.slice(worker.kind.length + 1);
  return `${worker.kind === "agent" ? "sub-agent" : "dispatch"} ${id} (role ${role}) of ${session}`;
}

/** Forcing another's lease needs the person, so it is advised only where it makes a difference. */
async function hasChanges({ path }: KnownTree): Promise<boolean> {
  return (await changedPaths(path).catch(() => [])).length > 0;
}

// Which landings and discards are an agent's own to make. An orchestrator may land; the rest is the person's decision.

import type { Project } from "../../config/project";
import { projectDespiteErrors } from "../../config/project";
import type { Decision } from "../../grants/decision";
import { hasWorkingAgent } from "../../lifecycle/assess";
import { findLeaseOrBranch, isKeptBranch, keptBranches } from "../../lifecycle/branches";
import { checkoutsWith } from "../../lifecycle/land/target-checkout";
import { lastLanding } from "../../lifecycle/land/undo";
import { targetOf } from "../../lifecycle/target";
import { explain } from "../../platform/errors";
import { listBranches } from "../../platform/git/refs";
import { openRepository, repositoryAt } from "../../platform/git/repository";
import { endedLeases } from "../../state/ended";
import { spawnerKey } from "../../state/holders";
import { isEnded } from "../../state/lease";
import type { LeaseName } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { keysOf } from "../caller-leases";
import type { GateContext, OwnArguments, OwnCommand } from "../request";
import { askThePerson } from "../request";

/** A command of which every word that matters could be read. */
interface Reading {
  project: Project;
  args: OwnArguments;
  dir: string;
  names: LeaseName[];
}

/** `dir` is the folder in which the command looks for its repository, if that can be told. */
export async function judgeLanding(
  context: GateContext,
  command: OwnCommand,
  dir: string | undefined,
  line: string,
): Promise<Decision | undefined> {
  const [args, words] = [await command.readArguments(), await command.readAll("lease")];
  const ask = (subject: string, effect: string) => askThePerson(context, `treeward worktree ${subject}`, effect, line);
  /** What cannot be told counts against the command. */
  const isSurely = async (test: (reading: Reading) => boolean | Promise<boolean>) => {
    if (dir === undefined || words.includes(undefined) || (args.has("into") && !args.get("into"))) return false;
    try {
      const project = projectDespiteErrors(await openRepository(dir));
      return await test({ project, args, dir, names: words.map((name) => ({ name, dir })) });
    } catch {
      return false;
    }
  };

  if (command.name === "worktree discard") {
    const areOwn = await isSurely(({ project, names }) => names.every((name) => isOwn(context, project, name)));
    return areOwn ? undefined : ask("discard", "removes another's worktree and branch, with its uncommitted work");
  }
  if (args.has("no-check")) return ask("land --no-check", "lands work without its checks");
  if (context.leases.length === 0) return undefined;
  const isAllowed =
    context.location && projectDespiteErrors(await repositoryAt(context.location)).config.land.byHolder === "allow";
  if (isAllowed || (await isSurely((reading) => staysWithin(context, reading)))) return undefined;
  return ask("land", "changes a checkout other than the agent's own");
}

/** A session also answers for its sub-agents' attempts, once they have stopped. A name that fits nothing removes nothing. */
function isOwn({ call, env }: GateContext, project: Project, wanted: LeaseName): boolean {
  let leaseId: string;
  try {
    ({ leaseId } = findLeaseOrBranch(project, wanted));
  } catch (error) {
    return explain(error).code === "LEASE_NOT_FOUND";
  }
  const lease = liveLeases(project).get(leaseId) ?? endedLeases(project).get(leaseId);
  if (!lease) return false;
  const keys = [...keysOf(call, env), ...(call.agentId ? [] : [spawnerKey(call.sessionId)])];
  if (lease.holders.some((key) => keys.includes(key))) return true;
  const isOrchestrator = !call.agentId && !env.TREEWARD_DISPATCH_ID && lease.currentSession === call.sessionId;
  return isOrchestrator && lease.tenure === "agent" && !hasWorkingAgent(lease);
}

/** Whether each checkout that the landing writes in is one of the caller's own trees. */
async function staysWithin({ leases }: GateContext, { project, args, dir, names }: Reading): Promise<boolean> {
  const into = args.get("into");
  const isHeld = ({ path }: { path: string }) => leases.some((lease) => lease.path === path);
  const isOpen = (target: string | null) => target === null || checkoutsWith(project, target).every(isHeld);
  const sources = names.map((name) => findLeaseOrBranch(project, name));
  if (args.has("undo")) {
    return lastLanding(project, { leaseId: sources[0]?.leaseId, into }).every((arrival) => isOpen(arrival.into));
  }

  if (args.has("all")) sources.push(...liveLeases(project).all(), ...keptBranches(project).all());
  else if (names.length === 0) sources.push(findLeaseOrBranch(project, { name: undefined, dir }));
  if (args.has("message") && sources.some((one) => !isKeptBranch(one) && !isEnded(one) && !isHeld(one))) return false;
  const refs = await listBranches(project);
  return sources.every((one) => isOpen(into ?? targetOf(project, refs, one)));
}

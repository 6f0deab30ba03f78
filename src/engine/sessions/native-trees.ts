// Trees that a client asks for, and gives back, through its own worktree feature.

import type { Project } from "../config/project";
import { chooseClientRoot } from "../config/root";
import { NATIVE_DEMAND } from "../grants/demand";
import { judgeAddUnderWay } from "../grants/granted-trees";
import { inUseBy, whoWorksIn } from "../lifecycle/assess";
import { createLease, type LeaseRequest } from "../lifecycle/create";
import { Refusal } from "../lifecycle/refusal";
import { type Released, releaseLease } from "../lifecycle/release";
import { TreewardError } from "../platform/errors";
import { canonical } from "../platform/files";
import { checkName } from "../platform/ids";
import { occupantFinder } from "../platform/occupants";
import { printable } from "../platform/text";
import { holderKey, holdersOf, sessionKey } from "../state/holders";
import { type Client, DEFAULT_ROLE, type Lease, warningsOf } from "../state/lease";
import type { Notice } from "../state/notices";
import { addNotices } from "../state/notices";
import { noteRepository } from "../state/repositories";
import { liveLeases } from "../state/store";
import { markDue, markKept, reassign } from "../state/transitions";
import type { Agent, CreateRequest } from "./agent";
import { giveUpGuess, guessDispatch, linkGuess } from "./dispatch/binding";
import { retryIfOvertaken, soundLeases, withHolders } from "./revive";
import { leave } from "./session";
import { joinLease, otherSessionsIn } from "./sharing";
import { sweepLater } from "./sweep";

type Shape = Pick<LeaseRequest, "checkout" | "root">;

/** Where a client's own trees go, given how its sandbox is set now. Spares follow that choice. */
export async function rootFor(project: Project, { nativeWorktrees, sandbox }: Agent): Promise<string | undefined> {
  if (!nativeWorktrees) return undefined;
  return chooseClientRoot(project, await (await sandbox?.())?.neededRoot?.(project.home));
}

/** The same name gets the same tree. */
export async function provideTree(project: Project, request: CreateRequest, client: Client, how: Shape) {
  checkName("The worktree's name", request.name);
  if (request.for !== "person") await requireGrant(project, request);
  const lease = await retryIfOvertaken(() => findOrCreate(project, request, client, how));
  noteRepository(project);
  if (request.for === "sub-agent") await addNotices(project, request.sessionId, warningsOf(lease).map(forParent));
  else await leave(project, request.sessionId, lease.leaseId);
  return lease;
}

/** A client shows a hook's stderr to nobody, and only the parent can start a sub-agent differently. */
function forParent(warning: string): Notice {
  return { text: `Warning about a sub-agent's worktree: ${printable(warning)}` };
}

async function findOrCreate(project: Project, request: CreateRequest, client: Client, how: Shape) {
  const { name, agentId } = request;
  const isForAgent = request.for === "sub-agent";
  const holders = isForAgent && !agentId ? [] : [holderKey(request)];
  for (;;) {
    const [existing] = await soundLeases(project, () => leasesNamed(project, name));
    if (existing) return joinLease(project, existing, client, withHolders(...holders));

    const guess = agentId ? await guessDispatch(project, client) : undefined;
    const lease = await createLease(project, {
      name,
      hookName: name,
      ...how,
      ...client,
      holders,
      working: [],
      rid: name,
      role: DEFAULT_ROLE,
      purpose: "",
      tenure: isForAgent ? "agent" : "person",
      ...guess,
    }).catch(async (error) => {
      await giveUpGuess(project, guess?.dispatchId);
      throw error;
    });
    await linkGuess(project, guess?.dispatchId, lease);
    // Otherwise a parallel call with the same name got there first.
    if (lease.status === "active" && holders.every((key) => lease.holders.includes(key))) return lease;
  }
}

/** The person chose to discard the tree, so its work goes into a rescue. Only a lease's own top folder is accepted. */
export async function takeBackTree(project: Project, path: string, sessionId?: string): Promise<Released> {
  const real = canonical(path);
  const found = liveLeases(project).find((lease) => lease.path === real);
  if (!found) throw new TreewardError("LEASE_NOT_FOUND", `${path} is not a leased worktree. Nothing was removed.`);

  const others = sessionId === undefined ? [] : otherSessionsIn(project, found, sessionId);
  if (sessionId !== undefined && others.length > 0) {
    await leave(project, sessionId);
    throw new Refusal("NOT_REMOVABLE", found, inUseBy(others.map(sessionKey)).text);
  }

  // The session has left it, and must be neither fenced into it nor given it back.
  const lease = await reassign(project, found.leaseId, (current) => ({
    holders: holdersOf(current).flatMap(({ kind, key }) => (kind === "session" ? [] : key)),
  }));
  const workers = whoWorksIn(project, lease, occupantFinder());
  const reason = "the client removed it";
  if (workers.length === 0) return releaseLease(project, lease, { kind: "release", reason, force: true });
  const obstacle = inUseBy(workers);
  await markKept(project, await markDue(project, lease.leaseId, reason), obstacle);
  sweepLater(project);
  throw new Refusal("NOT_REMOVABLE", lease, obstacle.text);
}

async function requireGrant(project: Project, { sessionId, name }: CreateRequest): Promise<void> {
  if (project.config.gate.native !== "grant" || leasesNamed(project, name).length > 0) return;
  const reason = await judgeAddUnderWay(project, NATIVE_DEMAND, { sessionId, rid: process.env.TREEWARD_RID });
  if (reason) throw new TreewardError("GRANT_REQUIRED", reason);
}

function leasesNamed(project: Project, name: string): Lease[] {
  return liveLeases(project).where(({ hookName }) => hookName === name);
}

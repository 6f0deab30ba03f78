import { TreewardError } from "../platform/errors";
import type { HasState } from "../platform/layout";
import { mountsWithin } from "../platform/mounts";
import { type CommandLine, program, treeward } from "../platform/next-action";
import type { Lease, Obstacle } from "../state/lease";
import { label } from "../state/lease";
import { describeWork, isBeyondRescue } from "../tree/holdings";
import type { Survey } from "../tree/inspect";
import { workersIn } from "./activity";
import { inUseBy } from "./assess";

/** Why the tree must stay, if it must. */
export function refusal(lease: Lease, { folder, holdings }: Survey, force = false): Refusal | undefined {
  const beyondRescue = holdings.work.filter(isBeyondRescue);
  if (folder.foreignLock) {
    const next = [program("git", "worktree", "unlock", folder.path)];
    return new Refusal("NOT_REMOVABLE", lease, `is locked by someone else (${folder.foreignLock})`, next);
  }
  if (folder.state === "unlinked") {
    return new Refusal("NOT_REMOVABLE", lease, "has lost its link to a repository that moved", [treeward("prune")]);
  }
  if (folder.state === "foreign")
    return new Refusal("NOT_REMOVABLE", lease, "belongs to the repository this was copied from");
  const [mount] = folder.state === "tree" || folder.state === "husk" ? mountsWithin(folder.path) : [];
  if (mount)
    return new Refusal("NOT_REMOVABLE", lease, `has something mounted at ${mount}`, [program("umount", mount)]);
  const status = treeward("status", lease);
  if (beyondRescue.length > 0) {
    return new Refusal("NOT_REMOVABLE", lease, `cannot be saved: ${describeWork(beyondRescue)}`, [status]);
  }
  if (force || holdings.work.length === 0) return undefined;
  const next = [status, treeward("release", lease, "--force")];
  return new Refusal("HOLDS_WORK", lease, `holds work: ${describeWork(holdings.work)}`, next);
}

/** A tree that stays on purpose, as opposed to a removal that failed. */
export class Refusal extends TreewardError {
  constructor(
    override readonly code: "HOLDS_WORK" | "NOT_REMOVABLE",
    lease: Pick<Lease, "leaseId" | "rid">,
    readonly reason: string,
    nextActions: CommandLine[] = [],
  ) {
    super(code, `Lease ${label(lease)} ${reason}. The tree was left as it is.`, nextActions);
  }

  get obstacle(): Obstacle {
    return { code: this.code, text: this.reason };
  }
}

/** `caller` has the holder keys of whoever asks: an agent may give back the tree that it is at work in. */
export function refuseIfAgentRuns(state: HasState, lease: Lease, caller: string[]): void {
  const others = workersIn(state, lease).filter((key) => !caller.includes(key));
  if (others.length === 0) return;
  throw new Refusal("NOT_REMOVABLE", lease, `${inUseBy(others).text}, which is still running`, [
    treeward("release", lease, "--force"),
  ]);
}

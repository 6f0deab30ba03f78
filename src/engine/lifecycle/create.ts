// Makes a lease. The record comes first and the slow steps run without the lock, so a crash leaves something to undo.

import type { Project } from "../config/project";
import { ensureRoot } from "../config/root";
import { TreewardError } from "../platform/errors";
import { withLock } from "../platform/lock";
import { draftLease } from "../state/draft";
import type { Lease, Terms } from "../state/lease";
import { liveLeases } from "../state/store";
import { activate, reserveLease } from "../state/transitions";
import { checkOut, type Head, register, runCheckoutHook } from "../tree/checkout";
import { hideReports } from "../tree/reports";
import { chooseImage } from "../tree/setup/container";
import { setUp } from "../tree/setup/setup";
import type { CheckoutOptions } from "./base";
import { chooseBase } from "./base";
import { forgetBranch } from "./branches";
import { checkBranchName, type PlacementRequest, placeLease } from "./placement";
import { rollingBack } from "./rollback";
import { makeRoom } from "./room";

export interface LeaseRequest extends Terms {
  /** For the folder and the branch. */
  name: string;
  branch?: string;
  checkout?: CheckoutOptions;
  container?: { image: string | undefined };
  /** Keep a tree whose setup failed; `setup.failure` then says why. */
  keepFailed?: boolean;
}

/** A live lease with the request's `hookName` is returned as it is, even one that is still being made. */
export async function createLease(project: Project, request: LeaseRequest): Promise<Lease> {
  const { name, branch, hookName, checkout = {}, container } = request;
  const deadline = Date.now() + project.config.setupTimeoutMs;
  const image = container ? chooseImage(project, container.image) : null;
  if (branch !== undefined) await checkBranchName(project, branch);
  const base = await chooseBase(project, checkout);
  const placement = {
    root: ensureRoot(project),
    name,
    base,
    branch,
    hookName,
    insistsOnBase: checkout.base !== undefined,
  };

  const { lease, head } = await reserve(project, request, placement, image);
  if (!head) return lease;
  const ready = await rollingBack(project, lease, async () => {
    const registered = await register(project, lease, head);
    const checkedOut = await checkOut(project, registered, deadline);
    await runCheckoutHook(checkedOut, head.commit, deadline);
    const { setup } = await setUp(project, checkedOut, { pristine: true, deadline });
    if (setup.failure && !request.keepFailed) throw new TreewardError("SETUP_FAILED", setup.failure);
    return activate(project, lease.leaseId);
  });
  if (ready.branch) forgetBranch(project, ready.branch);

  return ready;
}

/** Takes a name and one of the `max_active` places. Without `head`, the lease is someone else's to finish. */
async function reserve(
  project: Project,
  request: LeaseRequest,
  placement: PlacementRequest,
  image: string | null,
): Promise<{ lease: Lease; head?: Head }> {
  for (;;) {
    const reserved = await withLock(project, "leases", async () => {
      const live = liveLeases(project).all();
      const twin = live.find(({ hookName }) => hookName !== null && hookName === request.hookName);
      if (twin) return { lease: twin };
      if (live.length >= project.config.maxActive) return undefined;

      const { place, head } = await placeLease(project, placement, live);
      const lease = reserveLease(project, {
        ...draftLease(project, request, place),
        isolation: image ? "container" : "worktree",
        image,
        sparsePaths: request.checkout?.sparsePaths ?? [],
        symlinks: request.checkout?.symlinks ?? [],
      });
      hideReports(project);
      return { lease, head };
    });
    if (reserved) return reserved;
    await makeRoom(project);
  }
}

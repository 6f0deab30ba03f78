// Makes a lease. The record comes first and the slow steps run without the lock, so a crash leaves something to undo.

import type { Project } from "../config/project";
import { ensureRoot } from "../config/root";
import { explain, TreewardError } from "../platform/errors";
import { withLock } from "../platform/lock";
import { draftLease } from "../state/draft";
import type { Lease, Terms } from "../state/lease";
import { isInFlight, liveLeases } from "../state/store";
import { activate, reserveLease, rollBackLease } from "../state/transitions";
import { checkOut, register, runCheckoutHook } from "../tree/checkout";
import { hideReports } from "../tree/reports";
import { chooseImage } from "../tree/setup/container";
import { setUp } from "../tree/setup/setup";
import { type Assessment, assessAll, unusedSince } from "./assess";
import { type CheckoutOptions, chooseBase } from "./base";
import { forgetBranch } from "./branches";
import { performCleanup } from "./cleanup/action";
import { type Candidate, candidatesAmong, collect } from "./collect";
import { checkBranchName, type PlacementRequest, placeLease } from "./placement";
import { recoveryActions } from "./recovery";
import { rollingBack } from "./rollback";

const MOST_LISTED = 40;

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

  const { lease, head } = await reserveAndRegister(project, request, placement, image);
  if (!head) return lease;
  const ready = await rollingBack(project, lease, async () => {
    const checkedOut = await checkOut(project, lease, deadline);
    checkedOut.setup.warnings.push(...(await runCheckoutHook(project, checkedOut, head.commit, deadline)));
    const { setup } = await setUp(project, checkedOut, { pristine: true, deadline });
    if (setup.failure && !request.keepFailed) throw new TreewardError("SETUP_FAILED", setup.failure);
    return activate(project, lease.leaseId);
  });
  if (ready.ownsBranch && ready.branch) forgetBranch(project, ready.branch);

  return ready;
}

/** Another clone that shares the root may get to the folder first. The next name is tried then. */
async function reserveAndRegister(
  project: Project,
  request: LeaseRequest,
  placement: PlacementRequest,
  image: string | null,
) {
  for (;;) {
    const { lease, head } = await reserve(project, request, placement, image);
    if (!head) return { lease };
    const registered = await rollingBack(project, lease, () =>
      register(project, lease, head).catch((error) => {
        if (explain(error).code !== "PATH_TAKEN") throw error;
      }),
    );
    if (registered) return { lease: registered, head };
    // The record is all that was made.
    await withLock(project, "leases", () => rollBackLease(project, lease.leaseId));
  }
}

/** Takes a name and one of the `max_active` places. Without `head`, the lease is someone else's to finish. */
async function reserve(project: Project, request: LeaseRequest, placement: PlacementRequest, image: string | null) {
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

/** Frees one of the `max_active` places, or throws with the list of what holds them. */
async function makeRoom(project: Project): Promise<void> {
  const leases = liveLeases(project);
  const repairs = await performCleanup(recoveryActions(project), { dryRun: false });
  if (repairs.some(({ outcome }) => outcome === "done")) return;
  const obstacles = new Map<string, string | undefined>();
  for (const candidate of candidatesForRoom(await assessAll(project, leases.all(), "sweep"))) {
    const [result] = await collect(project, [candidate]);
    if (result?.released) return;
    obstacles.set(candidate.lease.leaseId, result?.obstacle?.text ?? result?.failure);
  }
  const live = leases.all();
  if (live.length < project.config.maxActive) return;
  if (live.some((lease) => lease.status === "releasing" && isInFlight(project, lease))) return Bun.sleep(50);

  const rows = live.slice(0, MOST_LISTED).map(({ leaseId, rid, path, tenure }) => {
    const why = obstacles.get(leaseId) ?? (tenure === "person" ? "is a person's" : "is not idle");
    return `  ${leaseId}  ${rid}  ${path}  ${why}`;
  });
  const heading = `All ${project.config.maxActive} leases (worktree.max_active) are taken. Nothing was made.`;
  throw new TreewardError("MAX_ACTIVE", [heading, ...rows].join("\n"), [
    "treeward worktree list",
    "treeward worktree gc",
  ]);
}

/** Those that are due anyway, then those idle the longest. */
function candidatesForRoom(leases: Assessment[]): Candidate[] {
  const isUnused = (lease: Lease) => lease.status === "active" && unusedSince(lease) !== undefined;
  const rankOf = ({ lease, due, loss }: Candidate) => (due || loss ? "" : (unusedSince(lease) ?? ""));
  return candidatesAmong(
    leases,
    ({ lease, due, loss }) => due ?? loss ?? (isUnused(lease) ? "its place was needed" : undefined),
  ).sort((a, b) => rankOf(a).localeCompare(rankOf(b)));
}

// Makes a lease. The record comes first and the slow steps run without the lock, so a crash leaves something to undo.

import type { Project } from "../config/project";
import { ensureRoot, requireRoomForTree } from "../config/root";
import type { Changes } from "../history/changes";
import { changesIn, changesSavedFor, checkChangesFit, copyChanges } from "../history/changes";
import { loggedLease } from "../history/log";
import { logged } from "../history/operations";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { HEADS, listBranches } from "../platform/git/refs";
import { git } from "../platform/git/run";
import { withLock } from "../platform/lock";
import { draftLease } from "../state/draft";
import type { Lease, Terms } from "../state/lease";
import { isEnded, titleOf } from "../state/lease";
import { liveLeases } from "../state/store";
import { activate, reserveLease, rollBackLease } from "../state/transitions";
import type { Head } from "../tree/checkout";
import { checkOut, register } from "../tree/checkout";
import { checkoutSettings, runCheckoutHook } from "../tree/checkout-hook";
import { linkFormerPaths } from "../tree/former-paths";
import { makeWhole } from "../tree/git-settings";
import type { Tree } from "../tree/inspect";
import { hideReports } from "../tree/reports";
import { chooseImage } from "../tree/setup/container";
import { setUp } from "../tree/setup/setup";
import { forgetBranch } from "./branches";
import { type Filled, fillDuringFetch, mayFillDuringFetch } from "./during-fetch";
import { folderOf } from "./exec";
import { whatIsNotBrought } from "./not-brought";
import { checkBranchName, type PlacementRequest, placeLease } from "./placement";
import { rollingBack } from "./rollback";
import { makeRoom } from "./room";
import { claimSpare } from "./spares/claim";
import { refillLater } from "./spares/later";
import type { CheckoutOptions, Start } from "./start";
import { chooseStart, lastKnownStart } from "./start";

export interface LeaseRequest extends Terms {
  /** For the folder and the branch. */
  name: string;
  /** Instead of the worktree root. */
  root?: string;
  branch?: string;
  checkout?: CheckoutOptions;
  container?: { image: string | undefined };
  /** Keep a tree whose setup failed; `setup.failure` then says why. */
  keepFailed?: boolean;
  isBrief?: boolean;
  /** What its holder should know about its start. */
  notes?: string[];
  copied?: Lease["copied"];
}

/** A live lease with the request's `hookName` is returned as it is, even one that is still being made. */
export async function createLease(project: Project, request: LeaseRequest): Promise<Lease> {
  const { name, branch, hookName, checkout = {}, container, root } = request;
  requireRoomForTree(project, root);
  const deadline = Date.now() + project.config.setupTimeoutMs;
  const image = container ? chooseImage(project, container.image) : null;
  if (branch !== undefined) await checkBranchName(project, branch, request.rid);
  const [{ start, fetching }] = await Promise.all([
    findStart(project, request),
    // Read now, so that no later step waits for it.
    checkoutSettings(project),
  ]);
  const changes = checkout.withChanges ? await changesToCopy(project, checkout.from, start) : undefined;
  const edited = changes?.entries.flatMap(({ type, path }) => (type === "folder" ? [] : path));
  const copied = edited && {
    from: checkout.from ? (isEnded(checkout.from) ? null : checkout.from.path) : project.callerDir,
    paths: edited,
  };
  const insistsOnStart = Boolean(checkout.base ?? checkout.from ?? checkout.pullRequest);
  const placement = {
    root: ensureRoot(project, root),
    name,
    start,
    fetching,
    branch: checkout.detach ? null : branch,
    hookName,
    insistsOnStart,
  };

  // Beside all that follows, since looking through the caller's checkout takes longer than a whole claim of a spare.
  const notBrought = bestEffort(project, "comparing with the caller's checkout", () =>
    whatIsNotBrought(project, request, start, fetching ?? Promise.resolve(start)),
  );
  const fill = async (lease: Lease & Tree, head: Head) => {
    if (!head.exists && start.upstream?.branch === head.branch) await track(project, start.upstream);
    // The hooks and setup of a kept branch's tree must find the remote's refs up to date too.
    if (!head.isProvisional) await fetching;
    if (checkout.isWhole) await makeWhole(lease);
    const filled: Filled | undefined =
      fetching && head.isProvisional
        ? await fillDuringFetch(project, lease, fetching, deadline)
        : await claimSpare(project, lease, { commit: head.commit, edited, deadline });
    const checkedOut = filled?.lease ?? (await checkOut(project, lease, deadline));
    const commit = head.exists ? head.commit : checkedOut.baseCommit;
    linkFormerPaths(checkedOut);
    checkedOut.setup.warnings.push(
      ...(request.notes ?? []),
      ...(head.exists ? [] : ((await notBrought) ?? [])),
      ...(await runCheckoutHook(project, checkedOut, commit, deadline)),
      ...(changes ? await copyChanges(changes, lease.path) : []),
    );
    const { headStart, wait } = filled ?? {};
    const given = { hasChanges: Boolean(changes), headStart, wait, isBrief: request.isBrief };
    const { setup } = await setUp(project, checkedOut, { pristine: true, ...given, deadline });
    if (setup.failure && !request.keepFailed) throw new TreewardError("SETUP_FAILED", setup.failure);
    return activate(project, lease.leaseId);
  };
  const making = makeLease(project, { ...request, copied }, placement, image, fill);
  // Even a spawn that fails, or needs no base, leaves no fetch running.
  const { lease: ready, isOurs } = await making.finally(() => Promise.allSettled([fetching]));
  const { baseRef } = (await fetching) ?? start;
  if (!isOurs) return ready;
  if (ready.ownsBranch && ready.branch) forgetBranch(project, ready.branch);
  const isAtTrunk = !insistsOnStart && !changes && branch === undefined && (project.config.base ?? "fresh") === "fresh";
  refillLater(project, "spawn", isAtTrunk && baseRef !== "HEAD" ? baseRef : undefined);
  return ready;
}

/** With `fetching`, the start is only the last known one, and the tree is begun there. */
async function findStart(
  project: Project,
  request: LeaseRequest,
): Promise<Pick<PlacementRequest, "start" | "fetching">> {
  const { checkout = {}, branch } = request;
  const refs = await listBranches(project);
  const lastKnown = await lastKnownStart(project, refs, checkout, branch);
  const choosing = chooseStart(project, refs, checkout, branch).catch((error) =>
    startWithoutPullRequest(project, request, error),
  );
  // A failure is reported where the start is awaited. Until then it must not count as unhandled.
  void Promise.allSettled([choosing]);
  return lastKnown && (await mayFillDuringFetch(project))
    ? { start: lastKnown, fetching: choosing }
    : { start: await choosing };
}

/** A client only guesses from a name that a pull request is meant, and cannot do without a tree. */
async function startWithoutPullRequest(
  project: Project,
  { hookName, checkout }: LeaseRequest,
  error: unknown,
): Promise<Start> {
  if (!hookName || !checkout?.pullRequest) throw error;
  const start = await chooseStart(project, await listBranches(project), { base: checkout.base });
  return {
    ...start,
    baseWarning: `Pull request #${checkout.pullRequest} could not be fetched; this tree starts from ${start.baseRef}.`,
  };
}

async function changesToCopy(project: Project, from: Lease | undefined, { baseCommit }: Start): Promise<Changes> {
  if (!from && project.callerDir === project.commonDir) {
    throw new TreewardError(
      "USAGE",
      "--with-changes needs a checkout to copy from: stand in one, or pass --from. Nothing was made.",
    );
  }
  const changes =
    from && isEnded(from)
      ? await changesSavedFor(project, from)
      : await changesIn(from ? await folderOf(project, from) : project.callerDir);
  await checkChangesFit(project, changes, baseCommit);
  return changes;
}

/** By its two settings, because `--track` refuses a branch that a single-branch clone does not fetch. */
function track(project: Project, { remote, branch }: NonNullable<Start["upstream"]>): Promise<void> {
  return withLock(project, "leases", async () => {
    await git(project.mainDir, ["config", "--local", `branch.${branch}.remote`, remote]);
    await git(project.mainDir, ["config", "--local", `branch.${branch}.merge`, HEADS + branch]);
  });
}

/** Another clone that shares the root may get to the folder first. The next name is tried then. */
async function makeLease(
  project: Project,
  request: LeaseRequest,
  placement: PlacementRequest,
  image: string | null,
  fill: (lease: Lease & Tree, head: Head) => Promise<Lease>,
) {
  for (;;) {
    const { lease, head } = await reserve(project, request, placement, image);
    if (!head) return { lease, isOurs: false };
    const build = async () => {
      const registered = await register(project, lease, head).catch((error) => {
        if (explain(error).code !== "PATH_TAKEN") throw error;
      });
      return registered && fill(registered, head);
    };
    const summary = `Spawned ${titleOf(lease)}${lease.branch ? ` on ${lease.branch}` : ""}`;
    const ready = await logged(
      project,
      { kind: "spawn", summary, leases: [loggedLease(lease, "began", head.commit)] },
      (within) => rollingBack(within, lease, build),
      (made) => (made && head.branch && !head.exists ? [{ name: head.branch, from: null, to: made.baseCommit }] : []),
    );
    if (ready) return { lease: ready, isOurs: true };
    // The record is all that was made.
    await withLock(project, "leases", (locked) => rollBackLease(locked, lease.leaseId));
  }
}

/** Takes a name and one of the `max_active` places. Without `head`, the lease is someone else's to finish. */
async function reserve(project: Project, request: LeaseRequest, placement: PlacementRequest, image: string | null) {
  for (;;) {
    const reserved = await withLock(project, "leases", async (locked) => {
      const live = liveLeases(project).all();
      const twin = live.find(({ hookName }) => hookName !== null && hookName === request.hookName);
      if (twin) return { lease: twin };
      if (live.length >= project.config.maxActive) return undefined;

      const { place, head } = await placeLease(locked, placement, live);
      const lease = reserveLease(locked, {
        ...draftLease(project, request, place),
        isolation: image ? "container" : "worktree",
        image,
        sparsePaths: request.checkout?.sparsePaths ?? [],
        copied: request.copied,
        symlinks: request.checkout?.symlinks ?? [],
      });
      hideReports(project);
      return { lease, head };
    });
    if (reserved) return reserved;
    // The fetch may show that a lease has been merged, and so can go.
    await placement.fetching;
    await makeRoom(project);
  }
}

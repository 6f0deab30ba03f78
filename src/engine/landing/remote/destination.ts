// Where a push goes: to which remote, under which name, and what that branch is meant to be merged into.

import type { Project } from "../../config/project";
import type { Published } from "../../lineage/published";
import { nameOnRemote, publishedAs, trackingRefOf } from "../../lineage/published";
import { leasesBelow, targetOf } from "../../lineage/target";
import { Fetcher } from "../../platform/git/fetch";
import type { Ref } from "../../platform/git/refs";
import { remoteBranchOf, remoteTrunks, resolveCommit, trunkNames } from "../../platform/git/refs";
import { askGit, gitLines } from "../../platform/git/run";
import { firstFree, slugOfTask } from "../../platform/naming";
import { program, treeward, unquoted } from "../../platform/next-action";
import { keptBranches } from "../../state/kept-branches";
import { label } from "../../state/lease";
import { liveLeases } from "../../state/store";
import type { Candidate } from "../review/candidates";
import { Setback } from "../setback";
import { unreachable } from "./fetch";

/** With the branch's tip as the remote has it now. `wanted` is a name that the person has chosen. */
export async function destinationOf(
  project: Project,
  refs: Ref[],
  candidate: Candidate & { branch: string },
  wanted?: string,
) {
  const { lease, published, branch: local } = candidate;
  const remote = await pushRemoteOf(project, refs, candidate);
  const fetcher = new Fetcher(project, project.config.fetchTimeoutMs);
  const firstName = async () =>
    freeNameOn(project, remote, lease.pushingTo?.branch ?? (await readableNameOf(project, candidate)));
  const branch = wanted ?? published?.branch ?? (await firstName());
  requireOwnName(project, refs, candidate, { remote, branch });

  const known = await resolveCommit(project.mainDir, trackingRefOf({ remote, branch }));
  const { failure, tips } = await fetcher.branches(remote, new Map([[branch, known]]));
  if (failure || !tips) throw unreachable(remote, failure);
  const isSame = published?.remote === remote && published.branch === branch;
  const earlier = isSame ? published : { local, remote, branch, commit: null };
  return { ...earlier, tip: tips.get(branch) } satisfies Published;
}

/**
 * The branch on the remote that its request is for. That of a stacked lease is the lower one's, which must be pushed.
 */
export async function baseOf(project: Project, refs: Ref[], { lease, standing }: Candidate): Promise<string> {
  const target = standing.target ?? "";
  const lower = leasesBelow(project, lease).find(({ branch }) => branch === target);
  const published = lower && (await publishedAs(project, refs, lower));
  const base = published ? published.tip && published.branch : remoteBranchOf(refs, target)?.branch;
  if (base) return base;
  throw lower
    ? new Setback("BASE_NOT_FOUND", `It is stacked on ${label(lower)}, which has not been pushed.`, [
        treeward("push", lower, "--pr"),
      ])
    : new Setback("BASE_NOT_FOUND", `No remote has its target ${target}, so no request can be opened on that.`, [], {
        isFinal: true,
      });
}

/** `origin` comes before the target's remote, since in a fork the trunk tracks the upstream project. */
async function pushRemoteOf(
  project: Project,
  refs: Ref[],
  { branch, standing, published }: Candidate,
): Promise<string> {
  const setting = (key: string) => askGit(project.mainDir, ["config", "--get", key]);
  const chosen =
    (await setting(`branch.${branch}.pushRemote`)) ?? published?.remote ?? (await setting("remote.pushDefault"));
  const remotes = await gitLines(project.mainDir, ["remote"]);
  const likely = [chosen, "origin", remoteBranchOf(refs, standing.target)?.remote, remotes.length === 1 && remotes[0]];
  const remote = likely.find((name) => name && remotes.includes(name));
  if (remote) return remote;
  const next =
    remotes.length > 0
      ? ["config", "remote.pushDefault", unquoted("<remote>")]
      : ["remote", "add", "origin", unquoted("<url>")];
  throw new Setback("BASE_NOT_FOUND", "There is no remote to push it to.", [program("git", ...next)]);
}

/** The name that a client makes up for a sub-agent's tree tells a reviewer nothing. */
async function readableNameOf({ config, mainDir }: Project, { lease, branch, tip }: Candidate & { branch: string }) {
  const isMadeUp = lease.rid === lease.hookName && branch.includes(lease.rid) && /[0-9a-f]{7,}/.test(lease.rid);
  if (!isMadeUp) return branch;
  const task =
    (lease.isNamedByTask && lease.name) ||
    lease.purpose ||
    lease.name ||
    (await askGit(mainDir, ["log", "-1", "--no-show-signature", "--format=%s", tip ?? ""]));
  const slug = slugOfTask(task ?? "");
  return slug ? config.branchPrefix + slug : branch;
}

async function freeNameOn(project: Project, remote: string, name: string): Promise<string> {
  const { failure, tips } = await new Fetcher(project, project.config.fetchTimeoutMs).list(remote, [`${name}*`]);
  if (failure || !tips) throw unreachable(remote, failure);
  const taken = [
    ...tips.keys(),
    ...recordsOf(project).flatMap(({ pushed }) => (pushed?.remote === remote ? pushed.branch : [])),
  ];
  return firstFree(
    name,
    (free) => !taken.some((other) => `${other}/`.toLowerCase().startsWith(`${free}/`.toLowerCase())),
  );
}

function requireOwnName(
  project: Project,
  refs: Ref[],
  { lease, branch: local }: Candidate,
  place: Pick<Published, "remote" | "branch">,
): void {
  const targets = [lease, ...leasesBelow(project, lease)].map((one) => targetOf(project, refs, one));
  // Its own branch does not count below, though leases that are stacked on it have that as their target.
  const ofOthers = [...recordsOf(project).map((one) => targetOf(project, refs, one)), ...trunkNames(project, refs)];
  const targetNames = [
    ...[...targets, ...ofOthers.filter((target) => target !== local)].flatMap((target) => [
      target,
      remoteBranchOf(refs, target)?.branch,
    ]),
    ...remoteTrunks(refs).map(({ branch }) => branch),
  ];
  const other = recordsOf(project).find(
    ({ leaseId, pushed }) => leaseId !== lease.leaseId && pushed && nameOnRemote(pushed) === nameOnRemote(place),
  );
  if (!other && !targetNames.includes(place.branch)) return;
  const problem = other
    ? `${label(other)} is published as ${nameOnRemote(place)}`
    : `${place.branch} is a target, to which push never pushes`;
  const next = treeward("push", lease, "--branch", unquoted("<name>"));
  throw new Setback("BRANCH_IN_USE", `${problem}.`, [next], { isFinal: true });
}

function recordsOf(project: Project) {
  return [...liveLeases(project).all(), ...keptBranches(project).all()];
}

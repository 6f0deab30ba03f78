// Learns what has happened on the remotes: to the targets, to the branches that leases have published, and to their
// requests.

import type { Project } from "../../config/project";
import { followLater } from "../../lifecycle/spares/later";
import { publishedAs, trackingRefOf } from "../../lineage/published";
import { targetOf } from "../../lineage/target";
import { explain, TreewardError } from "../../platform/errors";
import { Fetcher } from "../../platform/git/fetch";
import type { Ref } from "../../platform/git/refs";
import { listBranches, localTrunk, remoteBranchOf } from "../../platform/git/refs";
import { gitLines, tryGit } from "../../platform/git/run";
import { mapLimited } from "../../platform/parallel";
import { endedLeases } from "../../state/ended";
import { isKeptBranch, keptBranch, keptBranches } from "../../state/kept-branches";
import { currentBranch } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { amendOrigin } from "../../state/transitions";
import type { Source } from "../ready";
import { followMergedLeases } from "../stacks";
import type { Offered } from "./requests";
import { askForges } from "./requests";

/** Returns warnings. It throws if a remote fails, but only warns if a forge does, since git alone knows most of it. */
export async function fetchFor(project: Project): Promise<string[]> {
  const refs = await listBranches(project);
  const sources = allSources(project);
  const offered = await offeredAmong(project, refs, sources);
  const targets = [localTrunk(project, refs), ...sources.map((source) => targetOf(project, refs, source))];
  const upstreams = [...new Set(targets)].flatMap((target) => remoteBranchOf(refs, target) ?? []);

  // The forge comes first, so that the fetch has every merge that it tells of.
  const warnings = await askForges(project, refs, offered);
  const interrupted = sources.flatMap(({ pushingTo }) => pushingTo ?? []);
  const remotes = interrupted.length > 0 ? await gitLines(project.mainDir, ["remote"]) : [];
  const wanted = [
    ...upstreams,
    ...offered.map(({ published }) => published),
    ...interrupted.filter(({ remote }) => remotes.includes(remote)),
  ];
  for (const [remote, branches] of Map.groupBy(wanted, (one) => one.remote)) {
    const known = new Map(branches.map((one) => [one.branch, commitOf(refs, trackingRefOf(one))]));
    const { failure, tips } = await new Fetcher(project, project.config.fetchTimeoutMs).branches(remote, known);
    if (failure || !tips) throw unreachable(remote, failure);
    for (const one of offered.filter(({ published }) => published.remote === remote && !tips.has(published.branch)))
      await noteGone(project, one);
  }
  if (sources.some(({ builtOn }) => builtOn)) await followMergedLeases(project, await listBranches(project));
  followLater(project);
  return warnings;
}

/** For a landing, since what has been pushed may have been merged meanwhile. Returns warnings, if it has tried. */
export async function fetchIfPublished(project: Project, refs: Ref[], wanted: Source[] | "all") {
  const isWanted = ({ leaseId }: Source) => wanted === "all" || wanted.some((one) => one.leaseId === leaseId);
  if ((await offeredAmong(project, refs, allSources(project).filter(isWanted))).length === 0) return undefined;
  return fetchFor(project).catch((error) => [
    `What has been pushed may have been merged since the last fetch. ${explain(error).message}`,
  ]);
}

/** A fetch may have changed its record. */
export function reloaded(project: Project, source: Source): Source {
  const current = isKeptBranch(source)
    ? keptBranch(project, source.branch)
    : (liveLeases(project).get(source.leaseId) ?? endedLeases(project).get(source.leaseId));
  return current ?? source;
}

function allSources(project: Project): Source[] {
  const live = liveLeases(project).all();
  return [...live.map((lease) => ({ ...lease, branch: currentBranch(lease) })), ...keptBranches(project).all()];
}

async function offeredAmong(project: Project, refs: Ref[], sources: Source[]): Promise<Offered[]> {
  const found = await mapLimited(sources, async (source): Promise<Offered[]> => {
    const published = await publishedAs(project, refs, source);
    return published ? [{ source, published }] : [];
  });
  return found.flat();
}

export function unreachable(remote: string, failure: string | null): TreewardError {
  const hint = failure?.includes("timed out") ? " If it is only slow, raise worktree.fetch_timeout." : "";
  return new TreewardError("FETCH_FAILED", `Could not fetch from ${remote} (${failure}).${hint}`);
}

/** Only the remote-tracking branches of leases are pruned. The others are the person's to keep. */
async function noteGone(project: Project, { source, published: { tip, ...publication } }: Offered): Promise<void> {
  if (!tip) return;
  await amendOrigin(project, source.leaseId, ({ pushed }) => ({
    pushed: { ...(pushed?.local === publication.local ? pushed : publication), seen: tip },
  }));
  await tryGit(project.mainDir, ["update-ref", "-d", trackingRefOf(publication), tip], { outlivesUs: true });
}

function commitOf(refs: Ref[], ref: string): string | undefined {
  return refs.find(({ name }) => name === ref)?.commit;
}

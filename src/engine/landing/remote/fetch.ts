// Learns what has happened on the remotes: to the targets, to the branches that leases have published, and to their
// requests.

import type { Project } from "../../config/project";
import { followLater } from "../../lifecycle/spares/later";
import { publishedAs, trackingRefOf } from "../../lineage/published";
import { targetOf } from "../../lineage/target";
import { TreewardError } from "../../platform/errors";
import { Fetcher } from "../../platform/git/fetch";
import type { Ref } from "../../platform/git/refs";
import { listBranches, localTrunk, remoteBranchOf } from "../../platform/git/refs";
import { gitLines, tryGit } from "../../platform/git/run";
import { mapLimited } from "../../platform/parallel";
import { keptBranches } from "../../state/kept-branches";
import { currentBranch } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { amendOrigin } from "../../state/transitions";
import { followMergedLeases } from "../stacks";
import type { Offered } from "./requests";
import { askForges } from "./requests";

/** Returns warnings. A forge that fails is one of them, since git alone still knows most. A remote that fails throws. */
export async function fetchFor(project: Project): Promise<string[]> {
  const refs = await listBranches(project);
  const sources = [
    ...liveLeases(project)
      .all()
      .map((lease) => ({ ...lease, branch: currentBranch(lease) })),
    ...keptBranches(project).all(),
  ];
  const found = await mapLimited(sources, async (source): Promise<Offered[]> => {
    const published = await publishedAs(project, refs, source);
    return published ? [{ source, published }] : [];
  });
  const offered = found.flat();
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

export function unreachable(remote: string, failure: string | null): TreewardError {
  const hint = failure?.includes("timed out") ? " If it is only slow, raise worktree.fetch_timeout." : "";
  return new TreewardError("FETCH_FAILED", `Could not fetch from ${remote} (${failure}). Nothing was changed.${hint}`);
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

// Keeps what the forges say of leases' requests. A request belongs to a lease by its number once that is known, and
// until then by its head, since a branch's name may have been used before.

import * as z from "zod/mini";
import type { Project } from "../../config/project";
import { forgeOf } from "../../forges/find";
import type { Forge, ForgeRequest } from "../../forges/forge";
import type { Published } from "../../lineage/published";
import type { Started } from "../../lineage/target";
import { leasesBelow, targetOf } from "../../lineage/target";
import { explain } from "../../platform/errors";
import { Fetcher } from "../../platform/git/fetch";
import { Containment } from "../../platform/git/history";
import type { Ref } from "../../platform/git/refs";
import { remoteBranchOf, resolveCommit } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { statePath } from "../../platform/layout";
import { readDisposable, writeRecord } from "../../platform/records";
import { isPast } from "../../platform/units";
import type { Lease } from "../../state/lease";
import type { KnownRequest } from "../../state/origin";
import { amendOrigin } from "../../state/transitions";
import { tellOfFailedCi } from "../news";

export interface Offered {
  source: Started & Pick<Lease, "leaseId">;
  published: Published;
}

const quotaSchema = z.object({ quietUntil: z.record(z.string(), z.string()) });

/** One call for each forge. Returns warnings. What could not be asked stays as it was last known. */
export async function askForges(project: Project, refs: Ref[], offered: Offered[]): Promise<string[]> {
  const warnings: string[] = [];
  const open = offered.filter(({ published }) => published.request?.state !== "merged");
  const remotesOf = ({ source, published }: Offered) => ({
    base: remoteOfTarget(project, refs, source) ?? published.remote,
    head: published.remote,
  });
  for (const group of Map.groupBy(open, (one) => JSON.stringify(remotesOf(one))).values()) {
    const remotes = remotesOf(group[0] as Offered);
    const { quietUntil = {} } = readDisposable(statePath(project, "forgeQuota"), quotaSchema) ?? {};
    const until = quietUntil[remotes.base];
    if (until && !isPast(until)) {
      warnings.push(
        `Little is left of your quota at the forge of ${remotes.base}, so it is not asked again until ${until}.`,
      );
      continue;
    }
    try {
      const forge = await forgeOf(project, remotes);
      if (forge) await updateRequests(project, forge, remotes.base, group);
    } catch (error) {
      warnings.push(`The requests are shown as they were last known. ${explain(error).message}`);
    }
  }
  return warnings;
}

/** The remote that a lease's work is meant for, at the bottom of its stack. */
export function remoteOfTarget(repository: Repository, refs: Ref[], source: Started): string | undefined {
  const bottom = leasesBelow(repository, source).at(-1) ?? source;
  return remoteBranchOf(refs, targetOf(repository, refs, bottom))?.remote;
}

/** Returns the request of each, as far as it has one. */
export async function updateRequests(project: Project, forge: Forge, remote: string, offered: Offered[]) {
  const { requests, quietUntil } = await forge.look({
    numbers: offered.flatMap(({ published }) => published.request?.number ?? []),
    branches: offered.flatMap(({ published }) => (isOpen(published.request) ? [] : published.branch)),
  });
  if (quietUntil) {
    const file = statePath(project, "forgeQuota");
    writeRecord(file, { quietUntil: { ...readDisposable(file, quotaSchema)?.quietUntil, [remote]: quietUntil } });
  }

  const known: (KnownRequest | undefined)[] = [];
  for (const one of offered) {
    const { tip: _, ...publication } = one.published;
    const found = await requestOf(project, one, requests, (request) => fetchHead(project, forge, remote, request));
    const request = found ? asKnown(forge, await withPushedHead(project, one.published, found)) : publication.request;
    known.push(request);
    if (!found || Bun.deepEquals(request, publication.request)) continue;
    // A push may have overtaken the answer.
    await amendOrigin(project, one.source.leaseId, ({ pushed }) => {
      const current = pushed?.local === publication.local ? pushed : publication;
      return current.commit === publication.commit ? { pushed: { ...current, request } } : {};
    });
    await tellOfFailedCi(project, one.source.leaseId);
  }
  return known;
}

export function isOpen(request: Pick<KnownRequest, "state"> | undefined): boolean {
  return request?.state === "open" || request?.state === "draft";
}

export function asKnown(forge: Forge, { branch, ...request }: ForgeRequest): KnownRequest {
  const { program, args } = forge.showChecks({ number: request.number, branch });
  return { ...request, showChecks: [program, ...args.filter((word) => typeof word === "string")] };
}

async function requestOf(
  project: Project,
  { source, published }: Offered,
  requests: ForgeRequest[],
  fetch: (request: ForgeRequest) => Promise<void>,
): Promise<ForgeRequest | undefined> {
  const byNumber = requests.find(({ number }) => number === published.request?.number);
  const others = requests.filter(
    ({ branch, number }) => branch === published.branch && number > (byNumber?.number ?? 0),
  );
  const ours = published.commit ?? published.tip ?? published.seen;
  // A closed request may have been followed by another.
  for (const request of byNumber && byNumber.state !== "closed" ? [] : others.sort((a, b) => b.number - a.number)) {
    if (!ours || ours === source.baseCommit) break;
    if (!request.head) continue;
    if (isOpen(request) && request.head === published.tip) return request;
    await fetch(request);
    if (await new Containment(project.mainDir).isWithin(ours, [request.head])) return request;
  }
  // Its branch may have gone before a reviewer's last commits were fetched.
  if (byNumber?.state === "merged") await fetch(byNumber);
  return byNumber;
}

/**
 * Just after a push, a forge may give no head, or the previous one with its CI. A head that we lack is a reviewer's,
 * and stands.
 */
async function withPushedHead({ mainDir }: Project, { commit, tip, request }: Published, found: ForgeRequest) {
  if (!isOpen(found) || found.number !== request?.number || tip !== commit || found.head === tip) return found;
  const isBehind = !found.head || (await resolveCommit(mainDir, found.head));
  return isBehind ? { ...found, head: tip, checks: null, ownFailures: [] } : found;
}

async function fetchHead(
  project: Project,
  forge: Forge,
  remote: string,
  { number, head }: ForgeRequest,
): Promise<void> {
  if (!head || (await resolveCommit(project.mainDir, head))) return;
  await new Fetcher(project, project.config.fetchTimeoutMs).fetchAll(remote, [forge.headRef(number)]);
}

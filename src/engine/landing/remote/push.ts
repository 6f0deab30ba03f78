// Publishes leases' commits, and opens their requests. Until step 4 nothing has left this machine:
//   1. fetch, and make sure that the lease has only its own commits to offer;
//   2. choose the branch (destination.ts), and look for others' commits on it (reviewers.ts) and for its request;
//   3. run the checks;
//   4. push, on condition that the remote's branch is still as it was seen (send.ts);
//   5. open the request.

import type { Project } from "../../config/project";
import { forgeOf } from "../../forges/find";
import type { Forge, Proposal } from "../../forges/forge";
import { UNASKED } from "../../history/actors";
import { addEntry, changeEntry, dropEntry, loggedLease } from "../../history/log";
import { borrowedTips, mergeBasesOf } from "../../lineage/borrowed";
import type { Published } from "../../lineage/published";
import { nameOnRemote, trackingRefOf } from "../../lineage/published";
import { requireWritable } from "../../platform/access";
import { bestEffort } from "../../platform/failures";
import { isContained } from "../../platform/git/history";
import type { Ref } from "../../platform/git/refs";
import { HEADS, listBranches, resolveCommit } from "../../platform/git/refs";
import { gitRecords, tryGit } from "../../platform/git/run";
import { flatten } from "../../platform/naming";
import { gitIn, treeward, unquoted } from "../../platform/next-action";
import { thisProcess } from "../../platform/process";
import { plural, someOf } from "../../platform/text";
import type { Lease } from "../../state/lease";
import { titleOf } from "../../state/lease";
import type { KnownRequest, Publication } from "../../state/origin";
import { requireActive } from "../../state/store";
import { amendOrigin } from "../../state/transitions";
import type { Survey } from "../../tree/inspect";
import { checkCandidate } from "../check-leases";
import { commitWork, MOST_PATHS_IN_ADVICE } from "../commit-work";
import { tellOfFailedCi } from "../news";
import type { Source } from "../ready";
import type { Candidate } from "../review/candidates";
import { candidateOf } from "../review/candidates";
import type { Failure } from "../setback";
import { asSetback, heldBackBy, Setback, syncing } from "../setback";
import { baseOf, destinationOf } from "./destination";
import { fetchFor, reloaded } from "./fetch";
import { asKnown, isOpen, remoteOfTarget, updateRequests } from "./requests";
import { likenessesOfOthers, othersWorkOn } from "./reviewers";
import { send } from "./send";

interface PushOptions {
  branch?: string;
  opensRequest?: boolean;
  isDraft?: boolean;
  skipChecks?: boolean;
}

export interface Pushed extends Pick<Publication, "remote" | "branch" | "request"> {
  lease: Source;
  commit: string;
  /** False if the remote had that commit already. */
  isNew: boolean;
  /** That of its request or, without one, the link that the remote gave. */
  url: string | null;
}

/** Under the limit of every forge. */
const MOST_TITLE_LENGTH = 200;

type Offer = Candidate & { branch: string; tip: string };

export async function push(project: Project, wanted: Source[], options: PushOptions) {
  requireWritable(project.commonDir, project.stateDir);
  const job = new PushJob(project, options);
  job.warnings.push(...(await fetchFor(project)));
  const distinct = new Map(wanted.map((source) => [`${source.leaseId} ${source.branch}`, source]));
  const depthOf = ({ builtOn = [] }: Source) => builtOn.length;
  for (const source of [...distinct.values()].sort((a, b) => depthOf(a) - depthOf(b))) {
    const failedBelow = job.failures.find(({ lease }) => source.builtOn?.includes(lease.leaseId));
    if (failedBelow) job.failures.push(heldBackBy(failedBelow, source, "was not pushed"));
    else await job.push(source).catch((error) => job.failures.push({ lease: source, error: asSetback(error) }));
  }
  return { pushed: job.pushed, failures: job.failures, warnings: job.warnings };
}

class PushJob {
  readonly pushed: Pushed[] = [];
  readonly failures: Failure[] = [];
  readonly warnings: string[] = [];

  constructor(
    private readonly project: Project,
    private readonly options: PushOptions,
  ) {}

  async push(source: Source): Promise<void> {
    const { project, options } = this;
    const refs = await listBranches(project);
    const offer = await requireOffer(project, await candidateOf(project, refs, reloaded(project, source)));
    const { lease, tip } = offer;
    const published = await destinationOf(project, refs, offer, options.branch);
    await this.requireNothingReplaced(offer, published);
    const review = await this.lookUpRequest(refs, offer, published);

    if (!options.skipChecks && published.tip !== tip) {
      const checked = await checkCandidate(project, offer, { warn: (warning) => this.warnings.push(warning) });
      if (checked?.error) throw checked.error;
      await requireUnmoved(project, offer);
    }
    const link = published.tip === tip ? undefined : await this.sendAndLog(offer, published);
    const publication = await this.record(offer, published, review?.request);
    const result = {
      lease,
      ...publication,
      commit: tip,
      isNew: published.tip !== tip,
      url: publication.request?.url ?? link ?? null,
    };
    this.pushed.push(result);
    if (review) Object.assign(result, await this.propose(offer, publication, review));
    else if (options.opensRequest) this.warnings.push(aboutNoTool(published.remote, link));
  }

  private async requireNothingReplaced(offer: Offer, published: Published): Promise<void> {
    const { lease, tip, against, published: own } = offer;
    if (!published.tip) return;
    const { missing } = await othersWorkOn(this.project, { ...published, tip: published.tip }, tip, against);
    if (missing.length === 0) return;
    const has = `${nameOnRemote(published)} has ${plural(missing.length, "commit")} that it lacks (${someOf(missing.map(({ id }) => id.slice(0, 10)))})`;
    if (own?.tip && nameOnRemote(own) === nameOnRemote(published))
      throw new Setback("PUSH_REJECTED", `${has}, and a push erases nobody's commits.`, syncing(this.project, offer));
    const next = treeward("push", lease, "--branch", unquoted("<name>"));
    throw new Setback("BRANCH_IN_USE", `${has}. Choose another name.`, [next], { isFinal: true });
  }

  /**
   * Asked before the push, so that a forge that fails leaves nothing half done. Undefined if no forge is to be used.
   */
  private async lookUpRequest(refs: Ref[], offer: Offer, published: Published) {
    const { project, options } = this;
    if (!options.opensRequest && !isOpen(published.request)) return undefined;
    const base = await baseOf(project, refs, offer);
    const hasNewBase =
      published.base !== undefined && published.request?.base === published.base && published.base !== base;
    if (!options.opensRequest && !hasNewBase) return undefined;
    const remote = remoteOfTarget(project, refs, offer.lease) ?? published.remote;
    const forge = await forgeOf(project, { base: remote, head: published.remote });
    if (!forge) return undefined;
    const [request] = await updateRequests(project, forge, remote, [{ source: offer.lease, published }]);
    if (request?.state === "merged" && published.request?.state !== "merged")
      throw new Setback("PUSH_REJECTED", `Its request #${request.number} has just been merged.`, [
        treeward("sync", offer.lease),
      ]);
    return { forge, remote, base, request: isOpen(request) ? request : undefined, hasNewBase };
  }

  private async sendAndLog(offer: Offer, published: Published): Promise<string | undefined> {
    const { project } = this;
    const { remote, branch } = published;
    await amendOrigin(project, offer.lease.leaseId, () => ({ pushingTo: { remote, branch, commit: offer.tip } }));
    const what = `${titleOf(offer.lease)} to ${nameOnRemote(published)}`;
    const log = <Result>(write: () => Result) => bestEffort(project, "logging a push", write);
    // Written first, and as done: after a kill the push may have got through, and a plain undo must stop at it.
    const id = await log(() =>
      addEntry(project, {
        kind: "push",
        actor: project.actor ?? UNASKED,
        summary: `Began to push ${what}, which may have got through`,
        isDone: true,
        leases: [loggedLease(offer.lease)],
        refs: [{ name: nameOnRemote(published), from: published.tip ?? null, to: offer.tip }],
        detail: { operator: thisProcess() },
      }),
    );
    const link = await send(project, offer, published).catch(async (error) => {
      if (id) await log(() => dropEntry(project, id));
      await amendOrigin(project, offer.lease.leaseId, () => ({ pushingTo: undefined }));
      throw error;
    });
    if (id) await log(() => changeEntry(project, id, { summary: `Pushed ${what}, which cannot be undone` }));
    return link;
  }

  private async record(offer: Offer, published: Published, found: KnownRequest | undefined): Promise<Publication> {
    const { project } = this;
    const { local, remote, branch, base } = published;
    const known = found ?? (isOpen(published.request) ? published.request : undefined);
    // What CI has said was about the commit before.
    const request =
      known && known.head !== offer.tip ? { ...known, head: offer.tip, checks: null, ownFailures: [] } : known;
    const theirs = await likenessesOfOthers(project, published, offer.against);
    const pushed = { local, remote, branch, commit: offer.tip, base, theirs, request };
    await amendOrigin(project, offer.lease.leaseId, () => ({ pushed, pushingTo: undefined }));
    await tellOfFailedCi(project, offer.lease.leaseId);
    // Git keeps no remote-tracking branch for one that a single-branch clone does not fetch.
    await tryGit(project.mainDir, ["update-ref", "-m", "update by push", trackingRefOf(pushed), offer.tip]);
    return pushed;
  }

  private async propose(
    offer: Offer,
    pushed: Publication,
    review: { forge: Forge; base: string; hasNewBase: boolean },
  ) {
    const { project, options } = this;
    const { forge, base, hasNewBase } = review;
    let { request } = pushed;
    if (request && hasNewBase) {
      await forge.changeBase(request.number, base);
      request = { ...request, base };
    } else if (!request && options.opensRequest) {
      const { branch } = pushed;
      const isDraft = Boolean(options.isDraft);
      const opened = await forge.open({ branch, base, isDraft, ...(await describe(project, offer)) });
      const unreviewed = { mergeCommit: null, checks: null, ownFailures: [], review: null };
      request = asKnown(forge, {
        ...opened,
        ...unreviewed,
        branch,
        base,
        head: offer.tip,
        state: isDraft ? "draft" : "open",
      });
    }
    await amendOrigin(project, offer.lease.leaseId, () => ({ pushed: { ...pushed, base, request } }));
    return request && { request, url: request.url };
  }
}

async function requireOffer(project: Project, candidate: Candidate): Promise<Offer> {
  const { lease, branch, tip, standing, borrowed, isMerged } = candidate;
  const final = (message: string) => new Setback("PUSH_REJECTED", message, [], { isFinal: true });
  const found = candidate.kind === "live" && requireActive(project, candidate.lease) && candidate.found;
  const folder = found ? found.folder : undefined;
  if (found && candidate.kind === "live") await requireCommitted(project, candidate.lease, found);
  if (isMerged) throw final("It has been merged, and has gained nothing since.");
  if (!tip || standing.ahead === 0) throw final(`It has no commits that ${standing.target ?? "its target"} lacks.`);
  if (!branch)
    throw new Setback(
      "PUSH_REJECTED",
      "It is on no branch.",
      folder ? [gitIn(folder.path, "switch", "-c", flatten(lease.rid))] : [],
    );
  if (mergeBasesOf(borrowed).length > 0 || borrowed.entangled?.length) {
    const message =
      "Its history has commits that are not its own to bring, since they were merged, rewritten or undone.";
    throw new Setback("PUSH_REJECTED", message, syncing(project, candidate));
  }
  return { ...candidate, branch, tip };
}

/** Refuses uncommitted work as `land` does. `push` has no `-m`, so its advice is a `git commit`. */
async function requireCommitted(project: Project, lease: Lease, found: Survey): Promise<void> {
  await commitWork(project, lease, found, { warn() {} }).catch((error) => {
    const [, message] = (error instanceof Setback && error.details.retryWith) || [];
    if (!message) throw error;
    const { paths = [] } = error.details;
    const inTree = (...args: string[]) => gitIn(found.folder.path, "--literal-pathspecs", ...args);
    const untracked = found.holdings.work.flatMap(({ kind, paths }) => (kind === "untracked" ? paths : []));
    const commit = [
      ...(untracked.length > 0 ? [inTree("add", "--", ...untracked.slice(0, MOST_PATHS_IN_ADVICE))] : []),
      inTree("commit", "--all", "-m", message),
    ];
    throw new Setback("HOLDS_WORK", error.message, error.nextActions.length > 0 ? error.nextActions : commit, {
      paths,
    });
  });
}

async function requireUnmoved({ mainDir }: Project, { branch, tip }: Offer): Promise<void> {
  const now = await resolveCommit(mainDir, HEADS + branch);
  if (!now || !(await isContained(mainDir, tip, [now])))
    throw new Setback("TARGET_MOVED", "It was discarded, reset or rewritten while the checks ran.", []);
}

/** From the lease's task, and the messages of its own commits. */
async function describe(
  { mainDir }: Project,
  { lease, tip, against, borrowed }: Offer,
): Promise<Pick<Proposal, "title" | "body">> {
  const range = [tip, ...[...against, ...borrowedTips(borrowed)].map((commit) => `^${commit}`), "--"];
  const listing = ["rev-list", "--reverse", "--no-merges", "--no-commit-header", "--encoding=UTF-8", "--format=%x00%B"];
  const messages = (await gitRecords(mainDir, [...listing, ...range])).map((message) => message.trim());
  const [subject = "", ...rest] = messages[0]?.split("\n") ?? [];
  const [task = "", ...details] = lease.purpose?.trim().split("\n") ?? [];
  const commits =
    messages.length > 1
      ? messages.map((message) => `- ${message.replaceAll(/\n(?=.)/g, "\n  ")}`)
      : [task && task !== subject ? messages[0] : rest.join("\n")];
  return {
    title: (task || subject || lease.rid).slice(0, MOST_TITLE_LENGTH),
    body: [details.join("\n"), ...commits]
      .map((part) => part?.trim())
      .filter(Boolean)
      .join("\n\n"),
  };
}

function aboutNoTool(remote: string, link: string | undefined): string {
  const way = link ? `Open it at ${link}` : "Open it on the forge's own pages.";
  return `No request was opened, since none of gh, glab and tea is set up for ${remote}. ${way}`;
}

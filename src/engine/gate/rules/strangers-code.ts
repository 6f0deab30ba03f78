// Whether a call would run setup, checks or git's hooks on a stranger's commit. The person has accepted those commands,
// but not the install scripts and tests that such a commit gives them to run.

import type { Project } from "../../config/project";
import { projectDespiteErrors } from "../../config/project";
import { prepareCommands, usableCommands } from "../../config/trust";
import { checksFor } from "../../landing/check-source";
import { GitHabits } from "../../landing/git-habits";
import { lastLanding } from "../../landing/undo";
import { findLeaseOrBranch } from "../../lifecycle/branches";
import { findLiveOrCollected, wasCollected } from "../../lifecycle/collected";
import type { CheckoutOptions } from "../../lifecycle/start";
import { foreseeStart, readCheckoutName } from "../../lifecycle/start";
import { Strangers } from "../../lifecycle/strangers";
import { publishedAs } from "../../lineage/published";
import { targetOf } from "../../lineage/target";
import type { Location } from "../../platform/git/locate";
import { commitsOfBranch, headIn, onRemotes, remoteTrunks, resolveCommit, tipOf } from "../../platform/git/refs";
import { repositoryAt } from "../../platform/git/repository";
import { mapLimited } from "../../platform/parallel";
import { earlierWork } from "../../sessions/dispatch/earlier-work";
import { endedLeases, loadEnded } from "../../state/ended";
import type { KeptBranch } from "../../state/kept-branches";
import { isKeptBranch, keptBranches } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import { isEnded } from "../../state/lease";
import { findAny, findRestorable, matchLive } from "../../state/lookup";
import type { Origin } from "../../state/origin";
import { liveLeases } from "../../state/store";
import { hasCheckoutHook, relativeHooksFolder } from "../../tree/checkout-hook";
import { hasCommandsLeft } from "../../tree/setup/setup";
import { treeStateOf } from "../../tree/tree-state";
import type { StrangersCode } from "../conduct";
import type { GateContext, Invocation } from "../request";
import type { FullyRead } from "./aimed-leases";
import { entriesAimedAt, isFullyRead, namesIn, unlessNotFound } from "./aimed-leases";
import { LineSoFar } from "./line-so-far";

const START_FLAGS = ["base", "from", "branch", "checkout"];

/** Undefined where it would run something, and the line does not tell on what. */
type Answer = boolean | undefined;

export async function runsStrangersCode(
  when: StrangersCode,
  context: GateContext,
  project: Project,
  invocation: Invocation,
): Promise<Answer> {
  if (when === "strangers-landing") return landsStranger(project, invocation);
  if (when === "strangers-sync" || when === "strangers-check") return worksOnStranger(when, project, invocation);
  if (when === "strangers-exec") return execRestoresStranger(project, invocation);
  if (!(await runsInNewTree(project))) return false;
  const { after } = invocation;
  if ((when === "strangers-start" || when === "strangers-restore") && (await hasStrangersHook(project, after)))
    return true;
  if (when === "strangers-start") return startsAtStranger(context, project, invocation);
  // Its request comes on stdin.
  if (when === "strangers-request") return true;
  if (!isFullyRead(invocation)) return undefined;
  if (invocation.args.has("id") && invocation.args.get("id") === undefined) return undefined;
  if (when === "strangers-undo") return undoRestoresStranger(context, project, invocation);
  const named = namesIn(invocation);
  if (when === "strangers-restore")
    return holdStranger(
      project,
      named.flatMap((name) => unlessNotFound(() => findRestorable(project, name))),
    );
  const unfinished = named
    .flatMap((name) => matchLive(project, name) ?? [])
    .filter((lease) => hasCommandsLeft(project, lease));
  if (unfinished.length === 0) return false;
  const soFar = await LineSoFar.of(project, await Strangers.of(project), after);
  return (await receiveStranger(project, soFar, unfinished)) || holdStranger(project, unfinished);
}

/** For a client's own worktree feature. Under the name of an earlier tree, it goes on with that one's branch. */
export async function isolatesStranger({ agent, call }: GateContext, location: Location, name = ""): Promise<boolean> {
  const project = projectDespiteErrors(await repositoryAt(location));
  if (!(await runsInNewTree(project)) || liveLeases(project).find(({ hookName }) => hookName === name)) return false;
  if (await hasStrangersHook(project)) return true;
  const kept = keptBranches(project).find(({ hookName }) => hookName === name);
  if (kept && (await holdStranger(project, [kept]))) return true;
  const options = await agent.nativeWorktrees?.checkoutOptions({ ...call, name, for: "session" }, project.mainCheckout);
  return isStrangersStart(project, options ?? {});
}

async function runsInNewTree(project: Project): Promise<boolean> {
  const { prepare = [], setup = [], teardown = [], resources = {} } = usableCommands(project);
  return (
    [prepare, setup, teardown, Object.keys(resources)].some(({ length }) => length > 0) || hasCheckoutHook(project)
  );
}

/** Git takes the hook for a new tree from the caller's checkout, wherever the tree starts. */
async function hasStrangersHook(project: Project, after: Invocation["after"] = []): Promise<boolean> {
  if (!(await relativeHooksFolder(project)) || !(await hasCheckoutHook(project))) return false;
  const head = await resolveCommit(project.callerDir, "HEAD");
  const strangers = await Strangers.of(project);
  if (await (await LineSoFar.of(project, strangers, after)).redirects("HEAD", project.callerDir)) return true;
  return head !== undefined && strangers.areBehind([head]);
}

async function startsAtStranger(
  { call }: GateContext,
  project: Project,
  { args, dir, after }: Invocation,
): Promise<Answer> {
  if (args.get("isolation") === "none") return false;
  const line = call.action.kind === "shell" ? call.action.command : "";
  // A word such as --pr=$(cat number) cannot be read at all, and so is not among the arguments.
  const isHidden = (flag: string) => new RegExp(`--${flag}=\\S*[$\`]`).test(line);
  if (args.has("pr") || isHidden("pr")) return true;
  const given = START_FLAGS.filter((flag) => args.has(flag));
  const isUnread = START_FLAGS.some(isHidden) || given.some((flag) => args.get(flag) === undefined);
  if (isUnread || (dir === undefined && given.length > 0))
    return (await LineSoFar.of(project, await Strangers.of(project), after)).hasStranger || undefined;

  const [from, checkout, rid, role] = ["from", "checkout", "rid", "role"].map((flag) => args.get(flag));
  const { branch = args.get("branch"), ...named } = checkout ? await readCheckoutName(project, checkout) : {};
  const options: CheckoutOptions = { base: args.get("base"), withChanges: args.has("with-changes"), ...named };
  if (from) [options.from] = unlessNotFound(() => findAny(project, { name: from, dir: project.callerDir }));
  const isOpenDispatch = (args.has("prompt") || args.has("prompt-file")) && given.length === 0 && !options.withChanges;
  if (isOpenDispatch && rid && role) options.from = (await earlierWork(project, rid, role))?.from;
  return isStrangersStart(project, options, branch, after);
}

async function isStrangersStart(
  project: Project,
  options: CheckoutOptions,
  branch?: string,
  after: Invocation["after"] = [],
): Promise<boolean> {
  const strangers = await Strangers.of(project);
  const { refs, trunksRemote } = strangers;
  const { remotes, commit, baseRef } = await foreseeStart(project, refs, options, branch);
  const soFar = await LineSoFar.of(project, strangers, after);
  if (commit === undefined && soFar.hasStranger) return true;
  for (const name of [baseRef, branch]) if (name && (await soFar.redirects(name, project.callerDir))) return true;
  if (options.from && (await receiveStranger(project, soFar, [options.from]))) return true;
  // In a fork, each new branch's name is first looked for on the remote that the person cloned.
  const isNewName =
    branch !== undefined && !options.existingBranch && !options.base && onRemotes(refs, branch).length === 0;
  const expected = [trunksRemote, ...(isNewName ? [remoteTrunks(refs)[0]?.remote] : [])];
  if (isNewName && !tipOf(refs, branch)) {
    if (soFar.hasUnreadName) return true;
    remotes.push(...soFar.remotes);
  }
  if (remotes.some((remote) => !expected.includes(remote))) return true;
  return commit !== undefined && strangers.areBehind([commit], options.from ? [options.from] : []);
}

function undoRestoresStranger(context: GateContext, project: Project, invocation: FullyRead): Promise<boolean> {
  const ids = entriesAimedAt(context, project, invocation).flatMap((entry) => {
    if (!entry || entry.checkout) return [];
    return (entry.detail.move ? lastLanding(project, { entryId: entry.id }) : entry.leases).map(
      ({ leaseId }) => leaseId,
    );
  });
  return restoresStranger(project, ids);
}

/** Where the line does not tell the lease, it may be any that was collected. */
async function execRestoresStranger(project: Project, invocation: Invocation): Promise<boolean> {
  if (invocation.args.has("all")) return false;
  const meant = isFullyRead(invocation)
    ? namesIn(invocation).flatMap((name) => unlessNotFound(() => findLiveOrCollected(project, name)))
    : loadEnded(project, endedLeases(project).ids());
  const collected = meant.filter(isEnded).filter((lease) => wasCollected(project, lease));
  if (collected.length === 0 || !(await runsInNewTree(project))) return false;
  return (await hasStrangersHook(project, invocation.after)) || holdStranger(project, collected);
}

/** An undo may take their commits off the trunk before it sets their trees up. */
function restoresStranger(project: Project, leaseIds: string[]): Promise<boolean> {
  return holdStranger(project, loadEnded(project, leaseIds), false);
}

async function landsStranger(project: Project, invocation: Invocation): Promise<Answer> {
  const { args } = invocation;
  const into = args.get("into");
  const read = isFullyRead(invocation) && !args.has("all") ? invocation : undefined;
  const sources = sourcesOf(project, invocation);
  if (args.has("undo")) {
    if (!(await runsInNewTree(project))) return false;
    if (!read) return undefined;
    const leaseId = read.leaseNames.length > 0 ? sources[0]?.leaseId : undefined;
    return restoresStranger(
      project,
      lastLanding(project, { leaseId, into }).map((arrival) => arrival.leaseId),
    );
  }

  const strangers = await Strangers.of(project);
  const soFar = await LineSoFar.of(project, strangers, invocation.after);
  // `--all` leaves these to be named.
  const landing = sources.filter(({ opened }) => !args.has("all") || opened !== "request");
  for (const [target, group] of Map.groupBy(landing, (one) => into ?? targetOf(project, strangers.refs, one))) {
    if (target === null || !(await runsInLanding(project, target))) continue;
    const tips = [...(await tipsOf(project, strangers, group)), ...commitsOfBranch(strangers.refs, target).slice(0, 1)];
    if ((await strangers.areBehind(tips, group)) || (await receiveStranger(project, soFar, group))) return true;
  }
  return false;
}

/** `sync` runs `prepare` and git's hooks. `check` and `push` run the checks, and a push git's hook too. */
async function worksOnStranger(when: StrangersCode, project: Project, invocation: Invocation): Promise<boolean> {
  const isLeftToBeNamed = ({ opened }: Origin) =>
    when === "strangers-sync" && invocation.args.has("all") && opened === "request";
  const sources = sourcesOf(project, invocation).filter((source) => !isLeftToBeNamed(source));
  const strangers = await Strangers.of(project);
  const soFar = await LineSoFar.of(project, strangers, invocation.after);
  for (const [target, group] of Map.groupBy(sources, (one) => targetOf(project, strangers.refs, one))) {
    if (target === null) continue;
    const prepares = when === "strangers-sync" && prepareCommands(project).length > 0;
    if (!prepares && !(await runsInLanding(project, target))) continue;
    const published = await mapLimited(group, (one) => publishedAs(project, strangers.refs, one));
    const arriving = [
      ...commitsOfBranch(strangers.refs, target).slice(0, 1),
      ...published.flatMap((one) => one?.tip ?? []),
    ];
    const tips = [...(await tipsOf(project, strangers, group)), ...arriving];
    if ((await strangers.areBehind(tips, group)) || (await receiveStranger(project, soFar, group))) return true;
  }
  return false;
}

/** The leases and kept branches that it names, or all of them if that cannot be read. */
function sourcesOf(project: Project, invocation: Invocation): (Lease | KeptBranch)[] {
  return isFullyRead(invocation) && !invocation.args.has("all")
    ? namesIn(invocation).flatMap((name) => unlessNotFound(() => findLeaseOrBranch(project, name)))
    : [...liveLeases(project).all(), ...keptBranches(project).all()];
}

async function runsInLanding(project: Project, target: string): Promise<boolean> {
  const habits = await GitHabits.of(project, target);
  const hasHooks = (["merge", "squash", "rebase"] as const).some((operation) => habits.isSteered(operation));
  if (hasHooks || habits.hasHooksInTree || habits.hasMergePrograms || habits.hasHook("post-merge")) return true;
  // Checks that nobody has accepted do not run: the landing is refused.
  const checks = await checksFor(project, target).catch(() => undefined);
  return Boolean(checks?.commands.length);
}

async function holdStranger(project: Project, leases: (Lease | KeptBranch)[], trunkVouches = true): Promise<boolean> {
  if (leases.length === 0) return false;
  const strangers = await Strangers.of(project);
  return strangers.areBehind(await tipsOf(project, strangers, leases), leases, trunkVouches);
}

/** Whether the line has brought a stranger's commit into one of them by then. */
async function receiveStranger(project: Project, soFar: LineSoFar, leases: (Lease | KeptBranch)[]): Promise<boolean> {
  for (const lease of leases) {
    if (lease.branch && (await soFar.redirects(lease.branch, project.mainDir))) return true;
    if (!isKeptBranch(lease) && !isEnded(lease) && (await soFar.redirects("HEAD", lease.path))) return true;
  }
  return false;
}

/** Each commit that their trees are at, or may come back at. */
async function tipsOf(project: Project, { refs }: Strangers, leases: (Lease | KeptBranch)[]): Promise<string[]> {
  const tips = leases.map(({ branch }) => tipOf(refs, branch));
  for (const lease of leases) {
    if (isKeptBranch(lease)) continue;
    if (isEnded(lease)) tips.push(lease.ending.tip ?? lease.baseCommit, tipOf(refs, lease.ending.branch));
    else {
      const { gitDir } = await treeStateOf(project, lease);
      tips.push((gitDir && (await headIn(gitDir)).tip) || lease.baseCommit);
    }
  }
  return tips.filter((tip) => tip !== undefined);
}

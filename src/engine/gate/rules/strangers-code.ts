// Whether a call would run setup, checks or git's hooks on a stranger's commit. The person has accepted those commands,
// but not the install scripts and tests that such a commit gives them to run.

import type { Project } from "../../config/project";
import { projectDespiteErrors } from "../../config/project";
import { usableCommands } from "../../config/trust";
import { checksFor } from "../../landing/check-source";
import { GitHabits } from "../../landing/git-habits";
import { lastLanding } from "../../landing/undo";
import { findLeaseOrBranch } from "../../lifecycle/branches";
import type { CheckoutOptions } from "../../lifecycle/start";
import { foreseeStart, readCheckoutName } from "../../lifecycle/start";
import { Strangers } from "../../lifecycle/strangers";
import { targetOf } from "../../lineage/target";
import type { Location } from "../../platform/git/locate";
import { commitsOfBranch, headIn, onRemotes, remoteTrunks, resolveCommit, tipOf } from "../../platform/git/refs";
import { repositoryAt } from "../../platform/git/repository";
import { earlierWork } from "../../sessions/dispatch/earlier-work";
import { loadEnded } from "../../state/ended";
import type { KeptBranch } from "../../state/kept-branches";
import { isKeptBranch, keptBranches } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import { isEnded } from "../../state/lease";
import { findAny, findRestorable, matchLive } from "../../state/lookup";
import { liveLeases } from "../../state/store";
import { hasCheckoutHook, relativeHooksFolder } from "../../tree/checkout-hook";
import { hasCommandsLeft } from "../../tree/setup/setup";
import { treeStateOf } from "../../tree/tree-state";
import type { StrangersCode } from "../conduct";
import type { GateContext, Invocation } from "../request";
import type { FullyRead } from "./aimed-leases";
import { entriesAimedAt, isFullyRead, namesIn, unlessNotFound } from "./aimed-leases";

const START_FLAGS = ["base", "from", "branch", "checkout"];
/** By these, the same line may bring the commit that it then starts from, and which is not here yet to be judged. */
const BRINGS_COMMITS =
  /\bgit\b[^;&|\n]*\s(?:(?:fetch|pull)\s[^;&|\n]*(?:\S:\S|\/\d+\/head)|remote\s+add\s)|\b(?:gh pr|glab mr) checkout\b|\bFETCH_HEAD\b/;

/** Undefined where it would run something, and the line does not tell on what. */
type Answer = boolean | undefined;

export async function runsStrangersCode(
  when: StrangersCode,
  context: GateContext,
  project: Project,
  invocation: Invocation,
): Promise<Answer> {
  if (when === "strangers-landing") return landsStranger(project, invocation);
  if (!(await runsInNewTree(project))) return false;
  if ((when === "strangers-start" || when === "strangers-restore") && (await hasStrangersHook(project))) return true;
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
  const live = named.flatMap((name) => matchLive(project, name) ?? []);
  return holdStranger(
    project,
    live.filter((lease) => hasCommandsLeft(project, lease)),
  );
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
async function hasStrangersHook(project: Project): Promise<boolean> {
  if (!(await relativeHooksFolder(project)) || !(await hasCheckoutHook(project))) return false;
  const head = await resolveCommit(project.callerDir, "HEAD");
  return head !== undefined && (await Strangers.of(project)).areBehind([head]);
}

async function startsAtStranger({ call }: GateContext, project: Project, { args, dir }: Invocation): Promise<Answer> {
  if (args.get("isolation") === "none") return false;
  const line = call.action.kind === "shell" ? call.action.command : "";
  // A word such as --pr=$(cat number) cannot be read at all, and so is not among the arguments.
  const isHidden = (flag: string) => new RegExp(`--${flag}=\\S*[$\`]`).test(line);
  if (args.has("pr") || isHidden("pr")) return true;
  const given = START_FLAGS.filter((flag) => args.has(flag));
  if ((given.length > 0 || args.has("with-changes")) && BRINGS_COMMITS.test(line)) return true;
  if (START_FLAGS.some(isHidden) || given.some((flag) => args.get(flag) === undefined)) return undefined;
  if (dir === undefined && given.length > 0) return undefined;

  const [from, checkout, rid, role] = ["from", "checkout", "rid", "role"].map((flag) => args.get(flag));
  const { branch = args.get("branch"), ...named } = checkout ? await readCheckoutName(project, checkout) : {};
  const options: CheckoutOptions = { base: args.get("base"), withChanges: args.has("with-changes"), ...named };
  if (from) [options.from] = unlessNotFound(() => findAny(project, { name: from, dir: project.callerDir }));
  const isOpenDispatch = (args.has("prompt") || args.has("prompt-file")) && given.length === 0 && !options.withChanges;
  if (isOpenDispatch && rid && role) options.from = (await earlierWork(project, rid, role))?.from;
  return isStrangersStart(project, options, branch);
}

async function isStrangersStart(project: Project, options: CheckoutOptions, branch?: string): Promise<boolean> {
  const strangers = await Strangers.of(project);
  const { refs, trunksRemote } = strangers;
  const { remotes, commit } = await foreseeStart(project, refs, options, branch);
  // In a fork, each new branch's name is first looked for on the remote that the person cloned.
  const isNewName =
    branch !== undefined && !options.existingBranch && !options.base && onRemotes(refs, branch).length === 0;
  const expected = [trunksRemote, ...(isNewName ? [remoteTrunks(refs)[0]?.remote] : [])];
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

/** An undo may take their commits off the trunk before it sets their trees up. */
function restoresStranger(project: Project, leaseIds: string[]): Promise<boolean> {
  return holdStranger(project, loadEnded(project, leaseIds), false);
}

async function landsStranger(project: Project, invocation: Invocation): Promise<Answer> {
  const { args } = invocation;
  const into = args.get("into");
  const read = isFullyRead(invocation) && !args.has("all") ? invocation : undefined;
  const sources = read
    ? namesIn(read).flatMap((name) => unlessNotFound(() => findLeaseOrBranch(project, name)))
    : [...liveLeases(project).all(), ...keptBranches(project).all()];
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
  // `--all` leaves these to be named.
  const landing = sources.filter(({ opened }) => !args.has("all") || opened !== "request");
  for (const [target, group] of Map.groupBy(landing, (one) => into ?? targetOf(project, strangers.refs, one))) {
    if (target === null || !(await runsInLanding(project, target))) continue;
    const tips = [...(await tipsOf(project, strangers, group)), ...commitsOfBranch(strangers.refs, target).slice(0, 1)];
    if (await strangers.areBehind(tips, group)) return true;
  }
  return false;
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

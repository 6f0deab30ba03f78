// All checkouts share the stash, the branches and the config. A holder changes only its own part of them unasked.

import { join } from "node:path";
import { readGateRules } from "../../config/files";
import type { Decision } from "../../grants/decision";
import { canonical } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { branchIn, HEADS } from "../../platform/git/refs";
import type { Repository } from "../../platform/git/repository";
import { allCheckouts, repositoryAt } from "../../platform/git/repository";
import { askGit } from "../../platform/git/run";
import { changedPaths } from "../../platform/git/status";
import { spell, treeward } from "../../platform/next-action";
import { isWithin } from "../../platform/paths";
import { quote } from "../../platform/text";
import { GLOB, hasHole } from "../../shell/holes";
import type { BranchChange, Risk, SettingChange, StashChange } from "../../shell/risks";
import { isAboutGit, isBase } from "../../shell/risks";
import { keptBranches } from "../../state/kept-branches";
import type { Lease } from "../../state/lease";
import { label } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { listStash, stashesMadeIn, takenBy } from "../../tree/stashes";
import type { GateContext } from "../request";
import { askThePerson } from "../request";

interface Objection {
  subject: string;
  effect: string;
  /** How to get the same without touching what others rely on. */
  localWay?: string;
}

export async function judgeSharedGit(
  context: GateContext,
  risks: Risk[],
  written: string[],
): Promise<Decision | undefined> {
  const { location, leases } = context;
  if (!location) return undefined;
  const repository = await repositoryAt(location);
  const inRepository: Risk[] = [];
  for (const risk of risks.filter(isAboutGit)) {
    const there = await locate(risk.dir);
    if (there && canonical(there.commonDir) === repository.commonDir) inRepository.push(risk);
  }
  const own = liveLeases(repository).scan(leases.map(({ leaseId }) => leaseId)).records;
  const isShared = ({ file }: SettingChange) =>
    file === undefined || canonical(file) === join(repository.commonDir, "config");
  const objection =
    aboutSettings(own, inRepository.filter((risk) => risk.kind === "setting").filter(isShared)) ??
    aboutGitFiles(repository, written) ??
    aboutBranches(
      repository,
      own,
      (await Promise.all(inRepository.filter((risk) => risk.kind === "branch").map(byName))).flat(),
    ) ??
    (await aboutStash(
      repository,
      own,
      inRepository.filter((risk) => risk.kind === "stash"),
    ));
  if (!objection || !(await readGateRules(repository)).fence) return undefined;
  const decision = askThePerson(context, objection.subject, objection.effect);
  return objection.localWay ? { ...decision, why: `${decision.why} ${objection.localWay}` } : decision;
}

function aboutSettings(own: Lease[], changes: SettingChange[]): Objection | undefined {
  const ownSections = own.flatMap(branchesOf).map((branch) => `branch.${branch}`);
  const isOwn = (name = "") => ownSections.includes(name.slice(0, name.lastIndexOf("."))) || ownSections.includes(name);
  const change = changes.find(({ name, subcommand }) => subcommand === "remote" || !isOwn(name));
  if (!change) return undefined;
  const { subcommand, name, value } = change;
  if (subcommand === "remote") {
    const localWay = value && `An address needs no remote: git fetch ${quote(value)} BRANCH`;
    return { subject: "git remote", effect: "changes the remotes of every checkout", localWay };
  }
  const localWay =
    name && value !== undefined ? `To set it for one command: git -c ${quote(`${name}=${value}`)} COMMAND` : undefined;
  return { subject: "git config", effect: `changes ${name ?? "the config"} for every checkout`, localWay };
}

function aboutGitFiles({ commonDir }: Repository, written: string[]): Objection | undefined {
  const shared = ["config", "packed-refs", "refs"].map((name) => join(commonDir, name));
  const file = written.map(canonical).find((path) => shared.some((top) => isWithin(top, path)));
  return file ? { subject: file, effect: `changes ${file}, which every checkout shares` } : undefined;
}

/** Only git can tell which branches a rewrite of history reaches. If it cannot, any may be meant. */
async function byName(change: BranchChange): Promise<BranchChange[]> {
  const { dir, among } = change;
  if (!among) return [change];
  const list = (filters: string[]) => askGit(dir, ["for-each-ref", "--format=%(refname:lstrip=2)", ...filters, HEADS]);
  // The line may have yet to fetch the base.
  const names = (await list(among)) ?? (await list(among.filter((filter) => !isBase(filter))));
  return names?.split("\n").map((name) => ({ ...change, name })) ?? [change];
}

function aboutBranches(repository: Repository, own: Lease[], changes: BranchChange[]): Objection | undefined {
  if (changes.length === 0) return undefined;
  const others = othersBranches(repository, own);
  for (const { name, action, isForced, isUnchecked, among, bySetting } of changes) {
    const [branch, whose] =
      name === undefined
        ? ([...others].find(([, { isCheckedOut }]) => isUnchecked || !isCheckedOut) ?? [])
        : [name, others.get(name)];
    // Git itself will not delete a branch that has commits of its own, and the rest of such a line may be harmless.
    if (!whose || (name === undefined && !isForced)) continue;
    if (among && !isUnchecked && whose.isCheckedOut) continue;
    const verb = { delete: "deletes", move: "moves", take: "checks out" }[action];
    const effect =
      name === undefined
        ? `${verb} a branch that cannot be read, perhaps ${branch}, ${whose.text}`
        : `${verb} ${name}, ${whose.text}`;
    const localWay = bySetting
      ? `To leave it where it is: git -c ${bySetting}=false COMMAND`
      : action === "take"
        ? `To work from its tip: git switch --detach ${quote(name ?? "BRANCH")}`
        : action === "move"
          ? `To get your work there: ${spell(treeward("land"))}`
          : undefined;
    return { subject: `The branch ${name ?? branch}`, effect, localWay };
  }
  return undefined;
}

/** Those that another lease has or has left for merging, and those that are checked out elsewhere. */
function othersBranches(repository: Repository, own: Lease[]): Map<string, { text: string; isCheckedOut?: boolean }> {
  const isOther = ({ leaseId }: { leaseId: string }) => !own.some((lease) => lease.leaseId === leaseId);
  const others: ReturnType<typeof othersBranches> = new Map();
  for (const other of [...keptBranches(repository).where(isOther), ...liveLeases(repository).where(isOther)]) {
    if (other.branch) others.set(other.branch, { text: `the branch of lease ${label(other)}` });
  }
  for (const { path, gitDir } of allCheckouts(repository)) {
    const branch = own.some((lease) => lease.path === path) ? undefined : branchIn(gitDir);
    if (branch) others.set(branch, { text: `the branch that ${path} is on`, isCheckedOut: true });
  }
  return others;
}

async function aboutStash(
  repository: Repository,
  own: Lease[],
  changes: StashChange[],
): Promise<Objection | undefined> {
  if (changes.every(({ action }) => action === "push")) return undefined;
  const [stash, ...made] = await Promise.all([
    listStash(repository),
    ...own.map(({ gitDir, branch, createdAt }) =>
      gitDir ? stashesMadeIn(repository, gitDir, [branch, branchIn(gitDir) ?? null], createdAt) : [],
    ),
  ]);
  const ownEntries = made.flat();
  const isForeign = ({ commit }: { commit: string }) => !ownEntries.some((entry) => entry.commit === commit);
  if (!stash.some(isForeign)) return undefined;
  const taken = takenBy(changes, stash, await pushesAnything(changes)).find(({ entry }) => isForeign(entry));
  if (!taken) return undefined;
  const [first] = ownEntries;
  return {
    subject: `git stash ${taken.action}`,
    effect: `takes stash@{${stash.indexOf(taken.entry)}} (${taken.entry.message}), an entry that another checkout made`,
    localWay: first
      ? `Your own is: git stash ${taken.action === "pop" ? "pop" : "drop"} ${quote(first.name)}`
      : `You have no entry in the stash. To put work aside, commit it, or run: ${spell(treeward("checkpoint"))}`,
  };
}

/** With nothing to stash, `git stash; git pull; git stash pop` pops someone else's entry. */
async function pushesAnything(changes: StashChange[]): Promise<boolean> {
  const push = changes.find(({ action }) => action === "push");
  if (!push || push.mayBeEmpty || push.paths?.some(hasHole)) return false;
  const pathspecs = push.paths?.map((path) => path.replaceAll(GLOB, ""));
  return (
    (await changedPaths(push.dir, { withUntracked: Boolean(push.withUntracked), pathspecs }).catch(() => [])).length > 0
  );
}

function branchesOf({ branch, gitDir }: Lease): string[] {
  return [branch, gitDir && branchIn(gitDir)].filter((name) => typeof name === "string");
}

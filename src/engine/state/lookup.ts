// From what a person typed to one lease.

import { basename, resolve } from "node:path";
import { TreewardError } from "../platform/errors";
import { canonical } from "../platform/files";
import { branchIn } from "../platform/git/refs";
import type { HasState } from "../platform/layout";
import { standsFor } from "../platform/naming";
import type { CommandLine } from "../platform/next-action";
import { treeward } from "../platform/next-action";
import { expandHome, isWithin } from "../platform/paths";
import { endedLeases, endedNamed, loadEnded } from "./ended";
import { keptBranches } from "./kept-branches";
import type { EndedLease, Lease } from "./lease";
import { label } from "./lease";
import { leaseIdAt } from "./marker";
import { liveLeases } from "./store";

/** A shorter one could be a mistyped rid, such as "7", and would hit a lease at random. */
const ID_PREFIX = /^[0-9a-f]{4,}$/;

export interface LeaseName {
  /** An id or its prefix, a rid, a branch or a path. Undefined means the lease around `dir`. */
  name: string | undefined;
  dir: string;
}

/** The command needs a lease, was given none, and does not stand in one. */
export class NoLeaseNamed extends TreewardError {}

export function findLive(state: HasState, wanted: LeaseName): Lease {
  const lease = matchLive(state, wanted);
  if (lease) return lease;
  const [ended] = matchEnded(state, wanted);
  if (!ended) throw notFound(state, wanted, treeward("list"));
  throw new TreewardError("LEASE_NOT_FOUND", `Lease ${label(ended)} has ended.`, [treeward("restore", ended)]);
}

/** A live lease comes before an ended one of the same name. */
export function findAny(state: HasState, wanted: LeaseName): Lease {
  return matchLive(state, wanted) ?? findEnded(state, wanted);
}

/** Finds a live lease, an ended one, or the lease of a kept branch, as `status` and `--from` do. */
export function findAttempt(state: HasState, wanted: LeaseName): Lease {
  requireOneAttempt(state, wanted);
  // Leases that ended earlier may have had its name too, but the board shows only the one that has left a branch.
  const [shown, ...alike] = keptBranches(state).where(({ name }) => standsFor(wanted.name, name));
  const ended = shown && alike.length === 0 ? loadEnded(state, [shown.leaseId])[0] : undefined;
  return matchLive(state, wanted) ?? ended ?? findEnded(state, wanted);
}

/** Falls back on a live lease, so that restoring twice is no error. */
export function findRestorable(state: HasState, wanted: LeaseName): Lease {
  const exact = theOne(wanted, endedExactly(state, wanted)) ?? liveExactly(state, wanted);
  return exact ?? theOne(wanted, matchEnded(state, wanted)) ?? findAny(state, wanted);
}

/** Empty if the name fits no live lease, or several. */
export function treesOfLeases(state: HasState, wanted: LeaseName | "all"): string[] {
  try {
    return (wanted === "all" ? liveLeases(state).all() : [findLive(state, wanted)]).map(({ path }) => path);
  } catch {
    return [];
  }
}

export function leaseAround(leases: Lease[], dir: string): Lease | undefined {
  const real = canonical(dir);
  const around = leases.filter(({ path }) => real.startsWith(path) && isWithin(path, real));
  return around.sort((a, b) => b.path.length - a.path.length)[0];
}

/** A prefix of an id counts only if no lease, live or ended, has that very name. */
export function matchLive(state: HasState, wanted: LeaseName): Lease | undefined {
  const { name, dir } = wanted;
  const exact = liveExactly(state, wanted);
  if (exact || name === undefined) return exact;
  const folder = liveLeases(state);
  if (name === "." || /^(\.\.?[/\\]|[/\\]|[a-z]:[/\\])/i.test(name))
    return leaseAround(folder.all(), pathOf(name, dir));
  const ids = startingWith(name, folder.ids());
  if (ids.length === 0 || endedExactly(state, wanted).length > 0) return undefined;
  // Through `get`, so that a damaged record is reported as such.
  return theOne(
    wanted,
    ids.flatMap((id) => folder.get(id) ?? []),
  );
}

function liveExactly(state: HasState, wanted: LeaseName): Lease | undefined {
  const { name, dir } = wanted;
  const folder = liveLeases(state);
  const byId = name !== undefined && folder.ids().includes(name) ? folder.get(name) : undefined;
  if (byId) return byId;
  const { records } = folder.scan();
  if (name === undefined) return leaseAround(records, dir);
  const path = pathOf(name, dir);
  const tiers = [
    records.filter((lease) => isCalled(name, lease) || lease.path === path || currentBranch(lease) === name),
    records.filter((lease) => standsFor(name, lease.branch)),
    records.filter((lease) => basename(lease.path) === name),
  ];
  return theOne(wanted, tiers.find((tier) => tier.length > 0) ?? []);
}

/** Throws if the name fits both a live lease and a kept branch. For the commands that take either. */
export function requireOneAttempt(state: HasState, { name }: LeaseName): void {
  const live = liveLeases(state).where((lease) => isCalled(name, lease));
  const kept = keptBranches(state).where(
    (one) => !one.isSideBranch && isCalled(name, one) && !live.some(({ leaseId }) => leaseId === one.leaseId),
  );
  if (live.length === 0 || kept.length === 0) return;
  throw ambiguous(name, [
    ...live.map(rowOf),
    ...kept.map(({ leaseId, rid, name, branch }) => `${leaseId}  ${name ?? rid}  ${branch}, which awaits merge`),
  ]);
}

function isCalled(typed: string | undefined, { rid, name }: Pick<Lease, "rid" | "name">): boolean {
  return standsFor(typed, rid) || standsFor(typed, name);
}

/** Asks git's folder, because an agent may have switched or renamed the branch that it was given. */
export function currentBranch({ gitDir, leaseId, branch }: Lease): string | null {
  return (gitDir && leaseIdAt(gitDir) === leaseId && branchIn(gitDir)) || branch;
}

function findEnded(state: HasState, wanted: LeaseName): EndedLease {
  const lease = theOne(wanted, matchEnded(state, wanted));
  if (!lease) throw notFound(state, wanted, treeward("list", "--all"));
  return lease;
}

function matchEnded(state: HasState, wanted: LeaseName): EndedLease[] {
  const exact = endedExactly(state, wanted);
  if (exact.length > 0 || wanted.name === undefined) return exact;
  return loadEnded(state, startingWith(wanted.name, endedLeases(state).ids()));
}

export function endedExactly(state: HasState, { name, dir }: LeaseName): EndedLease[] {
  if (name === undefined) return endedNamed(state, canonical(dir));
  const tiers = [
    () => (/^[\w-]+$/.test(name) ? loadEnded(state, [name]) : []),
    () => endedNamed(state, name),
    () => endedNamed(state, pathOf(name, dir)),
  ];
  return (
    tiers
      .values()
      .map((tier) => tier())
      .find((leases) => leases.length > 0) ?? []
  );
}

function startingWith(prefix: string, ids: string[]): string[] {
  return ID_PREFIX.test(prefix) ? ids.filter((id) => id.startsWith(prefix)) : [];
}

function theOne<Found extends Lease>({ name }: LeaseName, candidates: Found[]): Found | undefined {
  if (candidates.length < 2) return candidates[0];
  throw ambiguous(name, candidates.map(rowOf));
}

function rowOf({ leaseId, rid, name, path, status, ending }: Lease): string {
  return `${leaseId}  ${name ?? rid}  ${path}${status === "released" ? `  ended ${ending?.at}` : ""}`;
}

function ambiguous(name: string | undefined, rows: string[]): TreewardError {
  const heading = `"${name ?? "."}" fits ${rows.length} leases. Nothing was changed. Name one by its id:`;
  return new TreewardError("LEASE_AMBIGUOUS", [heading, ...rows.slice(0, 20).map((row) => `  ${row}`)].join("\n"));
}

function pathOf(name: string, dir: string): string {
  return canonical(resolve(dir, expandHome(name)));
}

function notFound(state: HasState, { name, dir }: LeaseName, next: CommandLine): TreewardError {
  const problem =
    name === undefined ? `${resolve(dir)} is not in a lease, so name one` : `No lease is called "${name}"`;
  const unread = liveLeases(state).scan().damaged[0]?.error;
  if (unread) {
    return new TreewardError(unread.code, `${problem}, unless it is this one: ${unread.message}`, unread.nextActions);
  }
  const Failure = name === undefined ? NoLeaseNamed : TreewardError;
  return new Failure("LEASE_NOT_FOUND", `${problem}. Nothing was changed.`, [next]);
}

// The leases a caller works in, found in a file read or two however many leases there are.

import { dirname, join, sep } from "node:path";
import type { Location } from "../platform/git/locate";
import { locateOutermost } from "../platform/git/locate";
import { type HasState, statePath } from "../platform/layout";
import { hasContent, peekRecord, peekText } from "../platform/peek";
import type { Env, ToolCall } from "../sessions/agent";
import { dispatchKey, holderFile, holderKey, LEASE_MARKER, spawnerKey } from "../state/holders";
import type { Lease } from "../state/lease";

export type CallerLease = Pick<
  Lease,
  | "leaseId"
  | "rid"
  | "path"
  | "expiresAt"
  | "ttlMs"
  | "holders"
  | "awaitsDispatch"
  | "hookName"
  | "name"
  | "target"
  | "baseRef"
  | "createdAt"
  | "lookedAt"
>;

/** A client's create hook is told nothing of the task. The sub-agent's first call is the earliest chance to ask. */
export function awaitsTask({ hookName, name }: CallerLease, { agentId }: ToolCall): boolean {
  return agentId !== undefined && hookName !== null && name === undefined;
}

/** The person's own commit, pull or fetch passes no hook of ours, but leaves its time on one of these files. */
export function hasTargetMoved(
  { commonDir }: Location,
  { target, baseRef, createdAt, lookedAt }: CallerLease,
): boolean {
  const since = Date.parse(lookedAt ?? createdAt);
  const files = [
    `refs/heads/${target}`,
    `refs/remotes/origin/${target}`,
    `refs/remotes/${baseRef}`,
    "reftable/tables.list",
  ];
  return files.some(
    (name) => hasContent(join(commonDir, name)) && Bun.file(join(commonDir, name)).lastModified >= since,
  );
}

export function keysOf(call: Pick<ToolCall, "sessionId" | "agentId">, env: Env): string[] {
  const dispatchId = env.TREEWARD_DISPATCH_ID;
  // The sub-agents of a dispatched client may have trees of their own, which come first.
  return dispatchId ? [holderKey(call), dispatchKey(dispatchId)] : [holderKey(call)];
}

/** Sub-agents read their session's notices. */
export function noticeKeysOf({ sessionId }: ToolCall, env: Env): string[] {
  return keysOf({ sessionId, agentId: undefined }, env);
}

export async function leasesOfCaller(state: HasState, keys: string[]): Promise<CallerLease[]> {
  const leases: CallerLease[] = [];
  for (const key of keys) {
    for (const leaseId of await peekEntries(holderFile(state, key))) {
      const lease = await peekLease(state, leaseId);
      if (lease?.holders.includes(key) && !leases.some((other) => other.leaseId === leaseId)) leases.push(lease);
    }
  }
  return leases;
}

/** The leases that the caller's session spawned, and that this call works in. */
export async function visitedLeases(state: HasState, { sessionId, cwd, action }: ToolCall): Promise<CallerLease[]> {
  const key = spawnerKey(sessionId);
  if (!hasContent(holderFile(state, key))) return [];
  const places = [cwd];
  if (action.kind === "edit") places.push(...action.edits.map(({ path }) => dirname(path)));
  if (action.kind === "shell") places.push(...(await treesNamedIn(state, action.command)));
  const leases = await Promise.all([...new Set(places)].map((place) => leaseAt(state, place)));
  return leases.filter((lease): lease is CallerLease => lease?.holders.includes(key) === true);
}

export async function peekEntries(file: string): Promise<string[]> {
  const entries = (await peekRecord(file))?.entries;
  return Array.isArray(entries) ? entries.filter((entry) => typeof entry === "string") : [];
}

async function treesNamedIn(state: HasState, command: string): Promise<string[]> {
  const folders = await peekEntries(statePath(state, "leaseFolders"));
  return folders.flatMap((folder) => {
    const afterEachMention = command.split(folder + sep, 5).slice(1);
    return afterEachMention.map((rest) => join(folder, /^[^\s/\\'";&|)]*/.exec(rest)?.[0] ?? ""));
  });
}

async function leaseAt(state: HasState, dir: string): Promise<CallerLease | undefined> {
  const location = await locateOutermost(dir);
  const leaseId = location && (await peekText(join(location.gitDir, LEASE_MARKER)));
  return leaseId ? peekLease(state, leaseId) : undefined;
}

/** Checked by hand, because zod would cost more than the rest of the gate. A damaged record counts as no lease. */
async function peekLease(state: HasState, leaseId: string): Promise<CallerLease | undefined> {
  const record = await peekRecord(statePath(state, "leases", `${leaseId}.json`));
  const isSound = record?.status === "active" && typeof record.path === "string" && Array.isArray(record.holders);
  return isSound ? (record as CallerLease) : undefined;
}

/** A main session also holds what it has spawned. */
export function holds({ holders }: Pick<Lease, "holders">, call: ToolCall, env: Env): boolean {
  return ownKeysOf(call, env).some((key) => holders.includes(key));
}

export function ownKeysOf(call: ToolCall, env: Env): string[] {
  return [...keysOf(call, env), ...(call.agentId ? [] : [spawnerKey(call.sessionId)])];
}

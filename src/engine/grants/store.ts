import { renameSync } from "node:fs";
import * as z from "zod/mini";
import { explain, TreewardError } from "../platform/errors";
import { randomId } from "../platform/ids";
import { type HasState, statePath } from "../platform/layout";
import { withLock } from "../platform/lock";
import { readRecord, writeRecord } from "../platform/records";
import { timestamp } from "../platform/units";
import { recordEvent } from "../state/events";
import { time } from "../state/lease";
import { withdrawApprovals } from "./approvals";
import { GRANT_OPERATIONS, type Grant } from "./grant";

/** For this long, a dead grant is kept to explain a denial. */
const REMEMBERED_MS = 3_600_000;

const limit = z.nullable(z.string());
const grantsSchema = z.object({
  grants: z.array(
    z.looseObject({
      ...{ token: z.string(), operation: z.enum(GRANT_OPERATIONS), reason: z.string() },
      ...{ requestId: limit, path: limit, branch: limit, sessionId: limit, issuedIn: z.string() },
      ...{ createdAt: time, expiresAt: time, uses: z.int(), usedBy: z.array(z.string()) },
    }),
  ),
});

export function readGrants(state: HasState): Grant[] {
  try {
    const grants = readRecord(statePath(state, "grants"), grantsSchema)?.grants ?? [];
    return grants.filter(({ expiresAt }) => Date.parse(expiresAt) + REMEMBERED_MS > Date.now());
  } catch (error) {
    const { code, message } = explain(error);
    throw code === "STATE_CORRUPT" ? new TreewardError(code, message, ["treeward worktree auth revoke --all"]) : error;
  }
}

/** Hold the "grants" lock. */
export function writeGrants(state: HasState, grants: Grant[]): void {
  writeRecord(statePath(state, "grants"), { grants });
}

type GrantRequest = Omit<Grant, "token" | "createdAt" | "expiresAt" | "usedBy"> & { ttlMs: number };

export async function issueGrant(state: HasState, { ttlMs, ...terms }: GrantRequest): Promise<Grant> {
  const now = Date.now();
  const grant = {
    token: randomId(6),
    ...terms,
    createdAt: timestamp(now),
    expiresAt: timestamp(now + ttlMs),
    usedBy: [],
  };
  await withLock(state, "grants", () => writeGrants(state, [...readGrants(state), grant]));
  recordGrantEvent(state, grant, "grant");
  return grant;
}

export async function revokeGrants(state: HasState, isMeant: (grant: Grant) => boolean): Promise<Grant[]> {
  const revoked = await withLock(state, "grants", () => {
    const { true: meant = [], false: others = [] } = Object.groupBy(readGrants(state), (grant) => `${isMeant(grant)}`);
    if (meant.length > 0) writeGrants(state, others);
    withdrawApprovals(state, meant);
    return meant;
  });
  for (const grant of revoked) recordGrantEvent(state, grant, "revoke");
  return revoked;
}

/** Moves a corrupt file of grants out of the way, and returns where to. One from a newer treeward stays. */
export function setAsideIfCorrupt(state: HasState): Promise<string | undefined> {
  return withLock(state, "grants", () => {
    try {
      readGrants(state);
      return undefined;
    } catch (error) {
      if (explain(error).code !== "STATE_CORRUPT") throw error;
      const file = statePath(state, "grants");
      renameSync(file, `${file}.corrupt`);
      writeGrants(state, []);
      return `${file}.corrupt`;
    }
  });
}

export function recordGrantEvent(
  state: HasState,
  { token, operation, reason, requestId, issuedIn }: Grant,
  kind: "grant" | "use" | "revoke",
  sessionId = issuedIn,
): void {
  const detail = { kind, token, operation, reason };
  recordEvent(state, { sessionId, category: "grant", sliceRid: requestId ?? undefined, detail });
}

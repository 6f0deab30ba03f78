// From what a caller gave to one dispatch.

import { TreewardError } from "../base/errors";
import { matchLive } from "../leases/lookup";
import type { HasState } from "../store/layout";
import { type Dispatch, endedDispatches, openDispatches } from "./records";

export interface DispatchName {
  /** A dispatch's id or its prefix, a rid, or a lease's id. */
  name: string | undefined;
  rid: string | undefined;
  role: string | undefined;
  sessionId: string | undefined;
  dir: string;
}

/** An open one comes before an ended one, and the caller's session before others. With no name: the lease's. */
export function findDispatch(state: HasState, wanted: DispatchName): Dispatch {
  const { rid, role, sessionId, dir } = wanted;
  const name = wanted.name ?? (rid ? undefined : matchLive(state, { name: undefined, dir })?.dispatchId);
  if (!name && !rid) throw notFound("This folder belongs to no dispatch, so name one by --dispatch-id or --rid");

  const fits = (dispatch: Dispatch) =>
    (!name || dispatch.dispatchId.startsWith(name) || [dispatch.rid, dispatch.leaseId].includes(name)) &&
    dispatch.rid === (rid ?? dispatch.rid) &&
    dispatch.role === (role ?? dispatch.role);
  const ownFirst = (all: Dispatch[]) => {
    const own = all.filter((dispatch) => dispatch.sessionId === sessionId);
    return (own.length > 0 ? own : all).sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  };
  const open = ownFirst(openDispatches(state).all().filter(fits));
  if (open.length > 1) {
    const rows = open.map(({ dispatchId, rid, role, createdAt }) => `  ${dispatchId}  ${rid}  ${role}  ${createdAt}`);
    const heading = `${open.length} dispatches fit. Nothing was changed. Name one by --dispatch-id:`;
    throw new TreewardError("DISPATCH_AMBIGUOUS", [heading, ...rows].join("\n"));
  }
  const ended = endedDispatches(state);
  const byId = () => ended.scan(ended.ids().filter((id) => id === name)).records.find(fits);
  const found = open[0] ?? byId() ?? ownFirst(ended.all().filter(fits))[0];
  if (found) return found;
  throw notFound(`No dispatch fits "${[name, rid, role].filter(Boolean).join(" ")}"`);
}

function notFound(problem: string): TreewardError {
  return new TreewardError("DISPATCH_NOT_FOUND", `${problem}. Nothing was changed.`, [
    "treeward audit log --category dispatch",
  ]);
}

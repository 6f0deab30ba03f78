// From what a caller gave to one dispatch.

import { TreewardError } from "../../platform/errors";
import type { HasState } from "../../platform/layout";
import { matchLive } from "../../state/lookup";
import { type Dispatch, endedDispatches, openDispatches } from "./records";

interface DispatchName {
  /** A dispatch's id or its prefix, a rid, or a lease's id. */
  name: string | undefined;
  rid: string | undefined;
  role: string | undefined;
  sessionId: string;
  dir: string;
}

/** With no name, it is that of the lease around `dir`. */
export function findDispatch(state: HasState, wanted: DispatchName): Dispatch {
  const { rid, role, sessionId, dir } = wanted;
  const name = wanted.name ?? (rid ? undefined : matchLive(state, { name: undefined, dir })?.dispatchId);
  if (!name && !rid) throw notFound("This folder belongs to no dispatch, so name one by --dispatch-id or --rid");

  const [open, ended] = [openDispatches(state), endedDispatches(state)];
  const fits = (dispatch: Dispatch) =>
    dispatch.rid === (rid ?? dispatch.rid) && dispatch.role === (role ?? dispatch.role);
  const isNamed = (dispatch: Dispatch) => !name || [dispatch.rid, dispatch.leaseId].includes(name);
  const isOwn = (dispatch: Dispatch) => isNamed(dispatch) && dispatch.sessionId === sessionId;
  // One that is being finalized is in both folders for a moment.
  const byId = (matches: (id: string) => boolean) =>
    [...new Set([...open.ids(), ...ended.ids()])].filter(matches).flatMap((id) => open.get(id) ?? ended.get(id) ?? []);
  // The session's own come first, ended ones too: finalizing twice must not end another session's of the same rid.
  const tiers = [
    () => byId((id) => id === name),
    () => open.all().filter(isOwn),
    () => newestOf(ended.all().filter(isOwn).filter(fits)),
    () => open.all().filter(isNamed),
    () => newestOf(ended.all().filter(isNamed).filter(fits)),
    () => (name ? byId((id) => id.startsWith(name)) : []),
  ];
  for (const tier of tiers) {
    const [found, ...others] = tier().filter(fits);
    if (found && others.length > 0) throw ambiguous([found, ...others]);
    if (found) return found;
  }
  throw notFound(`No dispatch fits "${[name, rid, role].filter(Boolean).join(" ")}"`);
}

function newestOf(dispatches: Dispatch[]): Dispatch[] {
  return dispatches.sort((a, b) => b.createdAt.localeCompare(a.createdAt)).slice(0, 1);
}

function ambiguous(candidates: Dispatch[]): TreewardError {
  const rows = candidates.map(
    ({ dispatchId, rid, role, createdAt }) => `  ${dispatchId}  ${rid}  ${role}  ${createdAt}`,
  );
  const heading = `${candidates.length} dispatches fit. Nothing was changed. Name one by --dispatch-id:`;
  return new TreewardError("DISPATCH_AMBIGUOUS", [heading, ...rows].join("\n"));
}

function notFound(problem: string): TreewardError {
  return new TreewardError("DISPATCH_NOT_FOUND", `${problem}. Nothing was changed.`, [
    "treeward audit log --category dispatch",
  ]);
}

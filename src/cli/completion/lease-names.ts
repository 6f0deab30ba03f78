import { findRepository } from "../../engine/platform/git/repository";
import { endedLately } from "../../engine/state/ended";
import { liveLeases } from "../../engine/state/store";
import type { Candidate } from "./offer";

/** A word that no shell would split, expand or need quoted. A lease with any other name is offered by its id. */
const PLAIN_WORD = /^[\p{L}\p{N}_][\p{L}\p{N}_./+-]*$/u;

/** Tab must stay instant however long the history is. */
const MOST_ENDED = 200;

/** One name for each lease: the first of its rid, id and branch that starts with `typed` and names it alone. */
export async function leaseNames(dir: string, which: "lease" | "ended-lease", typed: string): Promise<Candidate[]> {
  const repository = await findRepository(dir);
  if (!repository) return [];
  const leases = which === "lease" ? liveLeases(repository).all() : endedLately(repository, MOST_ENDED);
  const byRid = Map.groupBy(leases, ({ rid }) => rid);
  return leases.flatMap(({ leaseId, rid, branch, role, purpose }) => {
    const names = [byRid.get(rid)?.length === 1 ? rid : null, leaseId, branch];
    const word = names.find((name) => name?.startsWith(typed) && PLAIN_WORD.test(name));
    return word ? { word, description: [word !== rid && rid, role, purpose].filter(Boolean).join(", ") } : [];
  });
}

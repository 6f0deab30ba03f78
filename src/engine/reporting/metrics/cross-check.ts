// The events give estimates; the lease files are the truth. This holds the one against the other.

import type { HasState } from "../../platform/layout";
import type { Damage } from "../../platform/records";
import { isPast } from "../../platform/units";
import type { Lease } from "../../state/lease";
import { liveLeases } from "../../state/store";
import { hasExpired, type LeaseHistory } from "./history";

const MOST_EXAMPLES = 20;

type Standing = "live" | "expired" | "ended" | "absent";

export interface Difference {
  leaseId: string;
  rid: string;
  inEvents: Standing;
  onFile: Standing;
}

/** A lease that is on file and should be gone. */
export interface Leak extends Pick<Lease, "leaseId" | "rid" | "role" | "path" | "expiresAt"> {
  /** Why an automatic release failed or left it, if one was tried. */
  reason: string | null;
  clearWith: string;
}

interface Truth {
  files: { live: number; active: number; leaked: number; damaged: number };
  leaked: Leak[];
  differences: { count: number; examples: Difference[] };
}

export class CrossCheck {
  readonly damaged: Damage[];
  private readonly leases: Map<string, Lease>;
  private readonly onFile: Set<string>;
  private readonly histories = new Map<string, LeaseHistory>();
  private readonly differences: Truth["differences"] = { count: 0, examples: [] };

  constructor(
    state: HasState,
    private readonly now: number,
  ) {
    const folder = liveLeases(state);
    this.onFile = new Set(folder.ids());
    const { records, damaged } = folder.scan([...this.onFile]);
    this.leases = new Map(records.map((lease) => [lease.leaseId, lease]));
    this.damaged = damaged;
  }

  see(history: LeaseHistory): void {
    if (this.onFile.has(history.leaseId)) this.histories.set(history.leaseId, history);
    else if (!history.ended) this.note(history, this.standingOf(history), "absent");
  }

  /** Call once, after every history has been seen. */
  conclude(): Truth {
    const leaked: Leak[] = [];
    for (const lease of this.leases.values()) {
      const history = this.histories.get(lease.leaseId);
      const expired = isPast(lease.expiresAt, this.now);
      const failure = history?.failure;
      if (expired || failure !== undefined) leaked.push(leakOf(lease, failure));
      // While a lease is being made, ended or restored, its file is rightly a step ahead of its events.
      if (lease.status === "active") this.note(lease, this.standingOf(history), expired ? "expired" : "live");
    }
    const live = this.leases.size;
    return {
      files: { live, active: live - leaked.length, leaked: leaked.length, damaged: this.damaged.length },
      leaked: leaked.sort((a, b) => Date.parse(a.expiresAt) - Date.parse(b.expiresAt)),
      differences: this.differences,
    };
  }

  private standingOf(history: LeaseHistory | undefined): Standing {
    if (!history) return "absent";
    if (history.ended) return "ended";
    return hasExpired(history, this.now) ? "expired" : "live";
  }

  private note({ leaseId, rid }: Pick<Lease, "leaseId" | "rid">, inEvents: Standing, onFile: Standing): void {
    if (inEvents === onFile) return;
    if (this.differences.count++ < MOST_EXAMPLES) this.differences.examples.push({ leaseId, rid, inEvents, onFile });
  }
}

function leakOf({ leaseId, rid, role, path, expiresAt, kept }: Lease, failure: string | undefined): Leak {
  const reason = kept ?? failure ?? null;
  // What an automatic release has already left or failed on, gc would leave too.
  const clearWith = reason === null ? "treeward worktree gc" : `treeward worktree release ${leaseId}`;
  return { leaseId, rid, role, path, expiresAt, reason, clearWith };
}

// The events give estimates; the lease files are the truth. This holds the one against the other.

import { isPast } from "../../platform/units";
import type { Lease } from "../../state/lease";
import { hasExpired, type LeaseHistory } from "./history";

const MOST_EXAMPLES = 20;

type Standing = "live" | "expired" | "ended" | "absent";

export interface Difference {
  leaseId: string;
  rid: string;
  inEvents: Standing;
  onFile: Standing;
}

export class CrossCheck {
  private readonly histories = new Map<string, LeaseHistory>();
  private readonly differences = { count: 0, examples: [] as Difference[] };

  constructor(
    private readonly onFile: Set<string>,
    private readonly now: number,
  ) {}

  see(history: LeaseHistory): void {
    if (this.onFile.has(history.leaseId)) this.histories.set(history.leaseId, history);
    else if (!history.ended) this.note(history, this.standingOf(history), "absent");
  }

  /** Call once, after every history has been seen. */
  conclude(leases: Lease[]) {
    // While a lease is being made, ended or restored, its file is rightly a step ahead of its events.
    for (const lease of leases.filter(({ status }) => status === "active")) {
      const onFile = isPast(lease.expiresAt, this.now) ? "expired" : "live";
      this.note(lease, this.standingOf(this.histories.get(lease.leaseId)), onFile);
    }
    return this.differences;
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

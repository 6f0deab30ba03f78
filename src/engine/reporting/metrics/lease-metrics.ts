import type { HasState } from "../../platform/layout";
import { type LeaseFigures, readLeaseFigures } from "./lease-figures";
import { Newest } from "./newest";
import { type StoredEvent, streamsOf } from "./streams";

const TAIL_LENGTH = 5;

export interface LeaseMetrics extends LeaseFigures {
  /** The newest lease events, oldest first. */
  tail: StoredEvent[];
}

/** The lease figures of one session, or of all. */
export function leaseMetrics(state: HasState, sessionId: string | undefined): LeaseMetrics {
  const tail = new Newest<StoredEvent>(TAIL_LENGTH);
  const figures = readLeaseFigures(streamsOf(state, sessionId), {
    event(event, at) {
      if (event.category === "lease") tail.offer(event, at);
    },
  });
  return { ...figures, tail: tail.inOrder() };
}

// When the live board rings: once when an agent starts to wait, and once when it finishes a turn.

import type { Row } from "./rows";
import { keyOf } from "./rows";

export class Bell {
  private readonly openedAt = Date.now();
  /** The times of the stops that were already seen. A row is no key for that, since it may be renamed or reappear. */
  private readonly heard = new Set<string>();
  private running = new Set<string>();

  /** Call it with the rows of each look. */
  isDueFor(rows: Row[]): boolean {
    const { running = [], stopped = [] } = Object.groupBy(rows, ({ agent }) =>
      agent?.status === "running" ? "running" : "stopped",
    );
    const isDue = stopped.some((row) => this.running.has(keyOf(row)) || this.hasNews(row));
    this.running = new Set(running.map(keyOf));
    for (const { agent } of stopped) if (agent?.since) this.heard.add(agent.since);
    return isDue;
  }

  /** Finds the end of a turn that was too short to be seen running. */
  private hasNews({ agent }: Row): boolean {
    if (!agent?.since || this.heard.has(agent.since) || Date.parse(agent.since) < this.openedAt) return false;
    return agent.status === "waiting" || agent.message !== null;
  }
}

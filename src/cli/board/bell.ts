// When the live board rings: once when an agent starts to wait, and once when it finishes a turn.

import type { Row } from "./rows";
import { keyOf } from "./rows";

export class Bell {
  private readonly openedAt = Date.now();
  /** By their times and not by their rows, since a row may be renamed, or go and come back, with nothing new to tell. */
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

  /** A whole turn may pass between two looks. */
  private hasNews({ agent }: Row): boolean {
    if (!agent?.since || this.heard.has(agent.since) || Date.parse(agent.since) < this.openedAt) return false;
    return agent.status === "waiting" || agent.message !== null;
  }
}

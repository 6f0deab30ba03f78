import { Database } from "bun:sqlite";
import type { Fate, LeaseHistory } from "./history";

export interface Share {
  count: number;
  active: number;
  leaked: number;
}

/** Groups leases by a field. There may be as many rids as leases, and SQLite holds them in a fraction of a Map's room. */
export class Breakdown implements Disposable {
  private readonly database = new Database(":memory:");
  private readonly insert;

  constructor() {
    this.database.run("CREATE TABLE leases (rid, role, isolation, active, leaked); BEGIN");
    this.insert = this.database.query("INSERT INTO leases VALUES (?, ?, ?, ?, ?)");
  }

  add({ rid, role, isolation }: LeaseHistory, fate: Fate): void {
    this.insert.run(rid, role, isolation, fate === "active", fate === "leaked");
  }

  /** The groups with the most leases, in order of size and then of name. */
  by<Field extends "rid" | "role" | "isolation">(field: Field, limit = -1): (Record<Field, string> & Share)[] {
    const groups = this.database.query<Record<Field, string> & Share, [number]>(
      `SELECT ${field}, count(*) AS count, sum(active) AS active, sum(leaked) AS leaked
       FROM leases GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?`,
    );
    return groups.all(limit);
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}

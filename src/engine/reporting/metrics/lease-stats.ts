import { Database } from "bun:sqlite";
import type { Project } from "../../config/project";
import { assessAll, remedyFor } from "../../lifecycle/assess";
import { type Collectable, leaksAmong } from "../../lifecycle/collect";
import type { Repository } from "../../platform/git/repository";
import { type CommandLine, spell } from "../../platform/next-action";
import { isPast, timestamp } from "../../platform/units";
import { streamsOf } from "../../state/events";
import type { Lease } from "../../state/lease";
import { addresserFor } from "../../state/names";
import { liveLeases } from "../../state/store";
import { type Fate, hasExpired, type LeaseHistory, readLeaseFigures } from "./lease-figures";

const MOST_EXAMPLES = 20;
const MOST_RIDS = 20;

export type LeaseStats = Awaited<ReturnType<typeof leaseStats>>;
export type Leak = ReturnType<typeof viewOfLeak>;

/** Every session's leases, as the events tell it and as the lease files do. Given a project, it looks into leaked trees. */
export async function leaseStats(repository: Repository, project: Project | undefined, timelineSteps = 60) {
  const now = Date.now();
  const ids = liveLeases(repository).ids();
  const { records, damaged } = liveLeases(repository).scan(ids);
  const leaks = await leaksAmong(project, await assessAll(repository, records));
  const addressed = addresserFor(repository);
  const check = crossCheck(new Set(ids), now);
  using breakdown = new Breakdown();
  const lives = { began: [] as number[], ended: [] as number[] };
  const figures = readLeaseFigures(
    streamsOf(repository),
    {
      life: (change, at) => lives[change].push(at),
      lease(history, fate) {
        breakdown.add(history, fate);
        check.see(history);
      },
    },
    now,
  );
  return {
    ...figures,
    perRid: breakdown.by("rid", MOST_RIDS),
    perRole: breakdown.by("role"),
    perIsolation: breakdown.by("isolation"),
    timeline: timelineOf(lives, timelineSteps, now),
    files: {
      live: records.length,
      active: records.length - leaks.length,
      leaked: leaks.length,
      damaged: damaged.length,
    },
    leaked: leaks
      .map((leak) => viewOfLeak(leak, addressed))
      .sort((a, b) => Date.parse(a.expiresAt) - Date.parse(b.expiresAt)),
    differences: check.conclude(records),
    warnings: [...figures.warnings, ...damaged.map(({ error }) => error.message)],
  };
}

function viewOfLeak(leak: Collectable, addressed: (line: CommandLine) => CommandLine) {
  const { leaseId, rid, role, path, expiresAt, kept } = leak.lease;
  // `expiresAt` already tells of one that has merely expired.
  const reason =
    leak.interruption ?? leak.loss ?? leak.obstacle?.text ?? kept ?? (isPast(expiresAt) ? null : leak.reason);
  return { leaseId, rid, role, path, expiresAt, reason, clearWith: spell(addressed(remedyFor(leak, leak.obstacle))) };
}

/** The most leases alive at once in each equal step from the first spawn until now; null if there was none. */
function timelineOf(lives: Record<"began" | "ended", number[]>, steps: number, now: number) {
  const began = Float64Array.from(lives.began).sort();
  const ended = Float64Array.from(lives.ended).sort();
  const [from] = began;
  if (from === undefined) return null;
  const to = Math.max(now, began.at(-1) ?? now);

  let spawns = 0;
  let endings = 0;
  const alive = (at: number) => {
    // Strictly before, so that a lease that ended in the millisecond it began still shows.
    while ((ended[endings] ?? Infinity) < at) endings++;
    return Math.max(0, spawns - endings);
  };
  const peaks = Array.from({ length: steps }, (_, step) => {
    let peak = alive(from + ((to - from) * step) / steps);
    const stepEnd = from + ((to - from) * (step + 1)) / steps;
    for (let at = began[spawns]; at !== undefined && at <= stepEnd; at = began[spawns]) {
      spawns++;
      peak = Math.max(peak, alive(at));
    }
    return peak;
  });
  return { from: timestamp(from), to: timestamp(to), peaks };
}

export interface Share {
  count: number;
  active: number;
  leaked: number;
}

/** Groups leases by a field. There may be as many rids as leases, and SQLite holds them in a fraction of a Map's room. */
class Breakdown implements Disposable {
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

type Standing = "live" | "expired" | "ended" | "absent";

export interface Discrepancy {
  leaseId: string;
  rid: string;
  inEvents: Standing;
  onFile: Standing;
}

/** The events give estimates, and the lease files are the truth. This holds the one against the other. */
function crossCheck(onFile: Set<string>, now: number) {
  const histories = new Map<string, LeaseHistory>();
  const differences = { count: 0, examples: [] as Discrepancy[] };
  const compare = ({ leaseId, rid }: Lease | LeaseHistory, history: LeaseHistory | undefined, onFile: Standing) => {
    const inEvents = !history ? "absent" : history.ended ? "ended" : hasExpired(history, now) ? "expired" : "live";
    if (inEvents === onFile || differences.count++ >= MOST_EXAMPLES) return;
    differences.examples.push({ leaseId, rid, inEvents, onFile });
  };
  return {
    see(history: LeaseHistory): void {
      if (onFile.has(history.leaseId)) histories.set(history.leaseId, history);
      else if (!history.ended) compare(history, history, "absent");
    },
    /** Call once, after every history has been seen. */
    conclude(leases: Lease[]) {
      // While a lease is being made, ended or restored, its file is rightly a step ahead of its events.
      for (const lease of leases.filter(({ status }) => status === "active")) {
        compare(lease, histories.get(lease.leaseId), isPast(lease.expiresAt, now) ? "expired" : "live");
      }
      return differences;
    },
  };
}

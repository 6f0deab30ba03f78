// An untrusted repository can only tighten. This says which of its settings do the opposite, measured against what
// the user's own file and the defaults give. Commands are in trust.ts, and the root is in root-risks.ts.

import { parseDuration, parseSize } from "../platform/units";
import { looserGateKeys, type Setting } from "./files";
import { type ConfigFile, DEFAULTS } from "./schema";

/** Below this, a lease runs out between two tool calls, and a checkout or a teardown is cut off. */
const LEAST_TIME = "1m";
/** A repository's own server can stall a fetch for as long as we wait. */
const LONGEST_FETCH = "10m";

type Amount = string | number | undefined;
type Rule = [path: string[], value: unknown, isLooser: unknown];

export interface Loosening {
  path: string[];
  setting: Setting;
}

export function looseningsIn(repository: ConfigFile, user: ConfigFile): Loosening[] {
  const [theirs, own] = [repository.worktree ?? {}, user.worktree ?? {}];
  const worktree = <Key extends keyof typeof theirs>(
    key: Key,
    test: (value: (typeof theirs)[Key] & {}) => unknown,
  ): Rule => {
    const value = theirs[key];
    return [["worktree", key], value, value && test(value)];
  };
  const isBrief = (time: Amount, ownTime: Amount) => isLess(time, LEAST_TIME) && isLess(time, ownTime ?? LEAST_TIME);
  const [keep, runtime] = [repository.events?.keep, repository.container?.runtime];
  const { check, check_timeout, by_holder } = repository.land ?? {};

  const [checkpoints, ownCheckpoints] = [repository.checkpoints ?? {}, user.checkpoints ?? {}];

  const rules: Rule[] = [
    worktree("caches", (caches) => new Set(caches).difference(new Set(own.caches)).size > 0),
    worktree("rescue_keep", (time) => isLess(time, own.rescue_keep ?? DEFAULTS.rescueKeep)),
    worktree("ttl", (time) => isBrief(time, own.ttl)),
    worktree("setup_timeout", (time) => isBrief(time, own.setup_timeout) || isLess(own.setup_timeout, time)),
    worktree("fetch_timeout", (time) => isLess(own.fetch_timeout ?? LONGEST_FETCH, time)),
    worktree("max_active", (count) => isLess(own.max_active, count)),
    worktree("rescue_max_size", (size) => isLess(own.rescue_max_size, size)),
    worktree("spares", (count) => isLess(own.spares ?? 0, count)),
    // An empty list runs nothing, but it takes the place of the user's.
    worktree("prepare", (commands) => commands.length === 0 && own.prepare?.length),
    worktree("setup", (commands) => commands.length === 0 && own.setup?.length),
    worktree("teardown", (commands) => commands.length === 0 && own.teardown?.length),
    ...Object.entries(repository.roles ?? {}).map(
      ([role, { ttl }]): Rule => [["roles", role, "ttl"], ttl, isBrief(ttl, user.roles?.[role]?.ttl)],
    ),
    ...looserGateKeys(user.gate, repository.gate).map((key): Rule => [["gate", key], repository.gate?.[key], true]),
    [["land", "check"], check, check?.length === 0 && user.land?.check?.length],
    [
      ["land", "check_timeout"],
      check_timeout,
      isLess(user.land?.check_timeout ?? DEFAULTS.checkTimeout, check_timeout),
    ],
    [["land", "by_holder"], by_holder, by_holder === "allow" && user.land?.by_holder !== "allow"],
    [["checkpoints", "enabled"], checkpoints.enabled, !checkpoints.enabled && ownCheckpoints.enabled !== false],
    [
      ["checkpoints", "keep"],
      checkpoints.keep,
      isLess(checkpoints.keep, ownCheckpoints.keep ?? DEFAULTS.checkpointsKeep),
    ],
    [
      ["checkpoints", "max_size"],
      checkpoints.max_size,
      isLess(checkpoints.max_size, ownCheckpoints.max_size ?? DEFAULTS.checkpointsMaxSize) ||
        isLess(ownCheckpoints.max_size, checkpoints.max_size),
    ],
    [["events", "keep"], keep, isLess(keep, user.events?.keep ?? DEFAULTS.eventsKeep)],
    [["container", "runtime"], runtime, runtime !== (user.container?.runtime ?? runtime)],
  ];
  return rules
    .filter(([, value, isLooser]) => value !== undefined && isLooser)
    .map(([path, value]) => ({ path, setting: [path.join("."), JSON.stringify(value)] }));
}

/** For durations, sizes and counts alike. False if either is not set. */
function isLess(one: Amount, other: Amount): boolean {
  const measure = (amount: Amount) =>
    (typeof amount === "string" ? (parseDuration(amount) ?? parseSize(amount)) : amount) ?? Number.NaN;
  return measure(one) < measure(other);
}

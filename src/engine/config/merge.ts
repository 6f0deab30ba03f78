// The two files and the defaults, as one configuration.

import { parseDuration, parseSize } from "../platform/units";
import { type Commands, commandsIn, type Settings, type Unaccepted } from "./declared";
import { type GateRules, gateRulesFrom, type Setting } from "./files";
import { type ConfigFile, DEFAULTS, type ForgeChoice, type Strategy, type SyncStrategy } from "./schema";

const ROLE_TTLS = new Map(Object.entries({ qa: "15m", prd: "15m", ui: "60m" }));

export interface Config {
  branchPrefix: string;
  base: string | undefined;
  fetchTimeoutMs: number;
  maxActive: number;
  spares: number;
  /** Besides the built-in ones, which are in tree/setup/inputs.ts. */
  prepareInputs: string[];
  ports: string[];
  portRange: [number, number];
  /** Besides the built-in ones, which are in tree/loose.ts. */
  caches: string[];
  envFile: string | undefined;
  setupTimeoutMs: number;
  rescueMaxBytes: number;
  rescueKeepMs: number;
  checkpoints: { enabled: boolean; keepMs: number; maxBytes: number };
  eventsKeepMs: number;
  containerRuntime: string | undefined;
  gate: GateRules;
  land: { strategy: Strategy; checkTimeoutMs: number; byHolder: "ask" | "allow" };
  syncStrategy: SyncStrategy | undefined;
  forge: ForgeChoice | undefined;
  /** `root` and `commands` keep each file's value apart, because the repository's may need the person's trust. */
  root: { user: string | undefined; repository: string | undefined };
  commands: { user: Commands; repository: Unaccepted };
  /** The repository's settings that count only with trust. The fields above leave out those that lack it. */
  loosenings: Setting[];
  /** What is wrong in the files. Only `projectDespiteErrors` gives a configuration that has any. */
  problems: string[];
  ttlMsFor(role: string): number;
}

export function mergeConfig(user: ConfigFile, repository: ConfigFile): Config {
  return {
    ...mergeSettings(user, repository),
    commands: { user: commandsIn(user), repository: commandsIn(repository) },
  };
}

function mergeSettings(user: Settings, repository: Settings): Omit<Config, "commands"> {
  const worktree = { ...user.worktree, ...repository.worktree };
  const {
    strategy = "merge",
    check_timeout = DEFAULTS.checkTimeout,
    by_holder = "ask",
  } = { ...user.land, ...repository.land };
  const checkpoints = { ...user.checkpoints, ...repository.checkpoints };
  const ttlOf = (role: string) => repository.roles?.[role]?.ttl ?? user.roles?.[role]?.ttl ?? ROLE_TTLS.get(role);
  const ms = (duration: string) => parseDuration(duration) ?? 0;

  return {
    root: { user: user.worktree?.root, repository: repository.worktree?.root },
    branchPrefix: worktree.branch_prefix ?? "agent/",
    base: worktree.base,
    fetchTimeoutMs: ms(worktree.fetch_timeout ?? "10s"),
    maxActive: worktree.max_active ?? 32,
    spares: worktree.spares ?? 0,
    prepareInputs: [...(user.worktree?.prepare_inputs ?? []), ...(repository.worktree?.prepare_inputs ?? [])],
    ports: worktree.ports ?? [],
    portRange: worktree.port_range ?? [20000, 29999],
    caches: [...(user.worktree?.caches ?? []), ...(repository.worktree?.caches ?? [])],
    envFile: worktree.env_file,
    // Under the ten minutes that agents give a hook, so that we are the ones to roll back.
    setupTimeoutMs: ms(worktree.setup_timeout ?? "8m"),
    rescueMaxBytes: parseSize(worktree.rescue_max_size ?? DEFAULTS.rescueMaxSize) ?? 0,
    rescueKeepMs: ms(worktree.rescue_keep ?? DEFAULTS.rescueKeep),
    checkpoints: {
      enabled: checkpoints.enabled ?? true,
      keepMs: ms(checkpoints.keep ?? DEFAULTS.checkpointsKeep),
      maxBytes: parseSize(checkpoints.max_size ?? DEFAULTS.checkpointsMaxSize) ?? 0,
    },
    eventsKeepMs: ms(repository.events?.keep ?? user.events?.keep ?? DEFAULTS.eventsKeep),
    containerRuntime: repository.container?.runtime ?? user.container?.runtime,
    gate: gateRulesFrom([user.gate, repository.gate]),
    land: { strategy, checkTimeoutMs: ms(check_timeout), byHolder: by_holder },
    syncStrategy: repository.sync?.strategy ?? user.sync?.strategy,
    forge: repository.push?.forge ?? user.push?.forge,
    loosenings: [],
    problems: [],
    ttlMsFor: (role) => ms(ttlOf(role) ?? worktree.ttl ?? "30m"),
  };
}

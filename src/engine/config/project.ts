import type { Repository } from "../platform/git/repository";
import { printable } from "../platform/text";
import { parseDuration, parseSize } from "../platform/units";
import type { Setting } from "./files";
import { configFiles, type GateRules, gateRulesFrom } from "./files";
import { looseningsIn } from "./loosening";
import { dropKey, invalid, salvageConfigFile } from "./read";
import type { ConfigFile, Strategy } from "./schema";
import { DEFAULTS } from "./schema";
import { acceptedSettings, ignoredWarnings } from "./trust";

const ROLE_TTLS = new Map(Object.entries({ qa: "15m", prd: "15m", ui: "60m" }));

/** The part of a configuration that makes treeward run something. */
export interface Commands {
  prepare?: string[];
  setup?: string[];
  teardown?: string[];
  check?: string[];
  resources?: Record<string, { create: string; destroy: string }>;
  containerImage?: string;
  containerArgs?: string[];
}

interface Config {
  branchPrefix: string;
  base: string | undefined;
  fetchTimeoutMs: number;
  maxActive: number;
  spares: number;
  /** Besides the built-in ones, which are in lifecycle/spares/fit.ts. */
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
  /** These two are kept apart, because the repository's may need the person's trust. */
  root: { user: string | undefined; repository: string | undefined };
  commands: { user: Commands; repository: Commands };
  /** The repository's settings that count only with trust. The fields above leave out those that lack it. */
  loosenings: Setting[];
  /** What is wrong in the files. Only `projectDespiteErrors` gives a configuration that has any. */
  problems: string[];
  ttlMsFor(role: string): number;
}

function loadConfig(repository: Repository): Config {
  const files = configFiles(repository.home);
  const [user, theirs] = [salvageConfigFile(files.user), salvageConfigFile(files.repository)];
  const loosenings = looseningsIn(theirs.content, user.content);
  const isAccepted = loosenings.length > 0 ? acceptedSettings(repository) : undefined;
  for (const { path, setting } of loosenings) if (!isAccepted?.(setting)) dropKey(theirs.content, path);
  return {
    ...mergeConfig(user.content, theirs.content),
    loosenings: loosenings.map(({ setting }) => setting),
    problems: [...user.problems, ...theirs.problems],
  };
}

export function mergeConfig(user: ConfigFile, repository: ConfigFile): Config {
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
    commands: { user: commandsIn(user), repository: commandsIn(repository) },
    loosenings: [],
    problems: [],
    ttlMsFor: (role) => ms(ttlOf(role) ?? worktree.ttl ?? "30m"),
  };
}

function commandsIn({ worktree, land, container }: ConfigFile): Commands {
  const { prepare, setup, teardown, resources } = worktree ?? {};
  const commands = {
    prepare,
    setup,
    teardown,
    resources,
    check: land?.check,
    containerImage: container?.image,
    containerArgs: container?.args,
  };
  return Object.fromEntries(Object.entries(commands).filter(([, value]) => value !== undefined));
}

/** A repository with its configuration: what most of the engine works on. */
export interface Project extends Repository {
  config: Config;
  /** Says what is going on. The engine prints nothing itself. */
  narrate(line: string): void;
}

export function projectOf(repository: Repository, narrate?: Project["narrate"]): Project {
  const project = projectDespiteErrors(repository, narrate);
  if (project.config.problems.length > 0) throw invalid(project.config.problems);
  return project;
}

/**
 * For work that a typo must not block, such as a restore. A wrong key is left out, and so is all of a file that
 * cannot be parsed. `configWarnings` tells of them.
 */
export function projectDespiteErrors(repository: Repository, narrate: Project["narrate"] = () => {}): Project {
  return { ...repository, config: loadConfig(repository), narrate };
}

/** What the configuration says and treeward does not follow. A lease tells of skipped commands itself. */
export function configWarnings(project: Project): string[] {
  const problems = project.config.problems.map((problem) => `${printable(problem)} That was left out.`);
  return [...problems, ...ignoredWarnings(project)];
}

import type { Repository } from "../platform/git/repository";
import { parseDuration, parseSize } from "../platform/units";
import { configFiles, type GateRules, gateRulesFrom } from "./files";
import { readConfigFile } from "./read";
import type { ConfigFile } from "./schema";

// biome-ignore format: a plain list
const BUILT_IN_CACHES = [
  "node_modules", "dist", "target", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".pnpm-store",
  ".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".gradle",
];
const ROLE_TTLS = new Map(Object.entries({ qa: "15m", prd: "15m", ui: "60m" }));

/** The part of a configuration that makes treeward run something. */
export interface Commands {
  setup?: string[];
  teardown?: string[];
  resources?: Record<string, { create: string; destroy: string }>;
  containerImage?: string;
  containerArgs?: string[];
}

interface Config {
  branchPrefix: string;
  base: string | undefined;
  fetchTimeoutMs: number;
  maxActive: number;
  ports: string[];
  portRange: [number, number];
  caches: string[];
  envFile: string | undefined;
  setupTimeoutMs: number;
  rescueMaxBytes: number;
  rescueKeepMs: number;
  containerRuntime: string | undefined;
  gate: GateRules;
  /** These two are kept apart, because the repository's may need the person's trust. */
  root: { user: string | undefined; repository: string | undefined };
  commands: { user: Commands; repository: Commands };
  ttlMsFor(role: string): number;
}

function loadConfig(home: string): Config {
  const files = configFiles(home);
  return mergeConfig(readConfigFile(files.user), readConfigFile(files.repository));
}

export function mergeConfig(user: ConfigFile, repository: ConfigFile): Config {
  const worktree = { ...user.worktree, ...repository.worktree };
  const ttlOf = (role: string) => repository.roles?.[role]?.ttl ?? user.roles?.[role]?.ttl ?? ROLE_TTLS.get(role);
  const ms = (duration: string) => parseDuration(duration) ?? 0;
  return {
    root: { user: user.worktree?.root, repository: repository.worktree?.root },
    branchPrefix: worktree.branch_prefix ?? "agent/",
    base: worktree.base,
    fetchTimeoutMs: ms(worktree.fetch_timeout ?? "10s"),
    maxActive: worktree.max_active ?? 32,
    ports: worktree.ports ?? [],
    portRange: worktree.port_range ?? [20000, 29999],
    caches: [...BUILT_IN_CACHES, ...(user.worktree?.caches ?? []), ...(repository.worktree?.caches ?? [])],
    envFile: worktree.env_file,
    // Under the ten minutes that agents give a hook, so that we are the ones to roll back.
    setupTimeoutMs: ms(worktree.setup_timeout ?? "8m"),
    rescueMaxBytes: parseSize(worktree.rescue_max_size ?? "1GB") ?? 0,
    rescueKeepMs: ms(worktree.rescue_keep ?? "30d"),
    containerRuntime: repository.container?.runtime ?? user.container?.runtime,
    gate: gateRulesFrom([user.gate, repository.gate]),
    commands: { user: commandsIn(user), repository: commandsIn(repository) },
    ttlMsFor: (role) => ms(ttlOf(role) ?? worktree.ttl ?? "30m"),
  };
}

function commandsIn({ worktree, container }: ConfigFile): Commands {
  const { setup, teardown, resources } = worktree ?? {};
  const commands = { setup, teardown, resources, containerImage: container?.image, containerArgs: container?.args };
  return Object.fromEntries(Object.entries(commands).filter(([, value]) => value !== undefined));
}

/** A repository with its configuration: what most of the engine works on. */
export interface Project extends Repository {
  config: Config;
  /** Says what is going on. The engine prints nothing itself. */
  narrate(line: string): void;
}

export function projectOf(repository: Repository, narrate: Project["narrate"] = () => {}): Project {
  return { ...repository, config: loadConfig(repository.home), narrate };
}

import * as z from "zod/mini";
import { DURATION_HINT, DURATION_PATTERN, parseDuration, SIZE_PATTERN } from "../platform/units";
import { CHECKPOINTS_TRUST, GATE_TRUST } from "./files";
import {
  either,
  ifAdded,
  ifAddedWithout,
  ifChanged,
  ifHigher,
  ifLower,
  ifMatching,
  ifRootIsRisky,
  ifSwitchedTo,
  ifUnder,
  type NeedsTrust,
  never,
  type RunsNothing,
  runs,
  runsEach,
} from "./needs-trust";

type Key = z.ZodMiniType & { trust: NeedsTrust<never> };

/** An optional key: its type, the sentence an editor shows for it, and when a repository needs trust to set it. */
function key<Schema extends z.ZodMiniType, Trust extends NeedsTrust<z.infer<Schema>>>(
  schema: Schema,
  description: string,
  trust: Trust,
) {
  const described = z.describe(`${description} Needs trust in treeward.toml: ${trust.when}.`);
  return Object.assign(z.optional(schema).check(described), { trust });
}

/** A table such as `[land]`. It takes only what `key` made. */
function section<Keys extends Record<string, Key>>(keys: Keys) {
  return Object.assign(z.optional(table(keys)), { keys, isNamed: false });
}

/** Tables such as `[roles.<name>]`. */
function namedSections<Keys extends Record<string, Key & { trust: RunsNothing }>>(description: string, keys: Keys) {
  const tables = z.optional(z.record(z.string(), table(keys), "a table")).check(z.describe(description));
  return Object.assign(tables, { keys, isNamed: true });
}

function table<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  return z.strictObject(shape, "a table");
}

function listOf<Item extends z.ZodMiniType>(item: Item) {
  return z.array(item, 'a list, such as ["a", "b"]');
}

/** Even with trust, a port must not choose which programs run. */
const STEERS_PROGRAMS =
  /^(\w*(PATH|HOME|DIR|CONF|CONFIG)|(BASH_)?ENV|SHELL|__\w*|TREEWARD_\w*|(LD|DYLD|GIT|XDG|CONTAINERS?|DOCKER)_(?!\w*PORT$)\w+)$/i;

const text = z.string("text in quotes").check(z.minLength(1, "text that is not empty"));
const duration = z.string(`${DURATION_HINT}, in quotes`).check(
  z.regex(DURATION_PATTERN, DURATION_HINT),
  z.refine((value) => parseDuration(value) !== undefined, "a duration above zero and within ten years"),
);
const flag = z.boolean("true or false, without quotes");
const size = z.string('a size in quotes, such as "500MB"').check(z.regex(SIZE_PATTERN, 'a size such as "500MB"'));
const count = z.int("a whole number, without quotes").check(z.minimum(1, "1 or more"));
const spareCount = z
  .int("a whole number, without quotes")
  .check(z.minimum(0, "from 0 to 16"), z.maximum(16, "from 0 to 16"));
const port = count.check(z.maximum(65535, "a port number"));
const portRange = z
  .tuple([port, port], "[lowest, highest]")
  .check(z.refine(([lowest, highest]) => lowest <= highest, "[lowest, highest]"));
const VARIABLE_HINT = 'the name of an environment variable, such as "PORT"';
const variableName = z.string(VARIABLE_HINT).check(
  z.regex(/^[A-Za-z_]\w*$/, VARIABLE_HINT),
  z.refine((name) => !STEERS_PROGRAMS.test(name), "a name that no program reads as a setting, such as API_PORT"),
);
const pathInTree = text.check(
  z.regex(
    /^(?![/\\~]|[A-Za-z]:|(.*[/\\])?\.(\.|[Gg][Ii][Tt])[. ]*([/\\]|$))[^\r\n]*$/,
    "a path inside the worktree, relative to its top",
  ),
);
/** Narrower than git's rule: people and agents paste branch names into shells. */
const branchPrefix = z
  .string("text in quotes")
  .check(
    z.regex(
      /^(?![-/.])(?!.*(\.\.|\/[/.]|\.lock\/))[\w./+@=,\u00c0-\uffff-]*$/,
      'the start of a plain branch name, such as "agent/"',
    ),
  );

const resource = table({
  create: text.check(z.describe("Shell command that creates it.")),
  destroy: text.check(z.describe("Shell command that destroys it. It may run again, and without the worktree.")),
});

export const STRATEGIES = ["merge", "squash", "rebase"] as const;
export type Strategy = (typeof STRATEGIES)[number];
export const SYNC_STRATEGIES = ["merge", "rebase"] as const;
export type SyncStrategy = (typeof SYNC_STRATEGIES)[number];
const FORGE_CHOICES = ["gh", "glab", "tea", "none"] as const;
export type ForgeChoice = (typeof FORGE_CHOICES)[number];

/** The defaults that the rules for trust need too. The others are in merge.ts. */
export const DEFAULTS = {
  checkTimeout: "1h",
  rescueKeep: "30d",
  eventsKeep: "365d",
  rescueMaxSize: "1GB",
  checkpointsKeep: "7d",
  checkpointsMaxSize: "5GB",
};

/** Below this, a lease runs out between two tool calls, and a checkout or a teardown is cut off. */
const LEAST_TIME = "1m";
/** A repository's own server can stall a fetch for as long as we wait. */
const LONGEST_FETCH = "10m";

const runsResources = runs("resources", (resources: Record<string, z.infer<typeof resource>>) =>
  Object.entries(resources).flatMap(([name, { create, destroy }]) => [
    [`create ${name}`, create],
    [`destroy ${name}`, destroy],
  ]),
);
const runsImage = runs("containerImage", (image: string) => [["container image", image]]);
const runsArgs = runs("containerArgs", (args: string[]) =>
  args.length > 0 ? [["container args", JSON.stringify(args)]] : [],
);

/**
 * Every key is optional, and merge.ts applies the defaults. Stored digests depend on the order of the keys that run
 * something, so a new one may go anywhere, but those that are here keep their order.
 */
export const SECTIONS = {
  worktree: section({
    root: key(
      text,
      "Folder that holds the worktrees: absolute, relative to the main checkout, or starting with ~.",
      ifRootIsRisky,
    ),
    branch_prefix: key(branchPrefix, "Start of the name of every branch treeward makes.", never),
    base: key(text, 'Where new branches start: "fresh" (the remote\'s trunk), "head", or any ref.', never),
    fetch_timeout: key(duration, "How long to wait for a fetch, or for a forge.", ifHigher(LONGEST_FETCH)),
    ttl: key(duration, "How long a lease lasts without activity.", ifUnder(LEAST_TIME)),
    max_active: key(count, "Most leases alive at once.", ifHigher()),
    // Any other name could take one of the user's own variables, such as a proxy, away from the user's own commands.
    ports: key(listOf(variableName), "Variables that each get a port reserved for the lease.", ifAddedWithout("PORT")),
    port_range: key(portRange, "Lowest and highest port to hand out.", never),
    caches: key(
      listOf(pathInTree),
      "Ignored paths never worth saving, at any depth; added to the built-in ones.",
      ifAdded,
    ),
    env_file: key(
      pathInTree,
      "Ignored file in each worktree that receives the lease's variables.",
      ifMatching(/\.(jsonc?|toml|ya?ml)$/i, "a JSON, TOML or YAML file, which may hold a program's settings"),
    ),
    resources: key(
      z.record(z.string(), resource, "a table"),
      "Things outside the tree that each lease gets.",
      runsResources,
    ),
    prepare: key(
      listOf(text),
      "Shell commands that need no lease, such as an install. They run before setup.",
      runsEach("prepare"),
    ),
    prepare_inputs: key(
      listOf(pathInTree),
      "Files that prepare reads, besides the usual lock files and manifests.",
      never,
    ),
    spares: key(spareCount, "How many trees to keep checked out and prepared, ready for a spawn.", ifHigher(0)),
    setup: key(listOf(text), "Shell commands run in a new worktree, in order.", runsEach("setup")),
    setup_timeout: key(
      duration,
      "Deadline for the whole of setup, and for each teardown command.",
      either(ifUnder(LEAST_TIME), ifHigher()),
    ),
    teardown: key(listOf(text), "Shell commands run before a worktree is removed, in order.", runsEach("teardown")),
    rescue_max_size: key(
      size,
      "A tree whose rescue would be larger is not removed. It limits one checkpoint too.",
      either(ifLower(DEFAULTS.rescueMaxSize), ifHigher()),
    ),
    rescue_keep: key(duration, "How long an ended lease can be restored.", ifLower(DEFAULTS.rescueKeep)),
  }),
  roles: namedSections("Settings for one role.", {
    ttl: key(duration, "How long this role's leases last without activity.", ifUnder(LEAST_TIME)),
  }),
  gate: section({
    denied_skills: key(listOf(text), "Skills to deny, added to the built-in list.", GATE_TRUST.denied_skills),
    native: key(
      z.enum(["lease", "grant"], '"lease" or "grant"'),
      '"grant": native worktree tools need one too.',
      GATE_TRUST.native,
    ),
    fence: key(flag, "Keep a lease's holder from writing to other checkouts.", GATE_TRUST.fence),
  } satisfies Record<keyof typeof GATE_TRUST, Key>),
  land: section({
    check: key(
      listOf(text),
      "Shell commands that the combined work must pass before it lands, in order.",
      runsEach("check"),
    ),
    check_timeout: key(duration, "Deadline for one run of all the checks.", ifHigher(DEFAULTS.checkTimeout)),
    strategy: key(z.enum(STRATEGIES, '"merge", "squash" or "rebase"'), "How a lease's commits join its target.", never),
    by_holder: key(
      z.enum(["ask", "allow"], '"ask" or "allow"'),
      '"allow": a holder may land into another checkout.',
      ifSwitchedTo("allow", "ask"),
    ),
  }),
  sync: section({
    strategy: key(
      z.enum(SYNC_STRATEGIES, '"merge" or "rebase"'),
      "How a lease takes its target in. Default: as git's pull.rebase says.",
      never,
    ),
  }),
  push: section({
    // A tool hands its token to whichever host it is told to ask.
    forge: key(
      z.enum(FORGE_CHOICES, '"gh", "glab", "tea" or "none"'),
      "The tool that opens and follows requests. Default: the one that fits the remote's host.",
      ifChanged,
    ),
  }),
  checkpoints: section({
    enabled: key(
      flag,
      "Save a checkout before each call of an agent that may write, and when the agent pauses.",
      CHECKPOINTS_TRUST,
    ),
    keep: key(duration, "How long a checkpoint is kept.", ifLower(DEFAULTS.checkpointsKeep)),
    max_size: key(
      size,
      "Most that all checkpoints take together. The only copy of destroyed work stays for its time all the same.",
      either(ifLower(DEFAULTS.checkpointsMaxSize), ifHigher()),
    ),
  }),
  events: section({
    keep: key(
      duration,
      "How long events are kept for the metrics and the audit log, and operations in the log.",
      ifLower(DEFAULTS.eventsKeep),
    ),
  }),
  container: section({
    runtime: key(
      z.enum(["podman", "docker"], '"podman" or "docker"'),
      "Default: the first of the two on PATH.",
      ifChanged,
    ),
    image: key(text, "Image for container isolation. It needs sh and sleep, and git if agents commit.", runsImage),
    args: key(listOf(text), "Extra arguments for the runtime's run command.", runsArgs),
  }),
} satisfies Record<string, z.ZodMiniType & { keys: Record<string, Key>; isNamed: boolean }>;

export const configFileSchema = table(SECTIONS);

export type ConfigFile = z.infer<typeof configFileSchema>;

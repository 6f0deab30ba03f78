import * as z from "zod/mini";
import { DURATION_HINT, DURATION_PATTERN, parseDuration, SIZE_PATTERN } from "../platform/units";

/** An optional key, with the sentence an editor shows for it. */
function key<Schema extends z.ZodMiniType>(schema: Schema, description: string) {
  return z.optional(schema).check(z.describe(description));
}

function table<Shape extends z.core.$ZodLooseShape>(shape: Shape) {
  return z.strictObject(shape, "a table");
}

function listOf<Item extends z.ZodMiniType>(item: Item) {
  return z.array(item, 'a list, such as ["a", "b"]');
}

/** Ports need no trust, so they must not be able to choose which programs run. */
const STEERS_PROGRAMS =
  /^(\w*(PATH|HOME|DIR|CONF|CONFIG)|(BASH_)?ENV|SHELL|__\w*|TREEWARD_\w*|(LD|DYLD|GIT|XDG|CONTAINERS?|DOCKER)_(?!\w*PORT$)\w+)$/i;

const text = z.string("text in quotes").check(z.minLength(1, "text that is not empty"));
const duration = z.string(`${DURATION_HINT}, in quotes`).check(
  z.regex(DURATION_PATTERN, DURATION_HINT),
  z.refine((value) => parseDuration(value) !== undefined, "a duration above zero and within ten years"),
);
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

/** Those that a repository's setting is measured against. */
export const DEFAULTS = {
  checkTimeout: "1h",
  rescueKeep: "30d",
  eventsKeep: "365d",
  rescueMaxSize: "1GB",
  checkpointsKeep: "7d",
  checkpointsMaxSize: "5GB",
};

/** One configuration file. Every key is optional; the defaults are in merge.ts. */
export const configFileSchema = table({
  worktree: z.optional(
    table({
      root: key(text, "Folder that holds the worktrees: absolute, relative to the main checkout, or starting with ~."),
      branch_prefix: key(branchPrefix, "Start of the name of every branch treeward makes."),
      base: key(text, 'Where new branches start: "fresh" (the remote\'s trunk), "head", or any ref.'),
      fetch_timeout: key(duration, "How long to wait for the fetch of a fresh base."),
      ttl: key(duration, "How long a lease lasts without activity."),
      max_active: key(count, "Most leases alive at once."),
      ports: key(listOf(variableName), "Variables that each get a port reserved for the lease."),
      port_range: key(portRange, "Lowest and highest port to hand out."),
      caches: key(listOf(pathInTree), "Ignored paths never worth saving, at any depth; added to the built-in ones."),
      env_file: key(pathInTree, "Ignored file in each worktree that receives the lease's variables."),
      prepare: key(listOf(text), "Shell commands that need no lease, such as an install. They run before setup."),
      prepare_inputs: key(listOf(pathInTree), "Files that prepare reads, besides the usual lock files and manifests."),
      spares: key(spareCount, "How many trees to keep checked out and prepared, ready for a spawn."),
      setup: key(listOf(text), "Shell commands run in a new worktree, in order."),
      setup_timeout: key(duration, "Deadline for the whole of setup, and for each teardown command."),
      teardown: key(listOf(text), "Shell commands run before a worktree is removed, in order."),
      resources: key(z.record(z.string(), resource, "a table"), "Things outside the tree that each lease gets."),
      rescue_max_size: key(size, "A tree whose rescue would be larger is not removed. It limits one checkpoint too."),
      rescue_keep: key(duration, "How long an ended lease can be restored."),
    }),
  ),
  roles: key(
    z.record(
      z.string(),
      table({ ttl: key(duration, "How long this role's leases last without activity.") }),
      "a table",
    ),
    "Settings for one role.",
  ),
  gate: z.optional(
    table({
      denied_skills: key(listOf(text), "Skills to deny, added to the built-in list."),
      native: key(z.enum(["lease", "grant"], '"lease" or "grant"'), '"grant": native worktree tools need one too.'),
      fence: key(z.boolean("true or false, without quotes"), "Keep a lease's holder from writing to other checkouts."),
    }),
  ),
  land: z.optional(
    table({
      check: key(listOf(text), "Shell commands that the combined work must pass before it lands, in order."),
      check_timeout: key(duration, "Deadline for one run of all the checks."),
      strategy: key(z.enum(STRATEGIES, '"merge", "squash" or "rebase"'), "How a lease's commits join its target."),
      by_holder: key(z.enum(["ask", "allow"], '"ask" or "allow"'), '"allow": a holder may land into another checkout.'),
    }),
  ),
  checkpoints: z.optional(
    table({
      enabled: key(
        z.boolean("true or false, without quotes"),
        "Save what a command would destroy, and what an agent leaves when it stops.",
      ),
      keep: key(duration, "How long a checkpoint is kept."),
      max_size: key(size, "Most that all checkpoints take together. The oldest go first."),
    }),
  ),
  events: z.optional(table({ keep: key(duration, "How long events are kept for the metrics and the audit log.") })),
  container: z.optional(
    table({
      runtime: key(z.enum(["podman", "docker"], '"podman" or "docker"'), "Default: the first of the two on PATH."),
      image: key(text, "Image for container isolation. It needs sh and sleep, and git if agents commit."),
      args: key(listOf(text), "Extra arguments for the runtime's run command."),
    }),
  ),
});

export type ConfigFile = z.infer<typeof configFileSchema>;

// Every command of git, and what it may change. A test holds this against the commands that real gits list.

import { type OptionSpec, type Options, parseOptions } from "../options";

/**
 * - "reads" leaves files, refs and settings as they are. It may refresh a cache, or add objects that no ref leads to.
 * - "writes" may change something, such as the config, a remote or an output file that it is told to write.
 * - "changes-checkout" may change that checkout's files, index or HEAD, or a branch or tag by name.
 */
type Effect = "reads" | "writes" | "changes-checkout";

/** An effect that depends on the arguments. It is undefined for a verb that we do not know. */
interface Forms {
  options?: OptionSpec;
  effect(options: Options): Effect | undefined;
}

/** A key lists names, separated by spaces. */
type Commands = Record<string, Effect | Forms>;

// To `fetch` and `pull`, -n means something else.
const DRY_RUN = "--dry-run|-n";
const LISTING = "-l|--list --contains --no-contains --merged --no-merged --points-at --sort= --format=";
export const CONFIG_OPTIONS = "-f|--file= -t|--type= --blob= --default= --comment= --value=";
export const CONFIG_VERBS = ["set", "unset", "rename-section", "remove-section", "edit"];
const CONFIG_FLAGS = ["--add", "--replace-all", "--unset", "--unset-all", "--rename-section", "--remove-section", "-e"];

/** Every git that we support has these, and lets no alias hide them. */
const IN_EVERY_GIT: Commands = {
  "status log show shortlog show-branch diff diff-files diff-index diff-tree range-diff cherry": "reads",
  "annotate blame describe name-rev rev-list rev-parse merge-base for-each-ref show-ref request-pull": "reads",
  "ls-files ls-remote ls-tree cat-file count-objects show-index verify-commit verify-pack verify-tag": "reads",
  "check-attr check-ignore check-mailmap check-ref-format column stripspace patch-id fmt-merge-msg": "reads",
  "get-tar-commit-id help var version upload-archive upload-archive--writer upload-pack": "reads",
  "commit-tree hash-object merge-tree mktag mktree write-tree unpack-objects merge-ours sh-i18n--envsubst": "reads",
  // The commands that these run are read on their own.
  "difftool for-each-repo": "reads",
  grep: writesWith("-O", "-O|--open-files-in-pager? -e= -f="),
  archive: writesWith("-o", "-o|--output="),
  "fsck fsck-objects": writesWith("--lost-found"),
  "fast-export": writesWith("--export-marks"),
  "interpret-trailers": writesWith("--in-place"),

  "clone init init-db gc repack pack-objects pack-refs index-pack fetch-pack update-server-info": "writes",
  "bugreport diagnose mailinfo mailsplit unpack-file imap-send daemon shell web--browse difftool--helper": "writes",
  "credential credential-cache credential-cache--daemon credential-store fsmonitor--daemon": "writes",
  "http-backend http-fetch http-push remote-ext remote-fd remote-ftp remote-ftps remote-http remote-https": "writes",
  "push send-pack prune prune-packed": unlessDryRun("writes", `${DRY_RUN} -o=`),
  fetch: unlessDryRun("writes", "--dry-run"),
  "format-patch": readsIf((options) => options.has("--stdout"), "writes"),
  config: readsIf(readsConfig, "writes", `${CONFIG_OPTIONS} -e|--edit --unset --unset-all`),
  replace: readsIf(
    (options) => options.has("-l") || options.operands.length + options.given.length === 0,
    "writes",
    "-l|--list",
  ),
  bundle: byVerb({ "verify list-heads unbundle": "reads", create: "writes" }),
  "commit-graph multi-pack-index": byVerb(
    { verify: "reads", "write compact expire repack": "writes" },
    "--object-dir=",
  ),
  hook: byVerb({ list: "reads", run: "writes" }),
  maintenance: byVerb({ "is-needed": "reads", "run start stop register unregister": "writes" }),
  notes: byVerb({ "(none) list show get-ref": "reads", "add copy append edit merge remove prune": "writes" }, "--ref="),
  remote: byVerb({
    "(none) show get-url": "reads",
    "add rename remove rm set-head set-branches set-url update": "writes",
    prune: unlessDryRun("writes"),
  }),
  // Any other word is the ref to show.
  reflog: readsIf(
    (options) => isDryRun(options) || !["expire", "delete", "drop", "write"].includes(options.operands[0] ?? ""),
    "writes",
    DRY_RUN,
  ),
  worktree: byVerb({ list: "reads", "add move remove lock unlock repair": "writes", prune: unlessDryRun("writes") }),

  "checkout switch restore reset read-tree checkout-index checkout--worker update-index": "changes-checkout",
  "update-ref filter-branch fast-import receive-pack quiltimport submodule--helper": "changes-checkout",
  "mergetool merge-index merge-octopus merge-one-file merge-resolve merge-subtree": "changes-checkout",
  "merge-recursive merge-recursive-ours merge-recursive-theirs": "changes-checkout",
  "merge cherry-pick revert": { options: "-m|--message=", effect: () => "changes-checkout" },
  "add stage rm mv": unlessDryRun("changes-checkout", DRY_RUN),
  clean: unlessDryRun("changes-checkout", `${DRY_RUN} -e|--exclude=`),
  pull: unlessDryRun("changes-checkout", "--dry-run"),
  "am rebase": readsIf((options) => options.has("--show-current-patch"), "changes-checkout", "-x|--exec="),
  "merge-file": readsIf((options) => options.has("-p", "--object-id"), "changes-checkout", "-p|--stdout -L="),
  commit: readsIf(
    (options) =>
      options.has("--dry-run", "--short", "--porcelain", "--long") &&
      !options.given.some(([name]) => /^--no-(dry|short|porcelain|long)/.test(name)),
    "changes-checkout",
    "-m|--message= -F|--file= -C= -c= --author= --date= --dry-run",
  ),
  apply: readsIf(
    (options) => options.has("--check", "--stat", "--numstat", "--summary") && !options.has("--apply"),
    "changes-checkout",
  ),
  "symbolic-ref": readsIf(
    (options) => options.operands.length < 2 && !options.has("-d"),
    "changes-checkout",
    "-m= -d|--delete",
  ),
  branch: readsIf(
    (options) =>
      isListing(options) ||
      (options.operands.length === 0 && !options.has("-u", "--unset-upstream", "--edit-description")),
    "changes-checkout",
    `${LISTING} -u|--set-upstream-to=`,
  ),
  tag: readsIf(
    (options) => isListing(options) || options.has("-v", "-n") || options.operands.length === 0,
    "changes-checkout",
    `${LISTING} -m|--message= -v|--verify -n?`,
  ),
  stash: byVerb(
    {
      "list show create": "reads",
      export: "writes",
      "(none) push save apply pop branch drop clear store import": "changes-checkout",
    },
    "-m|--message=",
  ),
  bisect: byVerb({
    "(none) log view visualize terms help": "reads",
    "start good bad old new skip next reset replay run": "changes-checkout",
  }),
  rerere: byVerb({ "status diff remaining": "reads", "clear gc": "writes", "(none) forget": "changes-checkout" }),
  submodule: byVerb({
    "(none) status summary foreach": "reads",
    "add init deinit update set-branch set-url sync absorbgitdirs": "changes-checkout",
  }),
  "sparse-checkout": byVerb({
    "(none) list check-rules": "reads",
    "init set add reapply disable": "changes-checkout",
    clean: unlessDryRun("changes-checkout"),
  }),
};

/** These are new, on their way out or installed separately. Where git lacks one, its name may be an alias. */
const IN_SOME_GITS: Commands = {
  "backfill diff-pairs format-rev last-modified pack-redundant pickaxe repo url-parse whatchanged": "reads",
  "env--helper gui--askpass gui--askyesno": "reads",
  "cvsexportcommit instaweb send-email": "writes",
  "add--interactive bisect--helper archimport citool cvsimport cvsserver p4": "changes-checkout",
  gui: byVerb({ "blame browser version": "reads", "(none) citool": "changes-checkout" }),
  history: byVerb({ "drop fixup reword split": unlessDryRun("changes-checkout") }, "--update-refs= --empty="),
  replay: readsIf((options) => options.value("--ref-action") === "print", "changes-checkout", "--ref= --ref-action="),
  refs: byVerb({
    "list exists verify": "reads",
    optimize: "writes",
    migrate: unlessDryRun("writes"),
    "create update delete rename": "changes-checkout",
  }),
  subtree: byVerb(
    {
      "split push": { effect: (options) => (options.has("--rejoin") ? "changes-checkout" : "writes") },
      "add merge pull": "changes-checkout",
    },
    "-P|--prefix= -m|--message=",
  ),
  svn: byVerb({
    "info log blame find-rev propget proplist show-ignore show-externals": "reads",
    "init clone fetch": "writes",
    "dcommit rebase reset": "changes-checkout",
  }),
  lfs: byVerb({
    "(none) completion env ext help locks ls-files pointer status version": "reads",
    "clean fetch fsck install lock logs prune push smudge uninstall unlock update": "writes",
    "checkout dedup pull untrack": "changes-checkout",
    track: readsIf(({ operands }) => operands.length === 1, "changes-checkout"),
    migrate: readsIf(({ operands }) => operands[1] === "info", "changes-checkout"),
  }),
  crypt: byVerb({
    "(none) help version": "reads",
    "export-key keygen": "writes",
    "init lock unlock add-gpg-user": "changes-checkout",
    status: readsIf((options) => !options.has("-f", "--fix"), "changes-checkout"),
  }),
};

/** Undefined for a command or a verb that we do not know. */
export function effectOf(command: string, args: readonly string[]): Effect | undefined {
  const entry = entryFor(command, IN_EVERY_GIT) ?? entryFor(command, IN_SOME_GITS);
  if (!entry) return args.length === 1 && ["-h", "--version"].includes(args[0] ?? "") ? "reads" : undefined;
  const options = parseOptions(args, typeof entry === "string" ? "" : entry.options);
  // What follows `run` belongs to another program.
  if (options.has("-h", "--help") && options.operands[0] !== "run") return "reads";
  const effect = effectWith(entry, options);
  // Whatever prints a diff or a log can send it to a file.
  return effect === "reads" && options.has("--output") ? "writes" : effect;
}

export function isInEveryGit(command: string): boolean {
  return entryFor(command, IN_EVERY_GIT) !== undefined;
}

export function isClassified(command: string): boolean {
  return isInEveryGit(command) || entryFor(command, IN_SOME_GITS) !== undefined;
}

/** A search of the keys, since building a map would cost every call of the gate more than it saves. */
function entryFor(name: string, commands: Commands): Effect | Forms | undefined {
  if (name.includes(" ")) return undefined;
  const key = Object.keys(commands).find((names) => ` ${names} `.includes(` ${name} `));
  return key === undefined ? undefined : commands[key];
}

function effectWith(entry: Effect | Forms | undefined, options: Options): Effect | undefined {
  return typeof entry === "object" ? entry.effect(options) : entry;
}

/** The verb is the first word that is no option, or "(none)". */
function byVerb(verbs: Commands, spec = ""): Forms {
  return {
    options: `${spec} ${DRY_RUN}`,
    effect(options) {
      const [verb = "(none)"] = options.afterDashes?.length === options.operands.length ? [] : options.operands;
      return effectWith(entryFor(verb, verbs), options);
    },
  };
}

function readsIf(reads: (options: Options) => boolean, otherwise: Effect, options: OptionSpec = ""): Forms {
  return { options, effect: (given) => (reads(given) ? "reads" : otherwise) };
}

function writesWith(flag: string, options: OptionSpec = flag): Forms {
  return readsIf((given) => !given.has(flag), "writes", options);
}

function unlessDryRun(effect: Effect, options?: OptionSpec): Forms {
  return readsIf(isDryRun, effect, options);
}

function isDryRun(options: Options): boolean {
  return options.has("--dry-run") && !options.has("--no-dry-run");
}

function isListing(options: Options): boolean {
  return options.has("-l", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at");
}

function readsConfig(options: Options): boolean {
  const [first = "", second] = options.operands;
  if (CONFIG_VERBS.includes(first) || options.has(...CONFIG_FLAGS)) return false;
  const isQuery = first === "get" || first === "list" || options.given.some(([flag]) => flag.startsWith("--get"));
  return isQuery || second === undefined;
}

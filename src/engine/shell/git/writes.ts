import { type OptionSpec, type Options, parseOptions } from "../options";
import { table } from "../table";

interface Writer {
  options?: OptionSpec;
  /** Tells the forms that change something from those that only look. Without it, all of them do. */
  writes?(options: Options): boolean;
}

const LISTING = "-l|--list --contains --no-contains --merged --no-merged --points-at --sort= --format=";
const isListing = (options: Options) =>
  options.has("-l", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at");
const unless =
  (...names: string[]) =>
  (options: Options) =>
    !options.has(...names);
const unlessVerb =
  (...verbs: (string | undefined)[]) =>
  ({ operands }: Options) =>
    !verbs.includes(operands[0]);

const WRITERS = table<Writer>({
  "checkout switch restore reset read-tree checkout-index update-index update-ref mergetool filter-branch": {},
  "merge cherry-pick revert": { options: "-m|--message=" },
  "am rebase": { options: "-x|--exec=", writes: unless("--show-current-patch") },
  pull: { writes: unless("--dry-run") },
  "add stage rm mv clean": { options: "-n|--dry-run", writes: unless("-n") },
  commit: {
    options: "-m|--message= -F|--file= -C= -c= --author= --date= --dry-run",
    writes: unless("--dry-run", "--short", "--porcelain", "--long"),
  },
  apply: { writes: (options) => options.has("--apply") || !options.has("--check", "--stat", "--numstat", "--summary") },
  stash: { options: "-m|--message=", writes: unlessVerb("list", "show", "create") },
  bisect: { writes: unlessVerb(undefined, "log", "view", "visualize", "terms", "help") },
  submodule: { writes: unlessVerb(undefined, "status", "summary", "foreach") },
  "sparse-checkout": { writes: unlessVerb(undefined, "list", "check-rules") },
  "symbolic-ref": { options: "-m= -d|--delete", writes: (options) => options.operands.length > 1 || options.has("-d") },
  branch: {
    options: `${LISTING} -u|--set-upstream-to=`,
    writes: (options) => !isListing(options) && (options.operands.length > 0 || options.has("-u", "--unset-upstream")),
  },
  tag: {
    options: `${LISTING} -m|--message= -v|--verify -n?`,
    writes: (options) => !isListing(options) && !options.has("-v", "-n") && options.operands.length > 0,
  },
});

export function isWrite(subcommand: string, args: string[]): boolean {
  const writer = WRITERS.get(subcommand);
  if (!writer) return false;
  const options = parseOptions(args, writer.options);
  return !options.has("-h", "--help") && (writer.writes?.(options) ?? true);
}

// Git never lets an alias hide one of its own commands, so these need no look-up. A name missing here costs only that.
const OWN = ` \
add am annotate apply archive bisect blame branch bugreport bundle cat-file check-attr check-ignore check-mailmap \
check-ref-format checkout checkout-index cherry cherry-pick clean clone column commit commit-graph commit-tree config \
count-objects credential describe diff diff-files diff-index diff-tree difftool fast-export fast-import fetch \
fetch-pack filter-branch for-each-ref for-each-repo format-patch fsck gc grep hash-object help hook index-pack init \
interpret-trailers log ls-files ls-remote ls-tree maintenance merge merge-base merge-file merge-tree mergetool mktag \
mktree multi-pack-index mv name-rev notes pack-objects pack-refs patch-id prune prune-packed pull push range-diff \
read-tree rebase reflog remote repack replace request-pull rerere reset restore rev-list rev-parse revert rm shortlog \
show show-branch show-ref sparse-checkout stage stash status stripspace submodule switch symbolic-ref tag \
unpack-objects update-index update-ref var verify-commit verify-pack verify-tag version whatchanged worktree \
write-tree `;

/** A search of the text, since building a set would cost every call of the gate more than it saves. */
export function isGitSubcommand(name: string): boolean {
  return !name.includes(" ") && OWN.includes(` ${name} `);
}

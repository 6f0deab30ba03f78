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

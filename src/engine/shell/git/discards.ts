// The git commands that throw uncommitted work away.

import { hasHole, isKnown, known, markWildcards, UNKNOWN } from "../holes";
import type { Operation } from "../operations";
import type { OptionSpec } from "../options";
import { type Options, parseOptions } from "../options";
import type { Content, Discard, GitStep, Place } from "../risks";
import { placeOf } from "../risks";
import type { Shell } from "../shell";
import { table } from "../table";
import { checkoutsAimedAt } from "./places";

/** What one command takes, and from which paths. Without any, it takes from the whole checkout. */
type Loss = Pick<Discard, "takes" | "source" | "resets" | "spares" | "sparse"> & { paths?: string[] };
type Reader = (options: Options) => Loss[];

const CHANGES: Content[] = ["edits", "staged"];
const FROM_FILE = "--pathspec-from-file=";

const DISCARDERS = table<[OptionSpec, Reader]>({
  reset: [`--hard --merge --soft --keep --mixed ${FROM_FILE}`, reset],
  checkout: [`-f|--force -p|--patch -b= -B= --orphan= --conflict= --recurse-submodules? ${FROM_FILE}`, checkout],
  switch: ["-f|--force|--discard-changes -c|--create= -C|--force-create= --orphan= --conflict=", forcedSwitch],
  restore: [`-s|--source= -S|--staged -W|--worktree -p|--patch --conflict= ${FROM_FILE}`, restore],
  clean: ["-f|--force -e|--exclude=", clean],
  rm: [`-f|--force --cached ${FROM_FILE}`, remove],
  "merge rebase cherry-pick revert am": [
    "--abort --skip -m= -x|--exec=",
    (options) => (options.has("--abort", "--skip") ? [{ takes: CHANGES }] : []),
  ],
  "read-tree": [
    "--reset -n|--dry-run",
    (options) =>
      options.has("--reset") && !options.has("-n")
        ? [{ takes: options.has("-u") ? CHANGES : ["staged"], ...from(options.operands[0]) }]
        : [],
  ],
  "checkout-index": [
    "-f|--force -a|--all --stdin --prefix=",
    (options) => (options.has("-f") && !options.has("--prefix") ? [{ takes: ["edits"], paths: pathsIn(options) }] : []),
  ],
  "sparse-checkout": ["", sparseCheckout],
  submodule: ["-f|--force", (options) => (options.has("-f") ? [{ takes: ["submodules"] }] : [])],
});

const STEPS = table<GitStep>({
  "add stage": "add",
  commit: "commit",
  "switch merge pull rebase cherry-pick revert am apply history": "checkout",
  "reset checkout restore stash clean rm": "undo",
});

export function reportDiscards(subcommand: string, args: string[], shell: Shell): void {
  if (subcommand === "mv") reportMove(parseOptions(args, "-f|--force"), shell);
  const [spec, read] = DISCARDERS.get(subcommand) ?? [];
  const options = read && parseOptions(args, spec);
  if (!options) return;
  const [aimedAt = UNKNOWN] = checkoutsAimedAt(shell);
  const dir = known(aimedAt) ?? shell.line.context.cwd;
  const { soFar } = shell.line;
  const losses = read(options);
  // What an earlier reset has turned into edits is still in the commits that it took off the branch.
  if (losses.length > 0 && soFar.has("reset")) losses.push({ takes: [], resets: true, source: null });
  for (const { paths, takes, ...loss } of losses) {
    // Where the folder cannot be read, it may be that of each submodule in turn.
    const withSubmodules = hasHole(aimedAt) || options.has("--recurse-submodules", "--recurse");
    const all = [...takes, ...(withSubmodules ? ["submodules" as const] : []), ...exposedEarlier(takes, shell)];
    const followsUndo = takes.includes("untracked") && soFar.has("undo");
    const places = paths && isKnown(aimedAt) ? paths.map((spec) => placeOfPathspec(spec, dir, shell)) : [undefined];
    for (const place of places) {
      const whole = { path: dir, isWhole: true, isGuess: Boolean(paths) || hasHole(aimedAt) };
      shell.risk({
        kind: "discard",
        dir,
        ...loss,
        takes: all,
        ...(followsUndo && { followsUndo }),
        ...(place ?? whole),
      });
    }
  }
}

/** After `git add`, what discards staged files takes those that are untracked now. Another commit ignores other files. */
function exposedEarlier(takes: readonly Content[], { line: { soFar, operations } }: Shell): Content[] {
  if (soFar.has("add") && CHANGES.every((content) => takes.includes(content))) return ["untracked", "folders"];
  const changesRules = (operation: Operation) => "path" in operation && operation.path?.endsWith(".gitignore");
  return takes.includes("untracked") && (soFar.has("checkout") || operations.some(changesRules)) ? ["ignored"] : [];
}

export function noteStep(subcommand: string, args: string[], { line: { soFar } }: Shell): void {
  const dashes = args.indexOf("--");
  const namesCommit = args
    .slice(0, dashes < 0 ? undefined : dashes)
    .some((word) => !/^(-(?!$|s|-source).*|HEAD|\.)$/.test(word));
  const step = STEPS.get(subcommand);
  if (step) soFar.add(step);
  if (!["reset", "checkout", "restore"].includes(subcommand) || !namesCommit) return;
  soFar.add(subcommand === "reset" && !args.includes("--hard") ? "reset" : "checkout");
}

/** Undefined if its magic may lead anywhere in the checkout. */
function placeOfPathspec(pathspec: string, dir: string, shell: Shell): Place | undefined {
  if (pathspec.startsWith(":")) return undefined;

  const base = hasHole(shell.cwd) || shell.exported("GIT_WORK_TREE") ? dir : shell.cwd;
  return placeOf(markWildcards(pathspec), base, dir);
}

function reset(options: Options): Loss[] {
  const mode = options.last("--hard", "--merge", "--soft", "--keep", "--mixed");
  const [first] = options.operands;
  if (mode === "--soft") return [];
  if (mode === "--keep") return [{ takes: [], ...from(first), resets: true }];
  if (mode === "--hard" || mode === "--merge") return [{ takes: CHANGES, ...from(first), resets: true }];
  // Only the disk could tell a commit from a path here, and a staged version is seldom the only one.
  return [{ takes: ["staged"], paths: options.afterDashes }];
}

function checkout(options: Options): Loss[] {
  const { operands, afterDashes } = options;
  const named = operands.slice(0, operands.length - (afterDashes?.length ?? 0));
  const [first, ...rest] = named;
  const fromIndex = (paths: string[] | undefined): Loss => ({ takes: ["edits"], paths });
  const fromCommit = (paths: string[] | undefined): Loss => ({ takes: CHANGES, ...from(first), paths });
  if (afterDashes?.length || options.has("--pathspec-from-file")) {
    const paths = afterDashes?.length ? afterDashes : [UNKNOWN];
    return [first === undefined ? fromIndex(paths) : fromCommit(paths)];
  }
  if (options.has("-b", "-B", "--orphan") || afterDashes) return forcedSwitch(options);
  if (options.has("-p") && first === undefined) return [fromIndex(undefined)];
  // The first word is a path if there is such a file, and a commit if there is none.
  const asCommit = rest.length > 0 ? [fromCommit(rest)] : forcedSwitch(options);
  return [...(first === undefined ? [] : [fromIndex([first])]), ...asCommit];
}

function forcedSwitch(options: Options): Loss[] {
  return options.has("-f") ? [{ takes: CHANGES, ...from(options.operands[0]) }] : [];
}

function restore(options: Options): Loss[] {
  const takes: Content[] = options.has("-S") ? (options.has("-W") ? CHANGES : ["staged"]) : ["edits"];
  return [{ takes, paths: pathsIn(options), ...(takes.includes("edits") && from(options.value("-s"))) }];
}

function clean(options: Options): Loss[] {
  const { operands } = options;
  const takes: (Content | false)[] = [
    !options.has("-X") && "untracked",
    options.has("-x", "-X") && "ignored",
    (options.has("-d") || operands.length > 0) && "folders",
    options.given.filter(([name]) => name === "-f").length > 1 && "repositories",
  ];
  // With -X, a pattern adds to what goes.
  const spares = options.has("-X") ? [] : options.values("-e").filter(isKnown);
  return [
    { takes: takes.filter((content) => content !== false), paths: operands.length > 0 ? operands : ["."], spares },
  ];
}

/** Only git knows which folders lie outside the cone, so all of the checkout is named. */
function sparseCheckout({ operands: [verb, ...folders] }: Options): Loss[] {
  if (verb === "disable") return [];
  // The other verbs drop a folder only if it holds nothing but ignored files.
  const work: Content[] = verb === "clean" ? ["edits", "untracked"] : [];
  return [
    { takes: [...work, "ignored", "folders", "repositories"], sparse: { folders, replacesCone: verb === "set" } },
  ];
}

function remove(options: Options): Loss[] {
  if (!options.has("-f")) return [];
  return [
    { takes: options.has("--cached") ? ["staged"] : [...CHANGES, "clean", "submodules"], paths: pathsIn(options) },
  ];
}

function reportMove(options: Options, shell: Shell): void {
  const destination = options.operands.at(-1) ?? "";
  for (const source of options.operands.slice(0, -1)) shell.riskMove(source, destination, options.has("-f"));
}

function pathsIn(options: Options): string[] | undefined {
  if (options.has("--pathspec-from-file", "--stdin")) return [UNKNOWN];
  return options.operands.length > 0 ? options.operands : undefined;
}

function from(revision: string | undefined): Pick<Loss, "source"> {
  if (revision === undefined || revision === "HEAD") return {};
  return { source: revision === "-" ? "@{-1}" : (known(revision) ?? null) };
}

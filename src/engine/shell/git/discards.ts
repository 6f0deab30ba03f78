// The git commands that throw files away. All that git's status shows is saved before any call, so this matters for
// ignored files that are too large for that, and for knowing whom to ask when a snapshot fails.

import { hasHole, isKnown, known, markWildcards, UNKNOWN } from "../holes";
import type { OptionSpec } from "../options";
import { type Options, parseOptions } from "../options";
import type { Content, Discard, GitStep, Place } from "../risks";
import { placeOf } from "../risks";
import type { Shell } from "../shell";
import { table } from "../table";
import { checkoutsAimedAt } from "./places";

/** What one command takes, and from which paths. Without any, it takes from the whole checkout. */
type Loss = Pick<Discard, "takes" | "spares" | "sparse"> & { paths?: string[] };
type Reader = (options: Options) => Loss | false;

const FROM_FILE = "--pathspec-from-file=";

const DISCARDERS = table<[OptionSpec, Reader]>({
  reset: ["--hard --merge", (options) => options.has("--hard", "--merge") && edits()],
  checkout: [`-f|--force -p|--patch -b= -B= --orphan= --conflict= ${FROM_FILE}`, checkout],
  switch: ["-f|--force|--discard-changes -c|--create= -C|--force-create=", (options) => options.has("-f") && edits()],
  restore: [
    `-s|--source= -S|--staged -W|--worktree --conflict= ${FROM_FILE}`,
    (options) => (options.has("-W") || !options.has("-S")) && edits(pathsIn(options)),
  ],
  clean: ["-f|--force -e|--exclude=", clean],
  rm: [
    `-f|--force --cached ${FROM_FILE}`,
    (options) => options.has("-f") && !options.has("--cached") && edits(pathsIn(options)),
  ],
  "merge rebase cherry-pick revert am": [
    "--abort --skip -m= -x|--exec=",
    (options) => options.has("--abort", "--skip") && edits(),
  ],
  "sparse-checkout": ["", sparseCheckout],
});

const STEPS = table<GitStep>({
  commit: "commit",
  "switch merge pull rebase cherry-pick revert am apply history": "checkout",
  "reset checkout restore stash clean rm": "undo",
});

export function reportDiscards(subcommand: string, args: string[], shell: Shell): void {
  if (subcommand === "mv") reportMove(parseOptions(args, "-f|--force"), shell);
  const [spec, read] = DISCARDERS.get(subcommand) ?? [];
  const found = read?.(parseOptions(args, spec));
  if (!found) return;
  const { paths, ...loss } = found;
  const [aimedAt = UNKNOWN] = checkoutsAimedAt(shell);
  const dir = known(aimedAt) ?? shell.line.context.cwd;
  const whole = {
    path: dir,
    isWhole: true,
    isGuess: Boolean(paths) || hasHole(aimedAt),
    ...(hasHole(aimedAt) && { isAnywhere: true }),
  };
  const places = paths && isKnown(aimedAt) ? paths.map((spec) => placeOfPathspec(spec, dir, shell)) : [undefined];
  for (const place of places) shell.risk({ kind: "discard", dir, ...loss, ...(place ?? whole) });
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

function edits(paths?: string[]): Loss {
  return { takes: ["edits"], paths };
}

/** Any operand may be a path. One that is a commit names no file, and so takes nothing. */
function checkout(options: Options): Loss | false {
  const { operands, afterDashes } = options;
  if (options.has("-f") && !afterDashes?.length && operands.length < 2) return edits();
  return (
    !options.has("-b", "-B", "--orphan") &&
    (operands.length > 0 || options.has("-p", "--pathspec-from-file")) &&
    edits(afterDashes ?? pathsIn(options))
  );
}

function clean(options: Options): Loss | false {
  const { operands } = options;
  const takes: (Content | false)[] = [
    !options.has("-X") && "untracked",
    options.has("-x", "-X") && "ignored",
    (options.has("-d") || operands.length > 0) && "folders",
    options.given.filter(([name]) => name === "-f").length > 1 && "repositories",
  ];
  // With -X, a pattern adds to what goes.
  const spares = options.has("-X") ? [] : options.values("-e").filter(isKnown);
  return { takes: takes.filter((content) => content !== false), paths: operands.length > 0 ? operands : ["."], spares };
}

/** Only git knows which folders lie outside the cone, so all of the checkout is named. */
function sparseCheckout({ operands: [verb, ...folders] }: Options): Loss | false {
  if (verb === "disable") return false;
  // The other verbs drop a folder only if it holds nothing but ignored files.
  const work: Content[] = verb === "clean" ? ["edits", "untracked"] : [];
  return { takes: [...work, "ignored", "folders", "repositories"], sparse: { folders, replacesCone: verb === "set" } };
}

function reportMove(options: Options, shell: Shell): void {
  const destination = options.operands.at(-1) ?? "";
  for (const source of options.operands.slice(0, -1)) shell.riskMove(source, destination, options.has("-f"));
}

function pathsIn(options: Options): string[] | undefined {
  if (options.has("--pathspec-from-file")) return [UNKNOWN];
  return options.operands.length > 0 ? options.operands : undefined;
}

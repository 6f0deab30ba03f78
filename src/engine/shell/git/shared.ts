// The git commands that change what all checkouts share: branches, the stash and the config.

import { hasHole, known, UNKNOWN } from "../holes";
import type { OptionSpec } from "../options";
import { type Options, parseOptions } from "../options";
import type { BranchChange, Risk, SettingChange, StashChange } from "../risks";
import type { Shell } from "../shell";
import { table } from "../table";
import { CONFIG_OPTIONS, CONFIG_VERBS } from "./commands";
import { isSwitchedOn } from "./config";
import { repositoryFolder } from "./places";
import type { IsOn } from "./rewrites";
import {
  FILTER_OPTIONS,
  history,
  lfsMigration,
  moved,
  OF_PAUSED_REBASE,
  pull,
  rebase,
  replay,
  rewritten,
  rewrittenTips,
} from "./rewrites";

type Change<Kind> = Kind extends { dir: string } ? Omit<Kind, "dir"> : never;
type Reader = (options: Options, isOn: IsOn) => Change<Risk>[];

const STASH_REF = "refs/stash";
const BRANCH_PREFIX = "refs/heads/";
const OTHER_HEAD = /^(main-worktree|worktrees\/.+)\/HEAD$/;
const REMOTE_VERBS = ["add", "remove", "rm", "rename", "set-url", "set-branches", "set-head"];

const CHANGERS = table<[OptionSpec, Reader]>({
  branch: ["-d|--delete -m|--move -c|--copy -f|--force -r|--remotes -u|--set-upstream-to= --unset-upstream", branch],
  checkout: ["-b= -B= --ignore-other-worktrees", switchTo],
  switch: ["-b|-c|--create= -B|-C|--force-create= --ignore-other-worktrees", switchTo],
  rebase: [`--onto= -x|--exec= -s= -X= --root --update-refs --no-update-refs ${OF_PAUSED_REBASE.join(" ")}`, rebase],
  pull: ["-r|--rebase? --no-rebase --ff --ff-only -s|--strategy= -X|--strategy-option= --depth=", pull],
  "update-ref": ["-m= -d --stdin", updateRef],
  refs: ["--message= --ref-format= --no-reflog", refs],
  // Its input names the refs.
  "fast-import": ["", () => [rewritten(UNKNOWN)]],
  history: ["--update-refs= --empty=", history],
  replay: ["--onto= --advance= --revert= --ref= --ref-action= --contained", replay],
  lfs: [
    "-I|--include= -X|--exclude= -m|--message= --include-ref= --exclude-ref= --above= --object-map= --remote=",
    lfsMigration,
  ],
  "filter-branch": [FILTER_OPTIONS, ({ operands }) => rewrittenTips(operands)],
  "symbolic-ref": ["-m=", symbolicRef],
  "push send-pack": ["-d|--delete -f|--force -o=", push],
  fetch: ["-f|--force -u|--update-head-ok --depth=", fetch],
  stash: ["-m|--message= -u|--include-untracked -a|--all", stash],
  reflog: ["--expire= --all --updateref", reflog],
  config: [CONFIG_OPTIONS, config],
  remote: ["-t= -m=", remote],
});

export function reportSharedChanges(subcommand: string, args: string[], shell: Shell): void {
  const [spec, read] = CHANGERS.get(subcommand) ?? [];
  const options = read && parseOptions(args, spec);
  if (!options) return;
  const dir = known(repositoryFolder(shell)) ?? shell.line.context.cwd;
  const { soFar } = shell.line;
  for (const change of read(options, (key) => isSwitchedOn(key, shell))) {
    if (change.kind === "setting" && change.file) change.file = known(shell.resolve(change.file));
    if (change.kind === "stash" && (soFar.has("commit") || soFar.has("undo"))) change.mayBeEmpty = true;
    // By then, a revision may mean another commit than it does now.
    if (change.kind === "branch" && (soFar.has("checkout") || soFar.has("reset"))) delete change.among;
    shell.risk({ ...change, dir });
  }
}

function branch(options: Options): Change<Risk>[] {
  const { operands } = options;
  const isForced = options.has("-f", "-D", "-M", "-C");
  if (options.has("-r")) return [];
  if (options.has("-u", "--unset-upstream"))
    return operands.map((name) => ({
      kind: "setting",
      subcommand: "config",
      name: known(`branch.${name}.merge`),
      value: undefined,
    }));
  if (options.has("-d", "-D")) return operands.map((name) => ({ ...moved(name, isForced), action: "delete" }));
  if (!options.has("-m", "-M", "-c", "-C")) return operands.slice(0, isForced ? 1 : 0).map((name) => moved(name, true));
  // Git renames a branch from under the checkout that is on it.
  const renamed = options.has("-m", "-M") ? operands.slice(0, -1) : [];
  return [
    ...renamed.map((name) => ({ ...moved(name, false), isUnchecked: true })),
    ...(isForced ? operands.slice(-1) : []).map((name) => moved(name, true)),
  ];
}

function switchTo(options: Options): Change<BranchChange>[] {
  const [reset, [name]] = [options.value("-B"), options.operands];
  // Before git 2.44, -B does not look whether another checkout is on the branch.
  if (reset !== undefined) return [{ ...moved(reset, true), isUnchecked: true }];
  return options.has("--ignore-other-worktrees") && !options.has("-b") && name ? [taken(name)] : [];
}

function updateRef(options: Options): Change<Risk>[] {
  const [ref = options.has("--stdin") ? UNKNOWN : ""] = options.operands;
  return refChanged(ref, options.has("-d") ? "delete" : "move");
}

/** `create` refuses a ref that exists, and so does `rename` for the new name. */
function refs(options: Options): Change<Risk>[] {
  const [verb = "", ref = ""] = options.operands;
  if (verb === "migrate") return options.has("--no-reflog") ? refChanged(STASH_REF, "delete") : [];
  if (verb === "create" || verb === "optimize") return [];
  return refChanged(ref, verb === "delete" || verb === "rename" ? "delete" : "move");
}

function refChanged(ref: string, action: "move" | "delete"): Change<Risk>[] {
  if (ref === STASH_REF) return [{ kind: "stash", action: "clear", entry: undefined }];
  const isUnread = hasHole(ref.slice(0, BRANCH_PREFIX.length)) || OTHER_HEAD.test(ref);
  if (!isUnread && !ref.startsWith(BRANCH_PREFIX)) return [];
  return [{ ...rewritten(isUnread ? UNKNOWN : ref), action }];
}

function symbolicRef({ operands: [ref = "", target] }: Options): Change<BranchChange>[] {
  if (target === undefined) return [];
  if (ref === "HEAD") return [taken(target.replace(BRANCH_PREFIX, ""))];
  return ref.startsWith(BRANCH_PREFIX) ? [rewritten(ref)] : [];
}

/** Only a push into the repository itself. */
function push(options: Options): Change<BranchChange>[] {
  const [destination, ...refspecs] = options.operands;
  if (destination !== ".") return [];
  return destinationsOf(options.has("-d") ? refspecs.map((name) => `:${name}`) : refspecs, options.has("-f"));
}

/** An ordinary fetch only moves a branch ahead, and leaves one alone that is checked out. */
function fetch(options: Options): Change<BranchChange>[] {
  const changes = destinationsOf(options.operands.slice(1), options.has("-f"));
  return changes.flatMap((change) =>
    options.has("-u") ? { ...change, isUnchecked: true } : change.isForced ? change : [],
  );
}

function destinationsOf(refspecs: string[], force: boolean): Change<BranchChange>[] {
  return refspecs.flatMap((refspec) => {
    const [source, name] = refspec.replace(`:${BRANCH_PREFIX}`, ":").split(":");
    if (!name || name.startsWith("refs/")) return [];
    const change = moved(name.includes("*") ? UNKNOWN : name, force || !source || source.startsWith("+"));
    return source ? change : { ...change, action: "delete" as const };
  });
}

function stash(options: Options): Change<StashChange>[] {
  const [verb = "push", ...rest] = options.afterDashes?.length === options.operands.length ? [] : options.operands;
  const entry = (name = "0") => {
    const digits = /^(?:(?:refs\/)?stash@\{(\d+)\}|(\d+))$/.exec(name === "stash" ? "0" : name);
    return digits ? Number(digits[1] ?? digits[2]) : undefined;
  };
  if (verb === "push" || verb === "save")
    return [
      {
        kind: "stash",
        action: "push",
        entry: 0,
        withUntracked: options.has("-u", "-a"),
        paths: verb === "push" ? (options.afterDashes ?? rest) : [],
      },
    ];
  if (verb === "pop" || verb === "drop") return [{ kind: "stash", action: verb, entry: entry(rest[0]) }];
  if (verb === "branch") return [{ kind: "stash", action: "pop", entry: entry(rest[1]) }];
  return verb === "clear" ? [{ kind: "stash", action: verb, entry: undefined }] : [];
}

/** The stash is a reflog, and --updateref moves a branch to the newest entry that is left. */
function reflog(options: Options): Change<Risk>[] {
  const [verb, ...entries] = options.operands;
  const empties = verb === "expire" ? options.has("--expire") : verb === "delete" || verb === "drop";
  if (!empties) return [];
  const names = entries.map((entry) => entry.replace(/@\{.*/s, ""));
  const isOfStash = options.has("--all") || names.includes("stash") || names.includes(STASH_REF);
  const moves = options.has("--updateref") ? (options.has("--all") ? [UNKNOWN] : names).map(rewritten) : [];
  return [...(isOfStash ? refChanged(STASH_REF, "delete") : []), ...moves];
}

function config(options: Options): Change<SettingChange>[] {
  const hasVerb = CONFIG_VERBS.includes(options.operands[0] ?? "");
  const [name, value] = options.operands.slice(hasVerb ? 1 : 0);
  const isElsewhere = options.has("--global", "--system", "--worktree", "--blob");
  return !isElsewhere
    ? [{ kind: "setting", subcommand: "config", name: known(name), value: known(value), file: options.value("-f") }]
    : [];
}

function remote({ operands: [verb = "", name, address] }: Options): Change<SettingChange>[] {
  const value = verb === "add" || verb === "set-url" ? known(address) : undefined;
  return REMOTE_VERBS.includes(verb) ? [{ kind: "setting", subcommand: "remote", name: known(name), value }] : [];
}

function taken(name: string): Change<BranchChange> {
  return { ...moved(name, false), action: "take", isUnchecked: true };
}

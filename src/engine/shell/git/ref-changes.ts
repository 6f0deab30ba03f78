// The git commands that change what a name means to a later `git worktree add` or treeward command in the same line.

import { isKnown, known, UNKNOWN } from "../holes";
import type { RefChange } from "../operations";
import { type Options, parseOptions } from "../options";
import type { Shell } from "../shell";
import { table } from "../table";
import { checkoutsAimedAt } from "./places";

/** Each add keeps the list as it was, so it must stay short. */
const MOST_KEPT = 32;

interface Changer {
  options?: string;
  /** The local branches that it names as such. */
  branches?(options: Options): { made?: (string | undefined)[]; deleted?: string[] };
  commits?(options: Options): Pick<RefChange, "fetch" | "moves"> & { sources?: string[] };
}

const FETCH_OPTIONS = "--depth= --deepen= --filter= -j|--jobs= -o= -s|--strategy= -X|--strategy-option=";

const CHANGERS = table<Changer>({
  "commit cherry-pick revert am push clone init symbolic-ref history replay fast-import": {},
  tag: { options: "-m|--message= -F|--file= -u=", commits: ({ operands }) => ({ sources: operands.slice(1) }) },
  "merge rebase reset": {
    options: "-m|--message= -F|--file= -s|--strategy= -X|--strategy-option= -x|--exec=",
    commits: ({ operands, afterDashes }) => (afterDashes?.length ? {} : { sources: operands, moves: "branch" }),
  },
  remote: {
    options: "-t= -m=",
    commits(options) {
      const [verb, remote] = options.operands;
      if (verb === "update") return { fetch: { remote: known(remote), refspecs: [], isFromAll: !remote } };
      // A later start fetches from a new remote by itself.
      return verb === "add" ? { fetch: { remote: known(remote), refspecs: [] } } : {};
    },
  },
  fetch: { options: FETCH_OPTIONS, branches: fetchedInto, commits: (options) => ({ fetch: fetchOf(options) }) },
  pull: {
    options: FETCH_OPTIONS,
    branches: fetchedInto,
    commits: (options) => ({ fetch: fetchOf(options), moves: "branch" }),
  },
  "switch checkout": {
    options: "-c|--create= -C|--force-create= -b= -B=",
    branches: (options) => ({ made: [options.value("-c", "-C", "-b", "-B")] }),
    // With paths, it takes files and leaves HEAD.
    commits: ({ operands, afterDashes }) =>
      afterDashes?.length || operands.length > 1 ? {} : { sources: [operands[0] ?? "HEAD"], moves: "head" },
  },
  "update-ref": {
    options: "-m=",
    branches: (options) => ({ [options.has("-d") ? "deleted" : "made"]: options.operands.slice(0, 1) }),
    commits: (options) => ({ sources: options.has("-d") ? [] : options.operands.slice(1, 2) }),
  },
  refs: {
    options: "--message=",
    branches({ operands: [verb, ref = "", renamed] }) {
      if (verb === "rename") return { made: [renamed], deleted: [ref] };
      return verb === "delete" ? { deleted: [ref] } : { made: [ref] };
    },
  },
  branch: {
    options: "-d|--delete -m|--move -c|--copy -r|--remotes -u|--set-upstream-to=",
    branches(options) {
      const { operands } = options;
      if (options.has("-r", "-u", "--unset-upstream")) return {};
      if (options.has("-d", "-D")) return { deleted: operands };
      if (options.has("-m", "-M"))
        return { made: operands.slice(-1), deleted: operands.length > 1 ? operands.slice(0, 1) : [UNKNOWN] };
      return { made: [operands.at(options.has("-c", "-C") ? -1 : 0)] };
    },
    commits(options) {
      if (options.has("-d", "-D", "-r", "-u", "--unset-upstream")) return {};
      const isCopy = options.has("-m", "-M", "-c", "-C");
      return { sources: [options.operands.at(isCopy ? -2 : 1) ?? "HEAD"] };
    },
  },
});

function fetchedInto({ operands }: Options) {
  return { made: operands.slice(1).map((refspec) => refspec.split(":")[1]) };
}

/** Without a remote, git fetches from the one that the branch already follows. */
function fetchOf(options: Options): RefChange["fetch"] {
  const [remote, ...refspecs] = options.operands;
  const isFromAll = options.has("--all");
  if (!remote && !isFromAll) return undefined;
  const isOfRequest = refspecs.some((refspec) =>
    /^\+?(refs\/)?(pull|merge-requests)\/[^/]+\/(head|merge)\b/.test(refspec),
  );
  return { remote: known(remote), refspecs: refspecs.map(known), isFromAll, isOfRequest };
}

/** `gh pr checkout` and `glab mr checkout` fetch a request and switch to it. The forge chooses the branch's name. */
export function noteRequestCheckout(args: string[], shell: Shell): void {
  const options = parseOptions(args, "-R|--repo= -b|--branch=");
  if (!/^(co|[pm]r (checkout|co))( |$)/.test(options.operands.join(" ")) || options.has("-h", "--help")) return;
  noteRefChange("fetch", [UNKNOWN, `refs/pull/${UNKNOWN}/head:${options.value("-b") ?? UNKNOWN}`], shell);
  noteRefChange("checkout", ["FETCH_HEAD"], shell);
}

export function noteRefChange(subcommand: string, args: string[], shell: Shell): void {
  const changer = CHANGERS.get(subcommand);
  if (!changer) return;
  const options = parseOptions(args, changer.options);
  const { made = [], deleted = [] } = changer.branches?.(options) ?? {};
  const { sources = [], ...rest } = changer.commits?.(options) ?? {};
  const names = (words: (string | undefined)[]) =>
    words.flatMap((word) => (word && isKnown(word) ? word.replace(/^refs\/heads\//, "") : []));
  const change: RefChange = {
    subcommand,
    made: names(made),
    deleted: names(deleted),
    deletesUnread: !deleted.every(isKnown),
    dir: known(checkoutsAimedAt(shell)[0]),
    sources: sources.map((source) => (source === "-" ? "@{-1}" : known(source))),
    ...rest,
  };
  shell.line.refChanges = [...shell.line.refChanges.slice(1 - MOST_KEPT), change];
}

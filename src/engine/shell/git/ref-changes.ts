// The git commands that change what a name means to a later `git worktree add` in the same line.

import { isKnown, UNKNOWN } from "../holes";
import type { RefChange } from "../operations";
import { type Options, parseOptions } from "../options";
import type { Shell } from "../shell";
import { table } from "../table";

/** Each add keeps the list as it was, so it must stay short. */
const MOST_KEPT = 32;

interface Changer {
  options?: string;
  /** The local branches that it names as such. */
  branches?(options: Options): { made?: (string | undefined)[]; deleted?: string[] };
}

const CHANGERS = table<Changer>({
  "tag commit merge rebase reset cherry-pick revert am remote push clone init symbolic-ref history replay fast-import":
    {},
  "fetch pull": {
    branches: ({ operands }) => ({ made: operands.slice(1).map((refspec) => refspec.split(":")[1]) }),
  },
  "switch checkout": {
    options: "-c|--create= -C|--force-create= -b= -B=",
    branches: (options) => ({ made: [options.value("-c", "-C", "-b", "-B")] }),
  },
  "update-ref": {
    options: "-m=",
    branches: (options) => ({ [options.has("-d") ? "deleted" : "made"]: options.operands.slice(0, 1) }),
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
  },
});

export function noteRefChange(subcommand: string, args: string[], shell: Shell): void {
  const changer = CHANGERS.get(subcommand);
  if (!changer) return;
  const { made = [], deleted = [] } = changer.branches?.(parseOptions(args, changer.options)) ?? {};
  const names = (words: (string | undefined)[]) =>
    words.flatMap((word) => (word && isKnown(word) ? word.replace(/^refs\/heads\//, "") : []));
  const change: RefChange = {
    subcommand,
    made: names(made),
    deleted: names(deleted),
    deletesUnread: !deleted.every(isKnown),
  };
  shell.line.refChanges = [...shell.line.refChanges.slice(1 - MOST_KEPT), change];
}

/** What a command line would do, as far as the gate cares. Paths are absolute; `undefined` means "cannot tell". */
export type Operation = WorktreeOperation | GitWrite | FileRemoval | FileWrite | TreewardCall;

/** A `git worktree` subcommand that changes something. Help, `list` and dry runs are not operations. */
export interface WorktreeOperation {
  kind: "worktree";
  /** "unknown": there is evidence of a worktree operation, but the subcommand cannot be read. */
  action: "add" | "remove" | "move" | "prune" | "unlock" | "unknown";
  /** The folder git would look for the repository from, after `cd`, `-C` and `--git-dir`. */
  dir: string | undefined;
  /** The worktree argument as git would receive it. Git also accepts the last components of a tree's path. */
  target: string | undefined;
  /** `target`, resolved against the folder git runs in. */
  path: string | undefined;
  /** The branch an `add` would create or check out. */
  branch: string | undefined;
  /** It may run any number of times: under `xargs`, `find -exec`, or a loop whose length cannot be read. */
  repeats: boolean;
  add?: AddRequest;
  /** A `remove` that would take uncommitted work too. */
  force?: boolean;
  /** The last part of the path that a `move` leads to. */
  newName?: string;
  /** Where it stands in each choice between worktree operations, such as an `if` or an `||`. */
  arms?: Arm[];
}

interface Arm {
  /** The same for all arms of one choice. */
  choice: string;
  index: number;
  /** Nothing but the failure of the arms before it decides whether it runs. */
  isFallback: boolean;
}

/** A git command that may make, move or delete refs, and the local branches that it is known to make or delete. */
export interface RefChange {
  subcommand: string;
  made: string[];
  deleted: string[];
  /** It also deletes one whose name the line does not spell out. */
  deletesUnread: boolean;
  dir: string | undefined;
  fetch?: Fetch;
  /** The revisions that it gives a name, checks out or takes in. */
  sources: (string | undefined)[];
  /** It puts HEAD there, either alone or together with the branch that is checked out. */
  moves?: "head" | "branch";
}

interface Fetch {
  remote: string | undefined;
  refspecs: (string | undefined)[];
  isFromAll?: boolean;
  /** A refspec names a pull request, even if its number cannot be read. */
  isOfRequest?: boolean;
}

/** What an `add` asks for, before any name is looked up. Null means "not given". */
export interface AddRequest {
  /** The last part of the path, which may be known where the rest is not. */
  folder: string | undefined;
  /** From `-b` or `-B`. */
  newBranch: string | null | undefined;
  start: string | null | undefined;
  /** `-B`: an existing branch is moved to the start. */
  resets?: boolean;
  detach?: boolean;
  orphan?: boolean;
  noCheckout?: boolean;
  /** Without a flag, git's settings decide these two. */
  track?: boolean;
  guessRemote?: boolean;
  /** What the line does to refs before it. */
  after?: readonly RefChange[];
  /** It runs on a condition that cannot be read, or its words may come from a variable whose value was assumed. */
  guessed?: boolean;
}

/** A git command that changes a checkout's files, index or HEAD. */
interface GitWrite {
  kind: "git-write";
  subcommand: string;
  /** A folder in the checkout it changes, after `cd`, `-C`, `--git-dir` and `--work-tree`. */
  dir: string;
}

/** A path that is deleted or moved away. */
export interface FileRemoval {
  kind: "remove";
  path: string;
  /** `path` is an unquoted glob. */
  glob: boolean;
  /** A folder would go with all it holds: `rm -r`, or the source of `mv`. */
  recursive: boolean;
  /** It ends in a slash, so it stands for the folder that a link leads to. */
  followsLink?: boolean;
}

/** A file that is created, overwritten or edited in place. */
interface FileWrite {
  kind: "write";
  path: string;
  /** The whole new content, when the line spells it out. */
  content: string | undefined;
}

export interface TreewardCall {
  kind: "treeward";
  args: (string | undefined)[];
  /** The places of the unread words that may turn out to be `--`. */
  mayBeDashes?: number[];
  /** An unread word may stand for several. */
  mayHaveMoreWords?: boolean;
  dir: string | undefined;
  repeats: boolean;
  /** What the line does to refs before it, if anything. */
  after?: readonly RefChange[];
}

export type Dialect = "bash" | "powershell";

export interface ReadContext {
  dialect: Dialect;
  cwd: string;
  /** Values for variables that the line uses but does not set. */
  env: Readonly<Record<string, string | undefined>>;
  /** Report a folder that is made as a write, too. */
  withFolders?: boolean;
  /** The value of `alias.<name>` in the repository around `dir`. It starts a process, so it is a last resort. */
  gitAlias(name: string, dir: string): string | undefined;
  /** Whether git's config switches `key` on there. It starts a process too. */
  gitSwitch?(key: string, dir: string): boolean;
  /** The trees that `treeward exec` would run in: that of one name, that around `dir` without one, or all of them. */
  treesOfLeases?(wanted: { name: string | undefined; dir: string } | "all"): string[];
  /** The checkout around `dir`. Without it, paths that start from `$(git rev-parse --show-toplevel)` are unknown. */
  checkoutAround?(dir: string): { root: string; commonDir: string } | undefined;
}

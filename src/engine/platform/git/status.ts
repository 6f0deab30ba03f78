import type { IndexFile } from "./index-file";
import { withExactTimes } from "./racy";
import { gitFailure, tryGit } from "./run";

export interface Status {
  /** Null before the first commit. */
  tip: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  staged: string[];
  edited: string[];
  /** A folder here is a repository of its own. */
  untracked: string[];
  /** A folder here is ignored whole. */
  ignored: string[];
}

/** Settings that make status faster by letting it miss things. */
const NO_SHORTCUTS = ["fsmonitor=false", "untrackedCache=false", "trustctime=true", "checkStat=default"];
/** Git passes over what it may not read, with a warning and a clean exit. */
const BLIND_SPOT = /^warning: could not open directory|^(?!warning).*Permission denied$/m;
/** For fewer files, git's threads cost more than they save. */
const WORTH_THREADS = 5000;
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, u: 10 };

/** What git sees in a checkout, whatever its configuration hides. Submodules count only by their commit. */
export async function readStatus(tree: string, index?: IndexFile): Promise<Status> {
  const args = [
    // Without it, status takes the index lock from under whoever works there.
    "--no-optional-locks",
    ...NO_SHORTCUTS.flatMap((setting) => ["-c", `core.${setting}`]),
    ...(index && index.entries.length < WORTH_THREADS ? ["-c", "core.preloadIndex=false"] : []),
    ...["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"],
    ...["--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"],
  ];
  const result = await withExactTimes(tree, index, (env) => tryGit(tree, args, { env: { ...env, LC_ALL: "C" } }));
  if (!result.ok || BLIND_SPOT.test(result.stderr)) throw gitFailure(tree, args, result);
  const status: Status = { tip: null, branch: null, staged: [], edited: [], untracked: [], ignored: [] };
  for (const record of result.stdout.split("\0").filter(Boolean)) {
    const fields = record.split(" ");
    const [type = "", second = "", third = ""] = fields;
    const path = fields.slice(FIELDS_BEFORE_PATH[type] ?? 1).join(" ");
    if (type === "?") status.untracked.push(path.replace(/\/$/, ""));
    else if (type === "!") status.ignored.push(path.replace(/\/$/, ""));
    else if (type !== "#") {
      if (second[0] !== ".") status.staged.push(path);
      if (second[1] !== ".") status.edited.push(path);
    } else if (second === "branch.oid" && third !== "(initial)") status.tip = third;
    else if (second === "branch.head" && third !== "(detached)") status.branch = third;
  }
  return status;
}

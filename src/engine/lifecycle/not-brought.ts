// What a new tree lacks that its caller may have counted on, and how to bring it.

import { join } from "node:path";
import type { Project } from "../config/project";
import { entryAt, listFolder } from "../platform/files";
import { askGit, gitRecords } from "../platform/git/run";
import { changedPaths } from "../platform/git/status";
import { isPlaceholder } from "../platform/mounts";
import { spell, treeward } from "../platform/next-action";
import { plural } from "../platform/text";
import type { Terms } from "../state/lease";
import { isEnded } from "../state/lease";
import type { CheckoutOptions, Start } from "./start";

/** Ours, and read from the main checkout whatever a tree holds. */
const OWN_FILES = new Set(["treeward.toml", ".worktreeinclude"]);

/** One line, or none. Who named a start of their own is not surprised that it lacks their commits. */
export async function whatIsNotBrought(
  project: Project,
  request: Pick<Terms, "hookName"> & { checkout?: CheckoutOptions; branch?: string },
  start: Start,
): Promise<string[]> {
  const { checkout = {}, hookName } = request;
  const { from, base, pullRequest, withChanges } = checkout;
  const source = from ? !isEnded(from) && from.path : project.callerDir !== project.commonDir && project.callerDir;
  const isOwnChoice =
    pullRequest ||
    (base !== undefined && !/^(fresh|head)$/i.test(base)) ||
    start.upstream?.branch === (request.branch ?? null) ||
    start.baseRef === request.branch;
  if (!source || withChanges || isOwnChoice || !entryAt(join(source, ".git"))) return [];

  const [counted, changes] = await Promise.all([
    from || start.baseRef === "HEAD" ? 0 : askGit(source, ["rev-list", "--count", `${start.baseCommit}..HEAD`, "--"]),
    changedPaths(source),
  ]);
  const commits = Number(counted ?? 0);
  const paths = changes.filter((path) => !OWN_FILES.has(path));
  const { length: files } = (await Promise.all(paths.map((path) => isOnlyPlaceholders(source, path)))).filter(
    (is) => !is,
  );
  const lacking = [commits > 0 && plural(commits, "commit"), files > 0 && plural(files, "uncommitted change")].filter(
    Boolean,
  );
  if (lacking.length === 0) return [];

  // A client's own setting comes before ours, and its worktree feature takes no flags.
  const setting =
    hookName && base ? 'its client\'s worktree base to "head"' : 'base = "head" under [worktree] in treeward.toml';
  const ways = [
    commits > 0 && `For the commits, ${hookName ? "" : "pass --base head or "}set ${setting}.`,
    files > 0 &&
      (hookName
        ? `For the changes, commit them first, or use ${spell(treeward("spawn", "--with-changes"))}.`
        : `For ${commits > 0 ? "both" : "them"}, pass --with-changes.`),
  ];
  return [
    [`This tree starts from ${start.baseRef}, without ${lacking.join(" and ")} in ${source}.`, ...ways]
      .filter(Boolean)
      .join(" "),
  ];
}

/** Git names an untracked folder, with a slash, in place of its files. */
async function isOnlyPlaceholders(checkout: string, path: string): Promise<boolean> {
  if (!path.endsWith("/")) return isPlaceholder(checkout, path);
  if (!path.startsWith(".") || !listFolder(join(checkout, path)).some((name) => isPlaceholder(checkout, path + name)))
    return false;
  const files = await gitRecords(checkout, [
    "ls-files",
    "-z",
    "--others",
    "--exclude-standard",
    "--",
    `:(literal)${path}`,
  ]);
  return files.every((file) => isPlaceholder(checkout, file));
}

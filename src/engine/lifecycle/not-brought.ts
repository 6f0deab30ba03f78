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

/** These are read from the main checkout, so a tree does not need them. */
const OWN_FILES = new Set(["treeward.toml", ".worktreeinclude"]);

/** One line, or none. A caller who named a start expects it to lack their commits, and is told nothing. */
export async function whatIsNotBrought(
  project: Project,
  request: Pick<Terms, "hookName"> & { checkout?: CheckoutOptions; branch?: string },
  expected: Start,
  chosen: Promise<Start>,
): Promise<string[]> {
  const { checkout = {}, hookName } = request;
  const { from, base, pullRequest, withChanges } = checkout;
  const source = from ? !isEnded(from) && from.path : project.callerDir !== project.commonDir && project.callerDir;
  const isOwnChoice =
    pullRequest ||
    (base !== undefined && !/^(fresh|head)$/i.test(base)) ||
    expected.upstream?.branch === (request.branch ?? null) ||
    expected.baseRef === request.branch;
  if (!source || withChanges || isOwnChoice || !entryAt(join(source, ".git"))) return [];

  const countCommits = ({ baseRef, baseCommit }: Start) =>
    from || baseRef === "HEAD" ? undefined : askGit(source, ["rev-list", "--count", `${baseCommit}..HEAD`, "--"]);
  // The latest snapshot cannot stand in for this look: it was taken before the caller's last edit.
  const [start, counted, changes] = await Promise.all([chosen, chosen.then(countCommits), changedPaths(source)]);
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

/** Whether it holds only the empty files that a sandbox mounts. A path that ends in a slash is a whole folder. */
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

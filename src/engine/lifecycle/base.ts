import type { Project } from "../config/project";
import { TreewardError } from "../platform/errors";
import { fetchShared } from "../platform/git/fetch";
import { listBranches, remoteTrunks, resolveCommit } from "../platform/git/refs";
import type { Base } from "../state/lease";

/** How a tree is checked out, in no client's terms. */
export interface CheckoutOptions {
  /** "fresh", "head" or a ref. */
  base?: string;
  /** A pull request to fetch and start from. */
  pullRequest?: string;
  sparsePaths?: string[];
  /** Folders to link to the main checkout's instead of making them anew. */
  symlinks?: string[];
}

/** Where a new branch starts. A fetch that fails leaves a warning, and the freshest commit we already have. */
export async function chooseBase(project: Project, options: CheckoutOptions): Promise<Base> {
  const wanted = options.base ?? project.config.base ?? "fresh";
  if (wanted !== "fresh" && !options.pullRequest) return local(project, wanted === "head" ? "HEAD" : wanted);

  const [trunk] = remoteTrunks(await listBranches(project));
  if (options.pullRequest) {
    const base = await pullRequest(project, trunk?.remote ?? "origin", options.pullRequest);
    if (base) return base;
    const fallback = await chooseBase(project, { base: options.base });
    const baseWarning = `Pull request #${options.pullRequest} could not be fetched; this tree starts from ${fallback.baseRef}.`;
    return { ...fallback, baseWarning };
  }
  if (!trunk) return local(project, "HEAD");

  const { remote, branch, name } = trunk;
  const source = { remote, from: `refs/heads/${branch}`, to: name };
  const failure = await fetchShared(project, source, project.config.fetchTimeoutMs);
  const baseRef = `${remote}/${branch}`;
  const baseWarning = failure && `Could not fetch ${baseRef} (${failure}); this tree starts from the last known one.`;
  return { ...(await local(project, name)), baseRef, baseWarning };
}

/** GitHub and GitLab each have a place of their own for it. */
async function pullRequest(project: Project, remote: string, number: string): Promise<Base | undefined> {
  const to = `refs/remotes/${remote}/pull/${number}`;
  for (const from of [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`]) {
    const failure = await fetchShared(project, { remote, from, to }, project.config.fetchTimeoutMs);
    if (!failure) return { ...(await local(project, to)), baseRef: `${remote}/pull/${number}` };
  }
  return undefined;
}

async function local({ callerDir }: Project, baseRef: string): Promise<Base> {
  const baseCommit = await resolveCommit(callerDir, baseRef);
  if (baseCommit) return { baseRef, baseCommit, baseWarning: null };
  const [problem, next] =
    baseRef === "HEAD"
      ? [
          "HEAD has no commit yet, so there is nothing to start from; commit, or pass --base",
          "git commit --allow-empty -m init",
        ]
      : [`The base "${baseRef}" is not a commit in this repository`, "git branch --all"];
  throw new TreewardError("BASE_NOT_FOUND", `${problem}. Nothing was made.`, [next]);
}

// What becomes of a lease's uncommitted work when it lands. `-m` commits exactly what `diff` shows.

import { readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, posix, resolve } from "node:path";
import type { Project } from "../config/project";
import { uncommittedIn } from "../history/uncommitted";
import { throwawayCommit } from "../lineage/throwaway";
import { requireWritable } from "../platform/access";
import { onDisk } from "../platform/file-names";
import { entryAt } from "../platform/files";
import { HEADS } from "../platform/git/refs";
import { git, gitAsPerson, gitFailure, gitRecords } from "../platform/git/run";
import { pathIn } from "../platform/git/status";
import { realObjects } from "../platform/git/trial-merge";
import { gitIn, program, treeward, unquoted } from "../platform/next-action";
import { mapLimited } from "../platform/parallel";
import { foldersAbove, isUnder, isWithin } from "../platform/paths";
import { someOf } from "../platform/text";
import type { Lease } from "../state/lease";
import { label, titleOf } from "../state/lease";
import { hashOf } from "../tree/entries";
import type { Holdings, Work } from "../tree/holdings";
import { describeWork } from "../tree/holdings";
import type { Survey } from "../tree/inspect";
import { isCacheName } from "../tree/loose";
import { Setback } from "./setback";

/** The kinds of work that a commit can take. */
const COMMITTABLE: Work["kind"][] = ["edited", "staged", "untracked"];
const SECRET =
  /^(\.env(\..*)?|.*\.env|\.envrc|\.netrc|\.pgpass|\.pypirc|\.npmrc|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|keystore|tfstate)|(credentials|secrets?)(\.(json|ya?ml|toml|txt))?|service[-_]?account.*\.json)$/i;
const SAMPLE = /\.(example|sample|template|dist|defaults?)(\.|$)/i;
export const MOST_PATHS_IN_ADVICE = 200;

export interface CommitOptions {
  /** Commits uncommitted work, which is otherwise refused. */
  message?: string;
  dryRun?: boolean;
  warn(line: string): void;
}

/** Returns the commit that holds all its work, and the files that had to be added for that. */
export async function commitWork(project: Project, lease: Lease, { folder, holdings }: Survey, options: CommitOptions) {
  const { message, dryRun } = options;
  const { tip } = holdings;
  const work = holdings.work.filter(({ kind }) => kind !== "commits");
  const uncommitted = folder.state === "tree" ? uncommittedIn(folder, { ...holdings, work }) : undefined;
  const holds = `It holds uncommitted work: ${describeWork(work)}.`;
  const paths = [...new Set(work.flatMap((one) => one.paths))];

  const [submodule] = work.find(({ kind }) => kind === "submodule")?.paths ?? [];
  if (submodule !== undefined) throw unpushedIn(lease, join(folder.path, submodule), submodule);
  if (work.some(({ kind }) => !COMMITTABLE.includes(kind)) || uncommitted?.nestedRepositories.length)
    throw new Setback("HOLDS_WORK", holds, [treeward("status", lease)], { paths });
  if (!tip) throw new Setback("LEASE_NOT_FOUND", "Its tree has no commit checked out.", [treeward("status", lease)]);
  if (folder.state === "tree") await checkCopies(lease, folder.path, holdings, options);
  if (!uncommitted || folder.state !== "tree") return { tip, added: undefined };

  await refuseUnmerged(folder.path);
  const added = work.find(({ kind }) => kind === "untracked")?.paths ?? [];
  const retryWith = message === undefined ? ["-m", lease.purpose || `Finish ${titleOf(lease)}`] : undefined;
  refuseDoubtful(project, folder.path, added, retryWith);
  if (message === undefined) throw new Setback("HOLDS_WORK", holds, [], { paths, retryWith });

  if (!dryRun) requireWritable(folder.gitDir);
  const tree = await uncommitted.writeTree(tip, realObjects(project));
  return {
    tip: await (dryRun ? throwawayCommit(project.mainDir, tree, [tip]) : commit(folder.path, tree, message)),
    added,
  };
}

/** An ordinary commit, with the person's hooks and signature. */
async function commit(cwd: string, tree: string, message: string): Promise<string> {
  // Without -i, git refuses a file that is edited and marked as skip-worktree.
  const stage = (files: string) => git(cwd, ["read-tree", "--reset", "-i", files]);
  const staged = (await git(cwd, ["write-tree"])).trim();
  await stage(tree);
  const args = ["commit", "--quiet", "--allow-empty", "--file=-"];
  const result = await gitAsPerson(cwd, args, { input: message });
  if (!result.ok) {
    await stage(staged);
    throw gitFailure(cwd, args, result);
  }
  return (await git(cwd, ["rev-parse", "HEAD"])).trim();
}

async function refuseUnmerged(tree: string): Promise<void> {
  const paths = [...new Set((await gitRecords(tree, ["ls-files", "-z", "--unmerged"])).map(pathIn))];
  if (paths.length === 0) return;
  const message = `It has unresolved conflicts in ${someOf(paths, 10)}. Resolve them in ${tree}, and git add them.`;
  throw new Setback("HOLDS_WORK", message, [gitIn(tree, "status")], { paths });
}

/** The advice ignores the files, since that is the safe choice. Whoever wants one committed can `git add` it. */
function refuseDoubtful(
  { commonDir }: Project,
  tree: string,
  untracked: string[],
  retryWith: string[] | undefined,
): void {
  const doubts = new Map(untracked.flatMap((path) => doubtAbout(tree, path)));
  if (doubts.size === 0) return;
  const paths = [...doubts.keys()];
  const named = someOf(
    [...doubts].map(([path, doubt]) => `${path} (${doubt})`),
    10,
  );
  const message = `It holds untracked files that -m does not commit unasked: ${named}. Ignore them, or git add those that are meant to land.`;
  const exclude = join(commonDir, "info", "exclude");
  const patterns = paths.slice(0, MOST_PATHS_IN_ADVICE).map((path) => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`);
  // The empty line is for a file whose last line has no end.
  const ignore = program("printf", "%s\\n", "", ...patterns, unquoted(">>"), exclude);
  throw new Setback("HOLDS_WORK", message, [ignore], { paths, retryWith });
}

function doubtAbout(tree: string, path: string): [path: string, doubt: string][] {
  const [cache, name, file] = [foldersAbove(path).find(isCacheName), posix.basename(path), join(tree, path)];
  if (cache) return [[cache, "a cache"]];
  if (SECRET.test(name) && !SAMPLE.test(name)) return [[path, "perhaps a secret"]];
  const target = entryAt(file)?.isSymbolicLink() ? readlinkSync(onDisk(file)) : undefined;
  return target && (isAbsolute(target) || !isWithin(tree, resolve(dirname(file), target)))
    ? [[path, "a link out of the tree"]]
    : [];
}

/**
 * Copies from `--with-changes` that nobody has changed are not the lease's work. They may be all that is left of it.
 */
async function checkCopies(
  lease: Lease,
  tree: string,
  { unique, work, settled }: Holdings,
  { warn }: CommitOptions,
): Promise<void> {
  const { from = null, paths = [] } = lease.copied ?? {};
  const loose = new Set(unique).difference(new Set(work.flatMap((one) => one.paths)));
  const left = paths.filter((path) => loose.has(path) && !isUnder(settled)(path));
  if (left.length === 0) return;
  const contentAt = (top: string, path: string) =>
    entryAt(join(top, path))?.isFile() ? hashOf(join(top, path)) : Boolean(entryAt(join(top, path)));
  const isStillThere = await mapLimited(
    left,
    async (path) => from !== null && (await contentAt(from, path)) === (await contentAt(tree, path)),
  );
  const only = left.filter((_, at) => !isStillThere[at]);
  if (only.length === 0)
    return warn(
      `${label(lease)} lands without ${someOf(left, 10)}, which --with-changes gave it, and which ${from} still has.`,
    );

  const message = `It has the only copy of what --with-changes gave it, which would not land: ${someOf(only, 10)}. Commit that, or delete it.`;
  const inTree = (...args: string[]) =>
    gitIn(tree, "--literal-pathspecs", ...args, "--", ...only.slice(0, MOST_PATHS_IN_ADVICE));
  throw new Setback(
    "HOLDS_WORK",
    message,
    [inTree("add", "--intent-to-add", "--ignore-removal"), inTree("commit", "-m", "Add the copied changes")],
    { paths: only },
  );
}

function unpushedIn({ branch, rid }: Lease, folder: string, name: string): Setback {
  const message = `Its submodule ${name} has commits that no remote has, so nobody else could check them out. Push them first.`;
  return new Setback("HOLDS_WORK", message, [gitIn(folder, "push", "origin", `HEAD:${HEADS}${branch ?? rid}`)], {
    paths: [name],
  });
}

import { join } from "node:path";
import { entryAt, readLines, readText } from "../files";
import type { Repository } from "./repository";
import { allCheckouts } from "./repository";
import { askGit, askGitSync, gitLines, tryGit } from "./run";

export const HEADS = "refs/heads/";
export const REMOTES = "refs/remotes/";
export const TAGS = "refs/tags/";
const NAME_BRANCHES = ["rebase-merge/head-name", "rebase-merge/update-refs", "rebase-apply/head-name", "BISECT_START"];
const USUAL_TRUNKS = ["main", "master", "trunk", "develop"];

export interface Ref {
  name: string;
  commit: string;
  /** What a symbolic ref points at. */
  target: string;
  upstream: string;
  /** The main checkout is on it. */
  isCurrent: boolean;
}

export interface RemoteBranch extends Ref {
  remote: string;
  branch: string;
}

/** Local and remote-tracking branches, and the refs that fit the patterns in `more`. */
export async function listBranches({ mainDir }: Repository, more: string[] = []): Promise<Ref[]> {
  const format = "%(refname) %(objectname) %(symref) %(upstream) %(HEAD)";
  const lines = await gitLines(mainDir, ["for-each-ref", `--format=${format}`, HEADS, REMOTES, ...more]);
  return lines.map((line) => {
    const [name = "", commit = "", target = "", upstream = "", mark] = line.split(" ");
    return { name, commit, target, upstream, isCurrent: mark === "*" };
  });
}

/** A worktree's own refs, such as CHERRY_PICK_HEAD, in a repository that does not keep them as files. */
export async function ownRefsInReftable(gitDir: string): Promise<{ name: string; id: string }[]> {
  if (!entryAt(join(gitDir, "reftable"))) return [];
  const list = [
    "--git-dir=.",
    "--work-tree=.",
    "for-each-ref",
    "--include-root-refs",
    "--format=%(refname) %(objectname)",
  ];
  const lines = await gitLines(gitDir, [...list, "[A-Z]*", "refs/worktree/", "refs/bisect/", "refs/rewritten/"]);
  return lines.map((line) => {
    const [name = "", id = ""] = line.split(" ");
    return { name, id };
  });
}

export function tipOf(refs: Ref[], branch: string | null): string | undefined {
  return branch === null ? undefined : refs.find(({ name }) => name === HEADS + branch)?.commit;
}

/** Git cannot have both `a` and `a/b`, so each blocks the other. */
export function branchChecker(refs: Ref[], live: { branch: string | null }[]): (branch: string) => boolean {
  const existing = refs.flatMap(({ name }) => (name.startsWith(HEADS) ? name.slice(HEADS.length) : []));
  const taken = [...existing, ...live.flatMap(({ branch }) => branch ?? [])].map((name) => `${name.toLowerCase()}/`);
  return (branch) => {
    const wanted = `${branch.toLowerCase()}/`;
    return !taken.some((name) => name.startsWith(wanted) || wanted.startsWith(name));
  };
}

/** The trunk of each remote that has one, the most likely source of new work first. */
export function remoteTrunks(refs: Ref[]): RemoteBranch[] {
  const byName = new Map(refs.map((ref) => [ref.name, ref]));
  const remoteOf = (name: string) => (name.startsWith(REMOTES) ? name.split("/")[2] : undefined);
  const upstream = refs.find(({ isCurrent }) => isCurrent)?.upstream ?? "";
  const remotes = new Set(["origin", remoteOf(upstream), ...refs.map(({ name }) => remoteOf(name))]);
  return [...remotes].flatMap((remote) => {
    const prefix = `${REMOTES}${remote}/`;
    const guesses = [byName.get(`${prefix}HEAD`)?.target, ...USUAL_TRUNKS.map((name) => prefix + name), upstream];
    const ref = byName.get(guesses.find((name) => name?.startsWith(prefix) && byName.has(name)) ?? "");
    return remote && ref ? { ...ref, remote, branch: ref.name.slice(prefix.length) } : [];
  });
}

/** The local branch that work is meant for when nothing else says. It may exist only on a remote. */
export function localTrunk({ commonDir }: Repository, refs: Ref[]): string | null {
  return remoteTrunks(refs)[0]?.branch ?? USUAL_TRUNKS.find((name) => tipOf(refs, name)) ?? branchIn(commonDir) ?? null;
}

/** The remote-tracking branches of that name, on any remote. */
export function onRemotes(refs: Ref[], branch: string): RemoteBranch[] {
  return refs.flatMap((ref) => {
    const remote = ref.name.split("/")[2] ?? "";
    return ref.name === `${REMOTES}${remote}/${branch}` && !ref.target ? { ...ref, remote, branch } : [];
  });
}

/** The remote branch that a local one tracks, or else that of its name on origin. Never that of some other remote. */
export function upstreamOf(refs: Ref[], branch: string | null): Ref | undefined {
  const tracked = refs.find(({ name }) => name === HEADS + branch)?.upstream;
  const wanted = tracked?.startsWith(REMOTES) ? tracked : `${REMOTES}origin/${branch}`;
  return branch === null ? undefined : refs.find(({ name }) => name === wanted);
}

/** The same, with the names of its remote and of the branch there. */
export function remoteBranchOf(refs: Ref[], local: string | null): RemoteBranch | undefined {
  const upstream = upstreamOf(refs, local);
  const [remote = "", ...rest] = upstream?.name.slice(REMOTES.length).split("/") ?? [];
  return upstream && { ...upstream, remote, branch: rest.join("/") };
}

/** What to call one of `commitsOfBranch`: `main`, or `origin/main` if only that is at the commit. */
export function nameOfLine(refs: Ref[], branch: string, commit: string): string {
  const upstream = upstreamOf(refs, branch);
  return tipOf(refs, branch) !== commit && upstream?.commit === commit ? upstream.name.slice(REMOTES.length) : branch;
}

/** Its tip, and then that of its upstream, as far as they exist. */
export function commitsOfBranch(refs: Ref[], branch: string | null): string[] {
  return [tipOf(refs, branch), upstreamOf(refs, branch)?.commit].filter((commit) => commit !== undefined);
}

/** The branch that a symbolic one stands for, and otherwise the same. */
export function realBranch(refs: Ref[], branch: string): string {
  const target = refs.find(({ name }) => name === HEADS + branch)?.target;
  return target?.startsWith(HEADS) ? target.slice(HEADS.length) : branch;
}

/** The names that a trunk has here or usually has, and the main checkout's branch. */
export function trunkNames({ commonDir }: Repository, refs: Ref[]): string[] {
  const names = [...USUAL_TRUNKS, ...remoteTrunks(refs).map(({ branch }) => branch), branchIn(commonDir)];
  return names.filter((name) => name !== undefined);
}

export function resolveCommit(cwd: string, revision: string): Promise<string | undefined> {
  // A search by message would take `^{commit}` for a part of its text.
  const commit = revision.startsWith(":/") ? revision : `${revision}^{commit}`;
  return askGit(cwd, ["rev-parse", "--quiet", "--verify", "--end-of-options", commit]);
}

/** The checkout that is on `branch`. From git's files, because `git worktree list` can fail during an add. */
export function checkoutOf(repository: Repository, branch: string): string | undefined {
  return allCheckouts(repository).find(({ gitDir }) => holdsBranch(repository, gitDir, branch))?.path;
}

/** Whether a checkout is on it, or on an alias of it, or is in a rebase or a bisect that will move it or return to it. */
export function holdsBranch({ commonDir }: Repository, gitDir: string, branch: string): boolean {
  const current = branchIn(gitDir);
  const aliased =
    current && entryAt(join(commonDir, HEADS, current))?.isFile()
      ? readText(join(commonDir, HEADS, current))?.trim()
      : undefined;
  if (current === branch || aliased === `ref: ${HEADS}${branch}`) return true;
  return NAME_BRANCHES.some((file) => readLines(join(gitDir, file)).some((line) => branchOf(line.trim()) === branch));
}

export function branchOf(ref: string | undefined): string | undefined {
  return ref?.startsWith(HEADS) ? ref.slice(HEADS.length) : ref;
}

/** Asked of git's folder for a worktree, which outlives the tree. A branch without a tip is unborn. */
export async function headIn(gitDir: string): Promise<{ tip: string | null; branch: string | null }> {
  const ask = (...args: string[]) => askGit(gitDir, ["--git-dir=.", ...args, "--quiet", "HEAD"]);
  const [tip, ref] = await Promise.all([ask("rev-parse", "--verify"), ask("symbolic-ref")]);
  return { tip: tip ?? null, branch: branchOf(ref) ?? null };
}

/** The branch that a worktree is on. It starts no process, unless the refs are in a reftable. */
export function branchIn(gitDir: string): string | undefined {
  const ref = /^ref: (.+)/.exec(readText(join(gitDir, "HEAD")) ?? "")?.[1];
  return branchOf(ref === `${HEADS}.invalid` ? askGitSync(gitDir, ["--git-dir=.", "symbolic-ref", "-q", "HEAD"]) : ref);
}

export interface ReflogEntry {
  commit: string;
  /** In seconds. */
  at: number;
  message: string;
}

/** The newest first. It is empty where git keeps no reflog. */
export async function reflogOf(gitDir: string, ref: string): Promise<ReflogEntry[]> {
  const log = ["log", "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"];
  const { stdout } = await tryGit(gitDir, ["--git-dir=.", ...log, ref, "--"]);
  const entries = stdout.matchAll(/^(\w+) \S+@\{(\d+)\} (.*)/gm);
  return Array.from(entries, ([, commit = "", at, message = ""]) => ({ commit, at: Number(at), message }));
}

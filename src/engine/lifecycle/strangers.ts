// Whose commits these are. A stranger's commit came by a pull request, or by a fetch from anywhere but the trunk's
// remote, and neither the trunk nor a branch of that remote has it. Names do not tell: a branch may lead to any commit.

import { join } from "node:path";
import type { Project } from "../config/project";
import { readLines } from "../platform/files";
import { graphOf } from "../platform/git/history";
import type { Ref } from "../platform/git/refs";
import { HEADS, listBranches, localTrunk, REMOTES, tipOf } from "../platform/git/refs";
import { allCheckouts } from "../platform/git/repository";
import { gitLines } from "../platform/git/run";
import { loadEnded } from "../state/ended";
import { keptBranches } from "../state/kept-branches";
import type { Origin } from "../state/origin";
import { liveLeases } from "../state/store";
import { remoteTrunk } from "./start";

/** Where forges keep requests, and the names under which people and treeward fetch them. */
const REQUEST_FOLDERS = ["refs/pull/", "refs/merge-requests/", "refs/pull-requests/"];
const REQUEST = /^refs\/(remotes\/([^/]+\/)?)?(pull|pr|mr|merge-requests|pull-requests)\/\d+(\/\w+)?$/;

interface LogEntry {
  commit: string;
  /** Its second parent. */
  merged: string | undefined;
  message: string;
  isPush: boolean;
}

export class Strangers {
  private constructor(
    private readonly project: Project,
    readonly refs: Ref[],
    readonly trunksRemote: string,
  ) {}

  static async of(project: Project): Promise<Strangers> {
    const refs = await listBranches(project, REQUEST_FOLDERS);
    return new Strangers(project, refs, (await remoteTrunk(project, refs))?.known.remote ?? "origin");
  }

  /**
   * Whether any of `tips` leads to a stranger's commit. `origins` are those of the leases concerned. Without
   * `trunkVouches`, it does not count that the local trunk has a commit.
   */
  async areBehind(tips: string[], origins: Origin[] = [], trunkVouches = true): Promise<boolean> {
    const { mainDir } = this.project;
    const vouched = this.vouched(trunkVouches);
    const open = tips.filter((tip) => !vouched.includes(tip));
    const unvouched = open.length > 0 ? await graphOf(mainDir, open, vouched) : new Map();
    if (unvouched.size === 0) return false;
    const theirs = await graphOf(mainDir, await this.arrivals(origins), vouched);
    return theirs.keys().some((commit) => unvouched.has(commit));
  }

  /** Whether the repository has, or could fetch, any stranger's commit. For a start that cannot be worked out. */
  async areAround(): Promise<boolean> {
    const remotes = await gitLines(this.project.mainDir, ["remote"]);
    return remotes.some((remote) => remote !== this.trunksRemote) || this.areBehind(await this.arrivals([]));
  }

  /** Whether a fetch with these words brings anything but the branches of the trunk's remote, or our own. */
  isFromOutside(remote: string, refspecs: string[]): boolean {
    const isRequest = (refspec: string) => REQUEST.test(`refs/${refspec.replace(/^\+?(refs\/)?|:.*/g, "")}`);
    return refspecs.some(isRequest) || (remote !== this.trunksRemote && remote !== ".");
  }

  private vouched(withTrunk: boolean): string[] {
    const ofRemote = this.refs.filter(({ name }) => name.startsWith(REMOTES) && !this.isTheirs(name));
    const trunk = withTrunk ? tipOf(this.refs, localTrunk(this.project, this.refs)) : undefined;
    return [...ofRemote.map(({ commit }) => commit), ...(trunk ? [trunk] : [])];
  }

  private isTheirs(ref: string): boolean {
    return REQUEST.test(ref) || (ref.startsWith(REMOTES) && !ref.startsWith(`${REMOTES}${this.trunksRemote}/`));
  }

  /** The commits that came from outside. Reflogs and leases remember those whose refs have since moved or gone. */
  private async arrivals(origins: Origin[]): Promise<string[]> {
    const theirs = this.refs.filter(({ name, target }) => !target && this.isTheirs(name));
    const branches = this.refs.filter(({ name }) => name.startsWith(HEADS));
    const [theirLog, branchLog] = await Promise.all([
      this.reflogs(theirs),
      this.reflogs(branches, "^(fetch|pull)[ :]|FETCH_HEAD$"),
    ]);
    const taken = branchLog.flatMap((entry) => this.takenFromOutside(entry) ?? []);
    const fetched = [...[...theirs, ...theirLog].map(({ commit }) => commit), ...taken];
    // What was pushed from here, as to one's own fork, did not come from there.
    const pushed = new Set(theirLog.flatMap(({ commit, isPush }) => (isPush ? commit : [])));
    const came = new Set([...theirLog.flatMap(({ commit, isPush }) => (isPush ? [] : commit)), ...taken]);
    return [...fetched, ...this.fetchHeads(), ...(await this.basesOfLeases(origins))].filter(
      (commit) => came.has(commit) || !pushed.has(commit),
    );
  }

  /** The commit that an entry of a local branch's reflog took straight from a fetch, which may have left no ref. */
  private takenFromOutside({ commit, merged, message }: LogEntry): string | undefined {
    if (/^(branch: (Created from|Reset to)|reset: moving to) FETCH_HEAD$/.test(message)) return commit;
    const [, command, words = "", outcome = ""] = /^(fetch|pull)( .*?)?(?: \(finish\))?: (.*)/.exec(message) ?? [];
    const [remote, ...refspecs] = words.split(" ").filter((word) => word && !word.startsWith("-"));
    // Without a remote, a pull goes by a remote's branch, and a fetch by refspecs that we do not see.
    if (remote ? !this.isFromOutside(remote, refspecs) : command !== "fetch") return undefined;
    return / onto (\w+)$/.exec(outcome)?.[1] ?? (outcome.startsWith("Merge made") ? merged : commit);
  }

  private async reflogs(refs: Ref[], pattern = ""): Promise<LogEntry[]> {
    if (refs.length === 0) return [];
    const log = [
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "--format=%H %P%x09%gs",
      "--extended-regexp",
      `--grep-reflog=${pattern}`,
      "--stdin",
    ];
    const lines = await gitLines(this.project.mainDir, log, { input: refs.map(({ name }) => `${name}\n`).join("") });
    return lines.map((line) => {
      const [commits = "", message = ""] = line.split("\t");
      const [commit = "", , merged] = commits.split(" ");
      return { commit, merged, message, isPush: message === "update by push" };
    });
  }

  /** A fetch of a request or from a URL may leave no ref at all. Tags come along with any fetch, and are left out. */
  private fetchHeads(): string[] {
    const lines = allCheckouts(this.project).flatMap(({ gitDir }) => readLines(join(gitDir, "FETCH_HEAD")));
    return lines.flatMap((line) => /^(\w+)\t[^\t]*\t(?!tag )/.exec(line)?.[1] ?? []);
  }

  private async basesOfLeases(origins: Origin[]): Promise<string[]> {
    const { project } = this;
    const remotes = await gitLines(project.mainDir, ["remote"]);
    const isTheirs = ({ opened, baseRef }: Origin) =>
      opened === "request" ||
      (remotes.some((remote) => baseRef.startsWith(`${remote}/`)) && this.isTheirs(REMOTES + baseRef));
    const known: Origin[] = [...origins, ...liveLeases(project).all(), ...keptBranches(project).all()];
    const sources = loadEnded(project, [...new Set(known.flatMap(({ builtOn }) => builtOn ?? []))]);
    return [...known, ...sources].filter(isTheirs).map(({ baseCommit }) => baseCommit);
  }
}

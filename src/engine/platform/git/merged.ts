// Whether a tip's work has arrived elsewhere, by merge, rebase or squash. Every doubt is answered with "no".
// The check uses no network, writes nothing to the repository, and heeds no setting that hides a difference.

import { digest } from "../ids";
import type { Repository } from "./repository";
import { gitFailure, mayLackObjects, tryGit } from "./run";
import { mergeEach, withScratchObjects } from "./trial-merge";

const MOST_LANDINGS = 100;
const CLOCK_SLACK_SECONDS = 86_400;

const AS_STORED = { GIT_NO_REPLACE_OBJECTS: "1", GIT_DIFF_OPTS: "", LC_ALL: "C" };
const DIFF_EACH = ["diff-tree", "--stdin", "--root", "--no-renames", "--ignore-submodules=none"];

export interface MergeAnswer {
  /** "unfetched": a partial clone lacks what it would take to tell. */
  verdict: "merged" | "unmerged" | "unfetched";
  /** The commit that completed it, if it arrived as a copy. */
  landing?: string;
  /** A digest of the commits whose contents were compared, if it came to that. */
  compared?: string;
}

interface Commit {
  id: string;
  tree: string;
  /** The earlier of its author's and its committer's time. */
  writtenAt: number;
  committedAt: number;
  parents: string[];
}

interface MergeOptions {
  /** The `compared` of an earlier "unmerged". That comparison, the slow part, is not made again. */
  failedBefore?: string;
  /** A squash counts even if it has other changes too. */
  mayHoldMore?: boolean;
}

export async function checkMerged(
  repository: Repository,
  tip: string,
  targets: string[],
  options: MergeOptions = {},
): Promise<MergeAnswer> {
  if (targets.includes(tip)) return { verdict: "merged" };
  const check = new MergeCheck(repository, tip, targets);
  if (await check.isMerged(options)) return { verdict: "merged", landing: check.landing };
  return check.lackedObjects ? { verdict: "unfetched" } : { verdict: "unmerged", compared: check.compared };
}

class MergeCheck {
  lackedObjects = false;
  compared: string | undefined;
  landing: string | undefined;

  constructor(
    private readonly repository: Repository,
    private readonly tip: string,
    private readonly targets: string[],
  ) {}

  async isMerged({ failedBefore, mayHoldMore }: MergeOptions): Promise<boolean> {
    const own = await this.commitsIn([this.tip, ...this.targets.map((target) => `^${target}`)]);
    const [newest, ...older] = own;
    if (!newest) return !this.lackedObjects;
    // The last commits undo each other or change nothing, which no comparison of content can see.
    if (older.some(({ tree }) => tree === newest.tree)) return false;

    const landings = await this.possibleLandings(own);
    if (landings.length === 0 || this.lackedObjects) return false;
    this.compared = digest(idsOf([...own, ...landings]));
    if (this.compared === failedBefore) return false;
    this.landing = (await this.lastPick(own, landings)) ?? (await this.wholeLanding(landings, mayHoldMore));
    return this.landing !== undefined;
  }

  /** Commits on the targets that are young enough, and touch the same files, to be copies of the branch's. Oldest first. */
  private async possibleLandings(own: Commit[]): Promise<Commit[]> {
    const listing = await this.git([...DIFF_EACH, "-r", "-z", "--name-only", "--no-commit-id"], idsOf(own));
    const paths = new Set(listing.split("\0").filter(Boolean));
    if (paths.size === 0) return [];
    const revisions = [...this.targets, `^${this.tip}`, "--", ...paths];
    const since = Math.min(...own.map(({ writtenAt }) => writtenAt)) - CLOCK_SLACK_SECONDS;
    const touching = await this.commitsIn(revisions, "--no-merges", "--full-history", "--topo-order", "--reverse");
    return touching.filter(({ committedAt }) => committedAt >= since).slice(0, MOST_LANDINGS);
  }

  /** Undefined unless each commit has a copy. `--verbatim`, because a plain patch id ignores a change of indentation. */
  private async lastPick(own: Commit[], landings: Commit[]): Promise<string | undefined> {
    const patches = await this.git([...DIFF_EACH, "-p", "--binary"], idsOf([...own, ...landings]));
    // Missing objects cut a patch short, and it could then match another by mistake.
    if (this.lackedObjects) return undefined;
    const rows = (await this.git(["patch-id", "--verbatim"], patches)).split("\n").map((line) => line.split(" "));
    const patchIds = new Map(rows.map(([patchId, commit]) => [commit, patchId]));
    const copies = new Set<Commit>();
    for (const { id } of own) {
      // A merge or an empty commit has no patch id.
      const copy = landings.find(
        (one) => !copies.has(one) && patchIds.has(id) && patchIds.get(one.id) === patchIds.get(id),
      );
      if (!copy) return undefined;
      copies.add(copy);
    }
    return landings.findLast((one) => copies.has(one))?.id;
  }

  /** Merging the branch just before some landing gives exactly the tree of that landing, or of a later one. */
  private async wholeLanding(possible: Commit[], mayHoldMore = false): Promise<string | undefined> {
    const landings = possible.filter(({ parents }) => parents.length > 0);
    const results = await this.mergeOnto(landings.map(({ id }) => `${id}^`));
    const afterwards = mayHoldMore ? await this.mergeOnto(landings.map(({ id }) => id)) : [];
    for (const [index, merged] of results.entries()) {
      const holdsIt = merged !== undefined && afterwards[index] === landings[index]?.tree;
      const landing = holdsIt ? landings[index] : landings.slice(index).find(({ tree }) => tree === merged);
      if (!landing) continue;
      const before = (await this.git(["rev-parse", `${landings[index]?.id}^^{tree}`])).trim();
      if (merged !== before) return landing.id;
    }
    return undefined;
  }

  /** The tree that merging the tip into each commit gives, or undefined for a conflict. */
  private async mergeOnto(commits: string[]): Promise<(string | undefined)[]> {
    const plainly = await this.plainMerging();
    const merges = await withScratchObjects(this.repository, (objects) =>
      mergeEach(
        commits.map((commit) => [commit, this.tip]),
        (args, input) => this.git([...plainly, ...args], input, objects),
      ),
    );
    return merges.map(({ isClean, tree }) => (isClean ? tree : undefined));
  }

  /** A merge driver, such as the usual `ours`, may drop the branch's side and call that clean. */
  private async plainMerging(): Promise<string[]> {
    const keys = (await this.git(["config", "--list", "--name-only"])).split("\n");
    const drivers = keys.filter((key) => /^merge\..+\.driver$/.test(key));
    const settings = ["merge.renormalize=false", ...drivers.map((key) => `${key}=git merge-file -q %A %O %B || false`)];
    return settings.flatMap((setting) => ["-c", setting]);
  }

  private async commitsIn(revisions: string[], ...options: string[]): Promise<Commit[]> {
    const args = ["--literal-pathspecs", "rev-list", "--no-commit-header", "--format=%H %T %at %ct %P", ...options];
    const lines = (await this.git([...args, "--stdin"], `${revisions.join("\n")}\n`)).split("\n").filter(Boolean);
    return lines.map((line) => {
      const [id = "", tree = "", authored, committed, ...parents] = line.trim().split(" ");
      const committedAt = Number(committed);
      return { id, tree, writtenAt: Math.min(Number(authored), committedAt), committedAt, parents };
    });
  }

  /** Where an object is lacking, the output is as far as git got. */
  private async git(args: string[], input?: string, env?: Record<string, string>): Promise<string> {
    const { mainDir } = this.repository;
    const result = await tryGit(mainDir, args, { input, env: { ...AS_STORED, ...env }, neverFetches: true });
    if (await mayLackObjects(mainDir, result)) this.lackedObjects = true;
    else if (!result.ok) throw gitFailure(mainDir, args, result);
    return result.stdout;
  }
}

function idsOf(commits: Commit[]): string {
  return commits.map(({ id }) => `${id}\n`).join("");
}

// Brings refs of a remote up to date. Parallel spawns share the result, and none waits past its deadline.

import * as z from "zod/mini";
import { statePath } from "../layout";
import { withLock } from "../lock";
import { working } from "../progress";
import { readDisposable, writeRecord } from "../records";
import type { RemoteBranch } from "./refs";
import { HEADS, REMOTES } from "./refs";
import type { Repository } from "./repository";
import { type GitResult, tryGit } from "./run";

/** Offline, only the first of a wave of creates should wait for the deadline. */
const RETRY_AFTER_MS = 60_000;
const LONGEST_PAUSE_MS = 2000;
/** The exit status of `git ls-remote --exit-code` when nothing matches. */
const NO_SUCH_REF = 2;
const QUIETLY = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"];

const fetchedSchema = z.object({
  failure: z.nullable(z.string()),
  /** The remote answered, and has no such ref. */
  isAbsent: z.optional(z.boolean()),
  /** For a trunk, the branch that was fetched. */
  branch: z.optional(z.string()),
});
const lastFetchSchema = z.extend(fetchedSchema, { source: z.string(), endedAt: z.number() });

type Fetched = z.infer<typeof fetchedSchema>;

/** All the fetches of one command, which together take no longer than `timeoutMs`. */
export class Fetcher {
  private readonly endsAt: number;

  constructor(
    private readonly repository: Repository,
    private readonly timeoutMs: number,
  ) {
    // Unlike the date, this clock cannot be set back.
    this.endsAt = performance.now() + timeoutMs;
  }

  ref(remote: string, from: string, to: string): Promise<Fetched> {
    return this.shared(remote, from, () => this.fetch(remote, from, to));
  }

  branch(remote: string, branch: string): Promise<Fetched> {
    return this.ref(remote, HEADS + branch, `${REMOTES}${remote}/${branch}`);
  }

  /** Fetches the remote's current default branch. With `insists`, it keeps to `known` while the remote has that. */
  trunk(remote: string, known?: RemoteBranch, insists = false): Promise<Fetched> {
    const asked = known ? ["HEAD", HEADS + known.branch] : ["HEAD"];
    return this.shared(remote, asked.join(" "), async () => {
      // A fetch does not tell which branch is the default. Doing both at once spares a second wait for the remote.
      const [listed, early] = await Promise.all([
        this.git(["ls-remote", "--symref", "--", remote, ...asked]),
        known && this.fetchAll(remote, [trackingSpec(remote, known.branch)]),
      ]);
      if (!listed.ok) return failed(listed);
      const knownTip = listed.stdout
        .split("\n")
        .find((line) => line.endsWith(`\t${asked[1]}`))
        ?.split("\t")[0];
      const byDefault = /^ref: refs\/heads\/(.+)\tHEAD\n\w+\tHEAD$/m.exec(listed.stdout)?.[1];
      const branch = (insists && knownTip ? undefined : byDefault) ?? known?.branch;
      if (!branch) return { failure: "it names no default branch", isAbsent: true };
      const isFetched = branch === known?.branch && (knownTip === known.commit || early?.failure === null);
      if (isFetched) return { failure: null, branch };
      return { ...(await this.fetch(remote, HEADS + branch, `${REMOTES}${remote}/${branch}`)), branch };
    });
  }

  /**
   * Brings the remote-tracking branches in `known` up to date, however lately the remote was found down. Returns their
   * tips, of which a branch that the remote lacks has none.
   */
  async branches(
    remote: string,
    known: Map<string, string | undefined>,
  ): Promise<Fetched & { tips?: Map<string, string> }> {
    using _ = working(`Fetching from ${withoutLogins(remote)}`);
    return await withLock(this.repository, "fetch", async () => {
      const listed = await this.list(remote, [...known.keys()]);
      const moved = [...known].filter(([branch, commit]) => (listed.tips?.get(branch) ?? commit) !== commit);
      if (moved.length === 0) return listed;
      const refspecs = moved.map(([branch]) => trackingSpec(remote, branch));
      return { ...listed, ...(await this.fetchAll(remote, refspecs)) };
    });
  }

  /** The tips of the remote's branches that fit these patterns. */
  async list(remote: string, patterns: string[]): Promise<Fetched & { tips?: Map<string, string> }> {
    const listed = await this.git(["ls-remote", "--heads", "--", remote, ...patterns.map((name) => HEADS + name)]);
    const rows = listed.stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm);
    return listed.ok
      ? { failure: null, tips: new Map(rows.map(([, id = "", name = ""]) => [name, id])) }
      : failed(listed);
  }

  /** A fetch reads every worktree's HEAD, and fails at one that is just being added. */
  async fetchAll(remote: string, refspecs: string[]): Promise<Fetched> {
    for (let pause = 25; ; pause *= 2) {
      const result = await this.git(["fetch", ...QUIETLY, "--", remote, ...refspecs]);
      if (result.ok) return { failure: null };
      if (!result.stderr.includes("worktrees/") || pause > LONGEST_PAUSE_MS) return failed(result);
      await Bun.sleep(pause);
    }
  }

  /** Takes the result of the same fetch if that ended while we waited, or of any that has just found the remote down. */
  private async shared(remote: string, what: string, run: () => Promise<Fetched>): Promise<Fetched> {
    const [askedAt, source, file] = [Date.now(), `${remote} ${what}`, statePath(this.repository, "fetch")];
    using _ = working(`Fetching from ${withoutLogins(remote)}`);
    return await withLock(this.repository, "fetch", async () => {
      const last = readDisposable(file, lastFetchSchema);
      // One from the future was written before the clock was set back.
      if (last && last.endedAt <= Date.now()) {
        if (last.source === source && last.endedAt >= askedAt) return last;
        const isDown = last.failure && !last.isAbsent && last.source.startsWith(`${remote} `);
        if (isDown && last.endedAt + RETRY_AFTER_MS >= askedAt) return { failure: last.failure };
      }
      // Running out of the little time that was left says nothing about the remote.
      const hadItsChance = this.timeLeft() > this.timeoutMs / 2;
      const fetched = await run();
      if (hadItsChance || !fetched.failure) writeRecord(file, { ...fetched, source, endedAt: Date.now() });
      return fetched;
    });
  }

  private async fetch(remote: string, from: string, to: string): Promise<Fetched> {
    const fetched = await this.fetchAll(remote, [`+${from}:${to}`]);
    return fetched.failure ? { ...fetched, isAbsent: await this.lacks(remote, from) } : fetched;
  }

  /** A fetch ends alike whether the remote is down or has no such ref. */
  private async lacks(remote: string, ref: string): Promise<boolean> {
    if (this.timeLeft() <= 0) return false;
    return (await this.git(["ls-remote", "--exit-code", "--", remote, ref])).exitCode === NO_SUCH_REF;
  }

  private git(args: string[]): Promise<GitResult> {
    return tryGit(this.repository.mainDir, args, { timeoutMs: Math.max(1, this.timeLeft()) });
  }

  private timeLeft(): number {
    return Math.round(this.endsAt - performance.now());
  }
}

function trackingSpec(remote: string, branch: string): string {
  return `+${HEADS}${branch}:${REMOTES}${remote}/${branch}`;
}

function failed({ stderr }: GitResult): Fetched {
  return { failure: withoutLogins(stderr).trim().split("\n")[0] || "git fetch failed" };
}

/** A token often stands in a URL as its user name, which git shows when it asks for the password. */
export function withoutLogins(output: string): string {
  return output.replace(/\b(https?:\/\/)[^\s/]*@/g, "$1");
}

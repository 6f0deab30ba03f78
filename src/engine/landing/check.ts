// Runs the `[land] check` commands on a commit. Each run has an ordinary lease of its own, set up from that commit,
// so a check sees the dependencies that the combined work asks for and nothing that an earlier run left.

import { join } from "node:path";
import type { Project } from "../config/project";
import { pathsBetween } from "../history/take";
import { handlingStopSignals, timeUntil } from "../platform/children";
import { TreewardError } from "../platform/errors";
import { git } from "../platform/git/run";
import { randomId } from "../platform/ids";
import { mapLimited } from "../platform/parallel";
import { working } from "../platform/progress";
import { someOf } from "../platform/text";
import { timestamp } from "../platform/units";
import type { Lease } from "../state/lease";
import type { Entry } from "../tree/entries";
import { changedAmong, describeEntries, hashOf } from "../tree/entries";
import { announce, endOfLog, logFile, runLogged } from "../tree/setup/log";
import { variablesOf } from "../tree/setup/variables";
import { beginBriefLease, endBriefLease } from "./brief-leases";
import type { CheckRun } from "./check-results";
import { passOf, recipeOfChecks } from "./check-results";

const MOST_LINES_SHOWN = 20;

/** Why a commit is not fit to land. */
export interface Fault {
  summary: string;
  /** The end of the output. */
  lastLines: string[];
  log: string;
  run: CheckRun;
}

interface Verdict {
  run: CheckRun;
  fault?: Fault;
  /** The same content has passed the same commands before, so nothing was run. */
  isReused?: boolean;
}

export class Checker {
  runs = 0;
  interruption: TreewardError | undefined;
  readonly warnings = new Set<string>();

  /** The project as setup and the checks get it, which narrates nothing if they are to be quiet. */
  private readonly forRuns: Project;

  /** With `isQuiet`, their output goes only to the log. With `again`, an earlier pass does not count. */
  constructor(
    private readonly project: Project,
    readonly commands: string[],
    private readonly options: { isQuiet?: boolean; again?: boolean },
  ) {
    this.forRuns = options.isQuiet ? { ...project, narrate() {} } : project;
  }

  /** Call it only in the landing queue. `what` names the commit for people, and `from` is where the target stands. */
  async faultIn(commit: string, what: string, from = commit): Promise<Fault | undefined> {
    return this.commands.length > 0 ? (await this.judge(commit, what, from)).fault : undefined;
  }

  async judge(commit: string, what: string, from: string): Promise<Verdict> {
    if (this.interruption) throw this.interruption;
    const { project } = this;
    const tree = (await git(project.mainDir, ["rev-parse", `${commit}^{tree}`])).trim();
    const subject = { tree, recipe: recipeOfChecks(project) };
    const earlier = this.options.again ? undefined : passOf(project, subject);
    if (earlier) {
      project.narrate(`The same content as ${what} has passed the checks already.`);
      return { run: earlier, isReused: true };
    }

    const [leaseId, startedAt] = [randomId(), Date.now()];
    this.runs++;
    project.narrate(`Checking ${what}. The log is ${logFile(project, leaseId)}`);
    using _ = working(`Checking ${what}`);
    let hasPassed = false;
    try {
      const judge = async () =>
        this.run(await beginBriefLease(this.forRuns, leaseId, commit, `Checks ${what}`), from, commit);
      const fault = await this.unlessInterrupted(judge);
      hasPassed = !fault;
      const durationMs = Date.now() - startedAt;
      const run = { ...subject, passed: hasPassed, at: timestamp(), durationMs, log: logFile(project, leaseId) };
      return { run, fault: fault && { ...fault, run } };
    } finally {
      for (const warning of await endBriefLease(project, leaseId, hasPassed)) this.warnings.add(warning);
    }
  }

  /** A check that Ctrl-C cut short says nothing about the commit, and no other may follow it. */
  private async unlessInterrupted<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = await handlingStopSignals((signal) => {
      this.interruption = new TreewardError("CHECK_FAILED", `The checks were interrupted by ${signal}.`);
    }, task);
    if (this.interruption) throw this.interruption;
    return result;
  }

  private async run(lease: Lease, from: string, commit: string): Promise<Omit<Fault, "run"> | undefined> {
    const { forRuns: project, commands } = this;
    const { leaseId, path: cwd, setup } = lease;
    const log = logFile(project, leaseId);
    const fault = (summary: string) => ({ summary, lastLines: endOfLog(project, leaseId, MOST_LINES_SHOWN), log });
    for (const warning of setup.warnings) this.warnings.add(warning);
    if (setup.failure) return fault(setup.failure);

    const given = await contentsOf(lease, await pathsBetween(cwd, from, commit));
    const deadline = Date.now() + project.config.land.checkTimeoutMs;
    const variables = { ...variablesOf(project, lease), GIT_TERMINAL_PROMPT: "0" };
    for (const [index, command] of commands.entries()) {
      announce(project, leaseId, `[${index + 1}/${commands.length}] check ${command}`);
      using _ = working(`${index + 1} of ${commands.length}, ${command}`);
      const failure = await runLogged(project, leaseId, { command, cwd, variables, ...timeUntil(deadline) });
      if (failure) return fault(`The check "${command}" ${failure}`);
      const rewritten = (await changedAmong(cwd, given)).map(({ path }) => path);
      if (rewritten.length > 0)
        return fault(
          `The check "${command}" rewrote ${someOf(rewritten, 10)}, so what it passed is not what would land.`,
        );
    }
    return undefined;
  }
}

/** The content of each of these files that is there. */
async function contentsOf({ path: tree }: Lease, paths: string[]): Promise<Entry[]> {
  const entries = describeEntries(tree, paths).filter(({ type }) => type !== "folder");
  return mapLimited(entries, async (entry) =>
    entry.type === "file" ? { ...entry, hash: await hashOf(join(tree, entry.path)) } : entry,
  );
}

// Runs the `[land] check` commands on a commit. Each run has an ordinary lease of its own, set up from that commit,
// so a check sees the dependencies that the combined work asks for and nothing that an earlier run left.

import type { Project } from "../config/project";
import { areCommandsTrusted, usableCommands } from "../config/trust";
import { unlogged } from "../history/operations";
import { createBriefLease } from "../lifecycle/brief-lease";
import { releaseLease } from "../lifecycle/release";
import { beginCheck, callOff } from "../lineage/landings";
import { handlingStopSignals, timeUntil } from "../platform/children";
import { explain, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import { MANUAL_SESSION, randomId } from "../platform/ids";
import { treeward } from "../platform/next-action";
import { thisProcess } from "../platform/process";
import type { Lease } from "../state/lease";
import { spellIn } from "../state/names";
import { ignoreIfEnded, liveLeases } from "../state/store";
import { takeBaseline } from "../tree/baseline";
import { announce, endOfLog, logFile, runLogged } from "../tree/setup/log";
import { variablesOf } from "../tree/setup/variables";

export const CHECK_ROLE = "land-check";
const MOST_LINES_SHOWN = 20;

/** Why a commit is not fit to land. */
export interface Fault {
  summary: string;
  /** The end of the output. */
  lastLines: string[];
  log: string;
}

/** The checks must run, so a lack of trust is an error here, where setup would only warn. */
export function trustedChecks(project: Project): string[] {
  if (project.config.commands.repository.check?.length && !areCommandsTrusted(project)) {
    const message =
      "Nobody has accepted the checks in treeward.toml, and nothing lands unchecked. Nothing was changed.";
    throw new TreewardError("TRUST_REQUIRED", message, [treeward("trust")]);
  }
  return usableCommands(project).check ?? [];
}

export class Checker {
  runs = 0;
  private interruption: TreewardError | undefined;
  readonly warnings = new Set<string>();

  constructor(
    private readonly project: Project,
    readonly commands: string[],
  ) {}

  /** Hold the "landing" lock. `what` names the commit for people. */
  async faultIn(commit: string, what: string): Promise<Fault | undefined> {
    if (this.commands.length === 0) return undefined;
    if (this.interruption) throw this.interruption;
    const { project } = this;
    const leaseId = randomId();
    this.runs++;
    project.narrate(`Checking ${what}. The log is ${logFile(project, leaseId)}`);
    beginCheck(project, leaseId);
    try {
      return await this.unlessInterrupted(async () => this.run(await leaseForCheck(project, leaseId, commit, what)));
    } finally {
      await endCheckLease(project, leaseId).catch((error) => {
        const remedy = treeward("release", { leaseId }, "--force");
        this.warnings.add(
          `The tree of the checks stays. ${explain(error).message} To remove it: ${spellIn(project, remedy)}`,
        );
      });
      callOff(project);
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

  private async run(lease: Lease): Promise<Fault | undefined> {
    const { project, commands } = this;
    const { leaseId, path: cwd, setup } = lease;
    const log = logFile(project, leaseId);
    const fault = (summary: string) => ({ summary, lastLines: endOfLog(project, leaseId, MOST_LINES_SHOWN), log });
    for (const warning of setup.warnings) this.warnings.add(warning);
    if (setup.failure) return fault(setup.failure);

    const deadline = Date.now() + project.config.land.checkTimeoutMs;
    const variables = { ...variablesOf(project, lease), GIT_TERMINAL_PROMPT: "0" };
    try {
      for (const [index, command] of commands.entries()) {
        announce(project, leaseId, `[${index + 1}/${commands.length}] check ${command}`);
        const failure = await runLogged(project, leaseId, { command, cwd, variables, ...timeUntil(deadline) });
        if (failure) return fault(`The check "${command}" ${failure}`);
      }
      return undefined;
    } finally {
      // What a build leaves is nobody's work, and would swell the rescue.
      await bestEffort(project, "noting what the checks left", () => takeBaseline(project, lease));
    }
  }
}

function leaseForCheck(project: Project, leaseId: string, commit: string, what: string): Promise<Lease> {
  return createBriefLease(project, {
    leaseId,
    name: CHECK_ROLE,
    rid: `${CHECK_ROLE}-${leaseId}`,
    role: CHECK_ROLE,
    purpose: `Checks ${what}`,
    sessionId: MANUAL_SESSION,
    tenure: "agent",
    owner: thisProcess(),
    holders: [],
    working: ["a landing"],
    checkout: { base: commit, detach: true },
  });
}

/** Whatever still runs there was started by the checks. The log stays for as long as the ended lease does. */
export async function endCheckLease(project: Project, leaseId: string): Promise<void> {
  const lease = liveLeases(project).get(leaseId);
  if (!lease) return;
  const removal = { kind: "release", reason: "its checks are over", force: true, stop: true } as const;
  await releaseLease(unlogged(project), lease, removal).catch(ignoreIfEnded);
}

// Runs things in a lease that is in use: a command, its setup or its teardown. The lease stays alive meanwhile.

import { constants } from "node:os";
import { basename, delimiter, isAbsolute, resolve } from "node:path";
import type { Project } from "../config/project";
import { handlingStopSignals } from "../platform/children";
import { isMissing, TreewardError } from "../platform/errors";
import { bestEffort } from "../platform/failures";
import type { Repository } from "../platform/git/repository";
import { envWithoutRepository } from "../platform/git/run";
import { treeward } from "../platform/next-action";
import { withUsersUmask } from "../platform/sharing";
import { isEnded, type Lease, label } from "../state/lease";
import { maintain, renewForActivity } from "../state/transitions";
import { prepareContainerRun } from "../tree/setup/container";
import { setUp } from "../tree/setup/setup";
import { runPendingTeardown, type TeardownResult, tearDown } from "../tree/setup/teardown";
import { variablesOf } from "../tree/setup/variables";
import { treeStateOf } from "../tree/tree-state";

export interface Execution {
  argv: string[];
  /** Where it runs without a lease. */
  dir?: string;
  /** Default: ours. */
  stdin?: string;
  /** Send the command's stdout to our stderr, to keep ours for the answer. */
  keepStdout?: boolean;
  /** A person is at the keyboard, whose Ctrl-C reaches the command without our help. */
  terminal: boolean;
  variables?: Record<string, string>;
  onStart?(pid: number): Promise<unknown>;
}

/** `cancelled` says that we were told to stop it. */
export async function execute(project: Project, lease: Lease | undefined, execution: Execution) {
  const { child, contained } = await start(project, lease, execution);
  let cancelled = false;
  const forward = (signal: NodeJS.Signals) => {
    cancelled = true;
    if (contained?.signal(signal)) return;
    if (signal !== "SIGINT" || !execution.terminal) child.kill(signal);
  };
  const renewal = lease && setInterval(() => keepAlive(project, lease), Math.min(lease.ttlMs / 4, 60_000));
  // Ctrl-\ reaches the command too, which may outlive it, as a JVM does. The shell must not take the terminal back then.
  const stay = () => {};
  if (execution.terminal) process.on("SIGQUIT", stay);
  try {
    await handlingStopSignals(forward, () => Promise.all([execution.onStart?.(child.pid), child.exited]));
  } finally {
    process.off("SIGQUIT", stay);
    clearInterval(renewal);
    contained?.cleanUp();
  }
  const signal = child.signalCode as keyof typeof constants.signals | null;
  return { exitCode: child.exitCode ?? 128 + (signal ? constants.signals[signal] : 0), cancelled };
}

async function start(project: Project, lease: Lease | undefined, execution: Execution) {
  const { argv, stdin, keepStdout, terminal } = execution;
  const cwd = lease ? await folderOf(project, lease) : resolve(execution.dir ?? ".");
  const variables = { ...(lease && variablesOf(project, lease)), ...execution.variables };
  const withTerminal = terminal && stdin === undefined;
  const contained = lease?.image
    ? prepareContainerRun(project, lease, { argv, variables: Object.keys(variables), terminal: withTerminal })
    : undefined;
  const command = contained?.command ?? argv;
  if (lease) await keepAlive(project, lease);
  try {
    const child = withUsersUmask(() =>
      Bun.spawn(command, {
        cwd: contained?.cwd ?? cwd,
        env: { ...envWithoutRepository(), ...variables, PWD: cwd },
        stdio: [stdin === undefined ? "inherit" : Buffer.from(stdin), keepStdout ? 2 : "inherit", "inherit"],
      }),
    );
    return { child, contained };
  } catch (error) {
    throw isMissing(error) ? new TreewardError("COMMAND_NOT_FOUND", `${command[0]} was not found.`) : error;
  }
}

/** For a tree that has yet to be made. A program that is looked for in the tree itself gets the benefit of the doubt. */
export function requireProgram(name: string): void {
  const isPath = basename(name) !== name;
  const places = isPath ? [name] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  if (places.every(isAbsolute) && !Bun.which(name))
    throw new TreewardError("COMMAND_NOT_FOUND", `${name} was not found. Nothing was made.`);
}

/** In a husk, git would answer for whatever repository lies around it. */
export async function folderOf(repository: Repository, lease: Lease): Promise<string> {
  const folder = await treeStateOf(repository, lease);
  if (folder.state === "tree") return folder.path;
  throw new TreewardError(
    "LEASE_NOT_FOUND",
    `The tree of lease ${label(lease)} is no longer a checkout at ${lease.path}.`,
    [treeward("prune"), treeward("restore", lease)],
  );
}

function keepAlive(project: Project, lease: Lease): Promise<void> {
  return bestEffort(project, `renewing ${label(lease)}`, () =>
    renewForActivity(project, lease.leaseId, "a command is running"),
  );
}

export function setUpAgain(project: Project, lease: Lease): Promise<Lease> {
  return maintain(project, lease.leaseId, async (current) => {
    const path = await folderOf(project, current);
    return setUp(
      project,
      { ...current, path },
      { pristine: false, deadline: Date.now() + project.config.setupTimeoutMs },
    );
  });
}

export function tearDownNow(project: Project, lease: Lease): Promise<TeardownResult> {
  if (isEnded(lease)) return runPendingTeardown(project, lease.leaseId);
  return maintain(project, lease.leaseId, async (current) => {
    const folder = await treeStateOf(project, current);
    return tearDown(project, current, folder.state === "tree" ? folder.path : undefined);
  });
}

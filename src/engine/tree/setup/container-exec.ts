// One command in a lease's container.

import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../../config/project";
import { TreewardError } from "../../platform/errors";
import { type Lease, label } from "../../state/lease";
import { containerName, RUNTIME_FOLDER, tellRuntime } from "./container";
import { pendingTeardowns } from "./pending-teardown";

const NOTE_PID_AND_RUN = 'echo $$ > "$0" && exec "$@"';
const SIGNAL_NOTED_PID = 'read -r pid < "$0" && { kill -"$1" "-$pid" || kill -"$1" "$pid"; }';

interface ContainerRun {
  command: string[];
  cwd: string;
  /** A runtime passes no signal on to what it runs with `exec`. Returns whether this one arrived. */
  signal(name: NodeJS.Signals): boolean;
  cleanUp(): void;
}

export function prepareContainerRun(
  project: Project,
  lease: Lease,
  { argv, variables, terminal }: { argv: string[]; variables: string[]; terminal: boolean },
): ContainerRun {
  const [runtime, name] = [runtimeOf(project, lease), containerName(lease)];
  // A reboot leaves it stopped.
  const failure = tellRuntime([runtime, "start", name]);
  if (failure) {
    const next = ["teardown", "setup"].map((step) => `treeward worktree ${step} ${lease.leaseId}`);
    throw new TreewardError("CONTAINER_UNAVAILABLE", `${name} could not be started (${failure}). Nothing ran.`, next);
  }
  const pidFile = join(lease.gitDir ?? lease.path, `treeward-exec-${process.pid}`);
  return {
    command: [
      ...[runtime, "exec", "--interactive", ...(terminal ? ["--tty"] : []), "--workdir", lease.path],
      ...variables.flatMap((variable) => ["--env", variable]),
      ...[name, "sh", "-c", NOTE_PID_AND_RUN, pidFile, ...argv],
    ],
    cwd: RUNTIME_FOLDER,
    signal: (signal) => !tellRuntime([runtime, "exec", name, "sh", "-c", SIGNAL_NOTED_PID, pidFile, signal.slice(3)]),
    cleanUp: () => rmSync(pidFile, { force: true }),
  };
}

/** The one that made it, whatever the configuration says by now. */
function runtimeOf(project: Project, lease: Lease): string {
  const debts = pendingTeardowns(project).get(lease.leaseId)?.debts;
  const runtime = debts?.find(({ kind }) => kind === "container")?.command[0];
  if (runtime) return runtime;
  throw new TreewardError("CONTAINER_UNAVAILABLE", `Lease ${label(lease)} has no container now. Nothing ran.`, [
    `treeward worktree setup ${lease.leaseId}`,
  ]);
}

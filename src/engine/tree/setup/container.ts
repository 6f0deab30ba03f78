// A container that can edit one worktree and commit in it, and write nothing else of the repository's.

import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Project } from "../../config/project";
import { areCommandsTrusted, usableCommands } from "../../config/trust";
import { TreewardError } from "../../platform/errors";
import { entryAt } from "../../platform/files";
import { askGit } from "../../platform/git/run";
import { treeward } from "../../platform/next-action";
import { LEASE_MARKER } from "../../state/holders";
import { type Lease, label } from "../../state/lease";
import { moduleDirsIn } from "../submodules";
import { pendingTeardowns } from "./teardown";

/** Under the common git folder. */
const WRITTEN_BY_COMMITS = ["objects", "refs/heads", "logs", "reftable", "lfs", "rr-cache"];
/** Under the tree's git folder: what could point the host's git at other configuration, or unseat the lease. */
const SEALED = ["commondir", "gitdir", "config.worktree", "locked", LEASE_MARKER];
const NOTE_PID_AND_RUN = 'echo $$ > "$0" && exec "$@"';
const SIGNAL_NOTED_PID = 'read -r pid < "$0" && { kill -"$1" "-$pid" || kill -"$1" "$pid"; }';

/** Where a runtime is started. Its monitor stays there, and in the tree would make the lease look busy for ever. */
export const RUNTIME_FOLDER = "/";
const RUNTIME_PATIENCE_MS = 60_000;

export function containerRuntime({ config }: Project): string {
  const names = config.containerRuntime ? [config.containerRuntime] : ["podman", "docker"];
  const found = names.map((name) => Bun.which(name)).find(Boolean);
  if (found) return found;
  throw unavailable(`Container isolation needs ${names.join(" or ")} on PATH.`);
}

/** Fails before anything is made, if no container could be started. */
export function chooseImage(project: Project, asked: string | undefined): string {
  const runtime = containerRuntime(project);
  const image = asked ?? usableCommands(project).containerImage;
  if (!image && project.config.commands.repository.containerImage && !areCommandsTrusted(project)) {
    const message = "The image in treeward.toml has not been accepted by a person. Nothing was made.";
    throw new TreewardError("TRUST_REQUIRED", message, [treeward("trust")]);
  }
  if (!image) throw unavailable("No image: pass --image, or set image under [container] in treeward.toml.");
  if (image.startsWith("-")) throw unavailable(`"${image}" is not the name of an image.`);
  // A client without its engine could not remove a container either, and that would stay owed for ever.
  const failure = tellRuntime([runtime, "ps", "--quiet"]);
  if (failure) throw unavailable(`${runtime} cannot run containers here (${failure}).`);
  return image;
}

/** Returns why it failed, if it did. */
function tellRuntime(command: string[]): string | undefined {
  const { success, stderr } = Bun.spawnSync(command, {
    cwd: RUNTIME_FOLDER,
    stdout: "ignore",
    timeout: RUNTIME_PATIENCE_MS,
    windowsHide: true,
  });
  return success ? undefined : stderr.toString().trim().split("\n").at(-1) || "no answer";
}

function containerName({ leaseId }: Lease): string {
  return `treeward-${leaseId}`;
}

export function removeCommand(project: Project, lease: Lease): string[] {
  return [containerRuntime(project), "rm", "--force", "--volumes", containerName(lease)];
}

export async function startCommand(project: Project, lease: Lease, gitDir: string, image: string): Promise<string[]> {
  const runtime = containerRuntime(project);
  // Whatever user the image names, the files in the tree must be the person's. Podman maps its root to them.
  const user = basename(runtime) === "docker" ? `${process.getuid?.() ?? 0}:${process.getgid?.() ?? 0}` : "0:0";
  return [
    ...[runtime, "run", "--detach", "--name", containerName(lease), "--stop-signal", "SIGKILL", "--user", user],
    // SELinux would refuse the mounts, unless we relabelled the person's files.
    ...["--security-opt", "label=disable"],
    ...mountArguments(project, lease, gitDir),
    ...(await gitSettings(lease.path)).flatMap((setting) => ["--env", setting]),
    ...(usableCommands(project).containerArgs ?? []),
    // It waits outside the tree, or the lease would always look busy.
    ...["--workdir", "/", "--entrypoint", "sleep", image, String(2 ** 31 - 1)],
  ];
}

function unavailable(problem: string): TreewardError {
  return new TreewardError("CONTAINER_UNAVAILABLE", `${problem} Nothing was made.`);
}

/** The person's identity, which lives in a home folder that the container cannot see. */
async function gitSettings(tree: string): Promise<string[]> {
  const configured = ["user.name", "user.email"].map(async (key) => [key, await askGit(tree, ["config", key])]);
  const fixed = Object.entries({ "safe.directory": tree, "gc.auto": "0", "maintenance.auto": "false" });
  const settings = [...(await Promise.all(configured)), ...fixed].filter(([, value]) => value !== undefined);
  return [
    `GIT_CONFIG_COUNT=${settings.length}`,
    ...settings.flatMap(([key, value], index) => [
      `GIT_CONFIG_KEY_${index}=${key}`,
      `GIT_CONFIG_VALUE_${index}=${value}`,
    ]),
  ];
}

/** What a container sees of the host: one worktree, what a commit writes, and the rest of the git folder to read. */
function mountArguments({ commonDir, home }: Project, lease: Lease, gitDir: string): string[] {
  // A path must exist to be mounted.
  mkdirSync(join(commonDir, "logs"), { recursive: true });
  appendFileSync(join(gitDir, "config.worktree"), "");
  const writable = [lease.path, gitDir, ...WRITTEN_BY_COMMITS.map((name) => join(commonDir, name))];
  const readOnly = [
    ...[commonDir, join(lease.path, ".git"), ...SEALED.map((name) => join(gitDir, name))],
    ...submoduleSettings(gitDir),
  ];
  const bind = (paths: string[], ...options: string[]) =>
    paths
      .filter((path) => entryAt(path))
      .flatMap((path) => mount("type=bind", `source=${path}`, `target=${path}`, ...options));
  // Without it, a write to the main checkout would seem to work, and vanish with the container.
  const cover = home === commonDir ? [] : mount("type=tmpfs", `target=${home}`, "ro");
  return [...cover, ...bind(readOnly, "ro"), ...bind(writable)];
}

/** The fields are CSV, which unlike `--volume` can carry any path. */
function mount(...fields: string[]): string[] {
  return ["--mount", fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join()];
}

function submoduleSettings(gitDir: string): string[] {
  return moduleDirsIn(gitDir).flatMap((dir) => [join(dir, "config"), join(dir, "hooks"), ...submoduleSettings(dir)]);
}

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
    const next = ["teardown", "setup"].map((step) => treeward(step, lease));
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
    treeward("setup", lease),
  ]);
}

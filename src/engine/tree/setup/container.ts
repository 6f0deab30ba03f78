// A container that can edit one worktree and commit in it, and write nothing else of the repository's.

import { basename } from "node:path";
import type { Project } from "../../config/project";
import { isTrusted, usableCommands } from "../../config/trust";
import { TreewardError } from "../../platform/errors";
import { askGit } from "../../platform/git/run";
import type { Lease } from "../../state/lease";
import { mountArguments } from "./container-mounts";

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
  if (!image && project.config.commands.repository.containerImage && !isTrusted(project)) {
    const message = "The image in treeward.toml has not been accepted by a person. Nothing was made.";
    throw new TreewardError("TRUST_REQUIRED", message, ["treeward trust"]);
  }
  if (!image) throw unavailable("No image: pass --image, or set image under [container] in treeward.toml.");
  if (image.startsWith("-")) throw unavailable(`"${image}" is not the name of an image.`);
  // A client without its engine could not remove a container either, and that would stay owed for ever.
  const failure = tellRuntime([runtime, "ps", "--quiet"]);
  if (failure) throw unavailable(`${runtime} cannot run containers here (${failure}).`);
  return image;
}

/** Returns why it failed, if it did. */
export function tellRuntime(command: string[]): string | undefined {
  const { success, stderr } = Bun.spawnSync(command, {
    cwd: RUNTIME_FOLDER,
    stdout: "ignore",
    timeout: RUNTIME_PATIENCE_MS,
  });
  return success ? undefined : stderr.toString().trim().split("\n").at(-1) || "no answer";
}

export function containerName({ leaseId }: Lease): string {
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

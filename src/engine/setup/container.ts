// A container that can edit one worktree and commit in it, and write nothing else of the repository's.

import { appendFileSync, mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { TreewardError } from "../base/errors";
import { askGit } from "../git/run";
import type { Lease } from "../leases/lease";
import type { Project } from "../project";
import { entryAt } from "../store/files";
import { isTrusted, usableCommands } from "./trust";

/** Under the common git folder: what a commit writes. */
const WRITTEN_BY_COMMITS = ["objects", "refs/heads", "logs", "reftable"];
/** Under the tree's git folder: what could point the host's git at other configuration, or unseat the lease. */
const SEALED = ["commondir", "gitdir", "config.worktree", "locked", "treeward-lease"];

export function containerRuntime({ config }: Project): string {
  const names = config.containerRuntime ? [config.containerRuntime] : ["podman", "docker"];
  const found = names.map((name) => Bun.which(name)).find(Boolean);
  if (found) return found;
  const message = `Container isolation needs ${names.join(" or ")} on PATH. Nothing was made.`;
  throw new TreewardError("CONTAINER_UNAVAILABLE", message);
}

/** Fails before anything is made, if no container could be started. */
export function chooseImage(project: Project, asked: string | undefined): string {
  containerRuntime(project);
  const image = asked ?? usableCommands(project).containerImage;
  if (image && !image.startsWith("-")) return image;
  if (project.config.commands.repository.containerImage && !isTrusted(project)) {
    const message = "The image in treeward.toml has not been accepted by a person. Nothing was made.";
    throw new TreewardError("TRUST_REQUIRED", message, ["treeward trust"]);
  }
  const message = "No image: pass --image, or set image under [container] in treeward.toml. Nothing was made.";
  throw new TreewardError("CONTAINER_UNAVAILABLE", message);
}

export function containerName({ leaseId }: Lease): string {
  return `treeward-${leaseId}`;
}

export function removeCommand(project: Project, lease: Lease): string[] {
  return [containerRuntime(project), "rm", "--force", containerName(lease)];
}

export async function startCommand(project: Project, lease: Lease, gitDir: string, image: string): Promise<string[]> {
  const { commonDir } = project;
  const runtime = containerRuntime(project);
  // A path must exist to be mounted.
  mkdirSync(join(commonDir, "logs"), { recursive: true });
  appendFileSync(join(gitDir, "config.worktree"), "");
  const writable = [lease.path, gitDir, ...WRITTEN_BY_COMMITS.map((name) => join(commonDir, name))];
  const readOnly = [commonDir, join(lease.path, ".git"), ...SEALED.map((name) => join(gitDir, name))];
  const mounts = (paths: string[], mode: string) =>
    paths.filter((path) => entryAt(path)).flatMap((path) => ["--volume", `${path}:${path}:${mode}`]);
  // Podman maps its root to whoever runs it; docker would leave root's files in the tree.
  const asUser = basename(runtime) === "docker" && process.getuid;
  return [
    ...[runtime, "run", "--detach", "--name", containerName(lease), "--stop-signal", "SIGKILL"],
    ...(asUser ? ["--user", `${process.getuid?.()}:${process.getgid?.()}`] : []),
    ...[...mounts(readOnly, "ro"), ...mounts(writable, "rw")],
    ...(await gitSettings(lease.path)).flatMap((setting) => ["--env", setting]),
    ...(usableCommands(project).containerArgs ?? []),
    // It waits outside the tree, or the lease would always look busy.
    ...["--workdir", "/", "--entrypoint", "sleep", image, String(2 ** 31 - 1)],
  ];
}

export function execCommand(
  project: Project,
  lease: Lease,
  { argv, variables, terminal }: { argv: string[]; variables: string[]; terminal: boolean },
): string[] {
  return [
    ...[containerRuntime(project), "exec", "--interactive", ...(terminal ? ["--tty"] : []), "--workdir", lease.path],
    ...variables.flatMap((name) => ["--env", name]),
    ...[containerName(lease), ...argv],
  ];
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

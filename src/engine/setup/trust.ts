// Cloning a repository must never be enough to run its code. What was accepted is kept in the git folder,
// which no clone or pull can fill.

import * as z from "zod/mini";
import { digest } from "../base/ids";
import { timestamp } from "../base/units";
import type { Commands } from "../config/config";
import type { Project } from "../project";
import { statePath } from "../store/layout";
import { readRecord, writeRecord } from "../store/records";

const trustSchema = z.object({ digest: z.string() });

export const UNTRUSTED_WARNING =
  "The commands in treeward.toml were skipped, because nobody has accepted them. " +
  "Have the person run `treeward trust`, then run `treeward worktree setup`.";

/** What the repository's own file would run, as the person must see it. */
export function repositoryCommands({ config }: Project): [where: string, command: string][] {
  const { setup = [], teardown = [], resources = {}, containerImage, containerArgs } = config.commands.repository;
  const rows: [string, string | undefined][] = [
    ...Object.entries(resources).flatMap(([name, { create, destroy }]): [string, string][] => [
      [`create ${name}`, create],
      [`destroy ${name}`, destroy],
    ]),
    ...setup.map((command): [string, string] => ["setup", command]),
    ...teardown.map((command): [string, string] => ["teardown", command]),
    ["container image", containerImage],
    ["container args", containerArgs?.length ? JSON.stringify(containerArgs) : undefined],
  ];
  return rows.filter((row): row is [string, string] => row[1] !== undefined);
}

export function isTrusted(project: Project): boolean {
  if (repositoryCommands(project).length === 0) return true;
  return readRecord(statePath(project, "trust"), trustSchema)?.digest === digestOf(project);
}

export function acceptCommands(project: Project): void {
  const record = { digest: digestOf(project), acceptedAt: timestamp(), commands: repositoryCommands(project) };
  writeRecord(statePath(project, "trust"), record);
}

/** The user's own commands need no trust. */
export function usableCommands(project: Project): Commands {
  const { user, repository } = project.config.commands;
  if (!isTrusted(project)) return user;
  return { ...user, ...repository, resources: { ...user.resources, ...repository.resources } };
}

function digestOf(project: Project): string {
  return digest(JSON.stringify(repositoryCommands(project)), 64);
}

// The repositories that this user has used treeward in: one small file each, so that writers need no lock.

import { rmSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { explain } from "../platform/errors";
import {
  canonical,
  entryAt,
  listFolder,
  readText,
  visibleEntryAt,
  writeAtomically,
  writerOfDraft,
} from "../platform/files";
import type { Repository } from "../platform/git/repository";
import { findRepository } from "../platform/git/repository";
import { digest } from "../platform/ids";
import { statePath } from "../platform/layout";
import { homeDir } from "../platform/paths";
import { trace } from "../platform/trace";
import { endedNamed } from "./ended";

function folder(): string {
  const { XDG_STATE_HOME = "" } = process.env;
  return join(
    isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(homeDir(), ".local", "state"),
    "treeward",
    "repositories",
  );
}

function fileOf({ commonDir }: Repository): string {
  return join(folder(), digest(commonDir));
}

/** Skips a repository without state. It never fails, since a sandbox may close the home folder. */
export function noteRepository(repository: Repository): void {
  try {
    const isUsed = (["leases", "installs", "history"] as const).some((part) => entryAt(statePath(repository, part)));
    if (isUsed && !entryAt(fileOf(repository))) writeAtomically(fileOf(repository), repository.commonDir);
  } catch (error) {
    trace?.(`could not note the repository: ${explain(error).message}`);
  }
}

export function forgetRepository(repository: Repository): void {
  rmSync(fileOf(repository), { force: true });
}

/** One that has been deleted is passed over. If the folder above it is out of sight too, it may be on another drive. */
export async function knownRepositories(): Promise<{ repositories: Repository[]; unseen: string[] }> {
  const commonDirs = listFolder(folder())
    .flatMap((name) => (writerOfDraft(name) ? [] : (readText(join(folder(), name)) ?? [])))
    .sort();
  const { there = [], gone = [] } = Object.groupBy(commonDirs, (dir) =>
    visibleEntryAt(join(dir, "treeward")) ? "there" : "gone",
  );
  const repositories = (await Promise.all(there.map(findRepository))).filter((repository) => repository !== undefined);
  return { repositories, unseen: gone.filter((dir) => !visibleEntryAt(dirname(dirname(dir)))) };
}

/** The repository of a folder that was deleted with a lease's tree. Git can no longer find it from there. */
export async function repositoryThatHad(gone: string): Promise<Repository | undefined> {
  if (entryAt(gone)) return undefined;
  const { repositories } = await knownRepositories();
  for (let path = canonical(gone); !entryAt(path) && path !== dirname(path); path = dirname(path)) {
    const found = repositories.find((repository) => endedNamed(repository, path).length > 0);
    if (found) return found;
  }
  return undefined;
}

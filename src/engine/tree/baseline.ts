// What the checkout, its hook, `--with-changes` and setup left in a tree. While it stays untouched it is nobody's work.

import type { Stats } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../config/project";
import { entryAt } from "../platform/files";
import { IndexFile } from "../platform/git/index-file";
import type { Repository } from "../platform/git/repository";

import { readStatus } from "../platform/git/status";
import type { HasState } from "../platform/layout";
import { recordFolder } from "../platform/records";
import type { Lease } from "../state/lease";
import { checkoutSettings, mayHaveHooks } from "./checkout-hook";
import { cacheMatcher, findLoose } from "./loose";

const pairsSchema = z.array(z.tuple([z.string(), z.string()]));
const baselineSchema = z.object({ files: pairsSchema, staged: z.optional(pairsSchema) });

export const baselines = recordFolder("baselines", baselineSchema);

/** A time in which a new tree stood filled, and nothing of ours ran in it. */
export interface FetchWait {
  from: number;
  until: number;
}

/** Call only before the tree is handed to anyone. What was written during `wait` is someone's work all the same. */
export async function takeBaseline(
  project: Project,
  owner: Pick<Lease, "leaseId" | "path" | "gitDir">,
  wait?: FetchWait,
): Promise<void> {
  const { leaseId, path: tree, gitDir } = owner;
  const { edited, untracked, ignored, stagedAs } = await readStatus(tree, gitDir ? IndexFile.read(gitDir) : undefined);
  const loose = findLoose(tree, [...untracked, ...ignored], cacheMatcher(tree, project.config.caches, new Set()));
  const paths = [...edited, ...loose.files, ...[...loose.repositories.values()].flat()];
  baselines(project).put(leaseId, {
    files: fingerprints(tree, wait ? paths.filter((path) => !isWrittenDuring(wait, join(tree, path))) : paths),
    staged: [...stagedAs],
  });
}

function isWrittenDuring({ from, until }: FetchWait, file: string): boolean {
  const entry = entryAt(file);
  return entry !== undefined && lastChangeOf(entry) > from && lastChangeOf(entry) < until;
}

/** The part of a baseline that a rescue carries. Files are only named, since a copy has another fingerprint. */
export const untouchedSchema = z.object({ files: z.array(z.string()), staged: pairsSchema });
type Untouched = z.infer<typeof untouchedSchema>;

/** Those of `paths` that are still as they were given. Ask after they have been copied. */
export function untouchedAmong(state: HasState, leaseId: string, tree: string, paths: string[]): Untouched {
  const isChanged = changeDetector(state, leaseId, tree);
  return { files: paths.filter((path) => !isChanged(path)), staged: baselineOf(state, leaseId).staged };
}

/** For files that we have just put in the place of what setup made, as a restore or a sync does. */
export function extendBaseline(state: HasState, leaseId: string, tree: string, untouched: Untouched): void {
  const { files, staged } = baselineOf(state, leaseId);
  baselines(state).put(leaseId, {
    files: [...files, ...fingerprints(tree, untouched.files)],
    staged: [...staged, ...untouched.staged],
  });
}

/** The files that setup left, and that nobody has touched since. */
export function stillAsGiven(state: HasState, { leaseId, path }: Lease): string[] {
  const given = new Set(baselineOf(state, leaseId).files.map(([file]) => file));
  return untouchedAmong(state, leaseId, path, [...given]).files;
}

/** Whether a hook, a filter or the file system can have made a fresh checkout differ. Most cannot, and skip a baseline. */
export async function checkoutMayDiffer(repository: Repository, { gitDir }: Lease): Promise<boolean> {
  if ((await checkoutSettings(repository)).shapesFiles) return true;
  if ((await mayHaveHooks(repository)) || entryAt(join(repository.commonDir, "info", "attributes"))) return true;
  const index = gitDir ? IndexFile.read(gitDir) : undefined;
  return !index || index.entries.some((entry) => entry.path.endsWith(".gitattributes"));
}

/** Tells whether a path differs from what setup left: its file, or its staged version if that is given. */
export type ChangeDetector = (path: string, stagedAs?: string) => boolean;

/** Without a readable baseline, everything does. */
export function changeDetector(state: HasState, leaseId: string | undefined, tree: string): ChangeDetector {
  const baseline = baselineOf(state, leaseId);
  const [files, staged] = [new Map(baseline.files), new Map(baseline.staged)];
  return (path, stagedAs) => {
    if (stagedAs !== undefined) return staged.get(path) !== stagedAs;
    return !files.has(path) || files.get(path) !== fingerprint(join(tree, path));
  };
}

function baselineOf(state: HasState, leaseId: string | undefined) {
  const [baseline] = baselines(state).scan(leaseId ? [leaseId] : []).records;
  return { files: baseline?.files ?? [], staged: baseline?.staged ?? [] };
}

function fingerprints(tree: string, paths: string[]): [string, string][] {
  return paths.map((path) => [path, fingerprint(join(tree, path))]);
}

export function fingerprint(file: string): string {
  const entry = entryAt(file);
  return entry ? `${entry.ino} ${entry.size} ${lastChangeOf(entry)}` : "absent";
}

/** Package managers link files from a store, and each new link moves the change time of all the others. */
export function lastChangeOf(entry: Stats): number {
  return entry.isFile() && entry.nlink > 1 ? entry.mtimeMs : entry.ctimeMs;
}

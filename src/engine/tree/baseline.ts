// What the checkout, its hook and setup left in a tree. While it stays untouched it is nobody's work, and setup can make it again.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Project } from "../config/project";
import { entryAt } from "../platform/files";
import { readStatus } from "../platform/git/status";
import type { HasState } from "../platform/layout";
import { recordFolder } from "../platform/records";
import { cacheMatcher, findLoose } from "./loose";

const baselineSchema = z.object({ files: z.array(z.tuple([z.string(), z.string()])) });

export const baselines = recordFolder("baselines", baselineSchema);

/** Call only before anyone has worked in the tree. */
export async function takeBaseline(project: Project, leaseId: string, tree: string): Promise<void> {
  const { edited, untracked, ignored } = await readStatus(tree);
  const loose = findLoose(tree, [...untracked, ...ignored], cacheMatcher(tree, project.config.ownCaches, new Set()));
  const paths = [...edited, ...loose.files, ...[...loose.repositories.values()].flat()];
  baselines(project).put(leaseId, { files: paths.map((path) => [path, fingerprint(join(tree, path))]) });
}

/** Tells whether a path differs from what setup left. Without a readable baseline, every path does. */
export function changeDetector(state: HasState, leaseId: string | undefined, tree: string): (path: string) => boolean {
  const [baseline] = baselines(state).scan(leaseId ? [leaseId] : []).records;
  const known = new Map(baseline?.files);
  return (path) => !known.has(path) || known.get(path) !== fingerprint(join(tree, path));
}

function fingerprint(file: string): string {
  const entry = entryAt(file);
  return entry ? `${entry.ino} ${entry.size} ${entry.ctimeMs}` : "absent";
}

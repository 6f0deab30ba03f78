import { join } from "node:path";
import * as z from "zod/mini";
import { type HasState, statePath } from "../../platform/layout";
import { readRecord } from "../../platform/records";
import { entrySchema } from "./entries";

const manifestSchema = z.object({
  /** From the worktree. */
  files: z.array(entrySchema),
  /** From git's folder for the worktree: the index, a paused rebase, submodules' repositories. */
  git: z.array(entrySchema),
  /** Each `gitDir` is relative to that folder. */
  submodules: z.array(z.object({ path: z.string(), gitDir: z.string() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

export function hasIndex({ git }: Manifest): boolean {
  return git.some(({ path }) => path === "index");
}

export function rescuePaths(state: HasState, leaseId: string) {
  const folder = statePath(state, "rescues", leaseId);
  return { folder, manifest: join(folder, "manifest.json"), files: join(folder, "files"), git: join(folder, "git") };
}

/** A tree that held nothing of its own has no rescue folder. */
export function readManifest(state: HasState, leaseId: string): Manifest {
  return readRecord(rescuePaths(state, leaseId).manifest, manifestSchema) ?? { files: [], git: [], submodules: [] };
}

import { openRepository } from "../engine/platform/git/repository";

/** What treeward starts for itself and does not wait for. Whatever it leaves undone, `prune` finishes. */
export default async function background([job]: string[]): Promise<number> {
  const repository = await openRepository(process.cwd());
  if (job === "empty-trash") (await import("../engine/tree/trash")).emptyTrash(repository);
  else if (job === "sweep") {
    const [{ sweep }, { projectOf }] = await Promise.all([
      import("../engine/sessions/sweep"),
      import("../engine/config/project"),
    ]);
    await sweep(projectOf(repository));
  } else throw new Error(`unknown job "${job}"`);
  return 0;
}

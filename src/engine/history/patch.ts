// An entry's changes as a patch.

import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Project } from "../config/project";
import { onDisk } from "../platform/file-names";
import { git, tryGit } from "../platform/git/run";
import { mapLimited } from "../platform/parallel";
import { applyEntries } from "../tree/entries";
import { folderFor } from "./checkout";
import type { LogEntry } from "./log";
import { withGallery } from "./picture";
import { hasBytes } from "./snapshot";
import { Timeline } from "./timeline";

/** Undefined if it changed no files, or if its snapshots have expired. */
export async function patchOf(project: Project, entry: LogEntry): Promise<string | undefined> {
  const options = ["--no-ext-diff", "--no-textconv", "--no-color"];
  if (!entry.checkout) {
    const moves = entry.refs.flatMap(({ from, to }) => (from && to ? [[from, to]] : []));
    const patches = await mapLimited(moves, (commits) =>
      git(project.mainDir, ["diff-tree", "-p", ...options, ...commits, "--"]),
    );
    return moves.length > 0 ? patches.join("") : undefined;
  }
  return withGallery(
    project,
    new Timeline(project, entry.checkout),
    folderFor(project, entry.checkout),
    async (gallery) => {
      const [before, after] = [await gallery.open(entry.before), await gallery.open(entry.after)];
      if (!before || !after) return undefined;
      const folder = gallery.newFolder();
      const paths = entry.paths.filter(
        (path) => before.file(path).type !== "unknown" && after.file(path).type !== "unknown",
      );
      for (const [side, picture] of [
        ["a", before],
        ["b", after],
      ] as const) {
        const files = (await gallery.layOut(paths.map((path) => picture.file(path)))).filter(hasBytes);
        mkdirSync(join(folder, side));
        for (const { path } of files) mkdirSync(onDisk(dirname(join(folder, side, path))), { recursive: true });
        applyEntries(gallery.store, files, join(folder, side));
      }
      const { stdout } = await tryGit(folder, ["diff", "--no-index", "--no-prefix", ...options, "--", "a", "b"]);
      return stdout;
    },
  );
}

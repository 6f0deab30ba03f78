// The format of `apply_patch`, which Codex defined and other clients give to OpenAI's models.

import { resolve } from "node:path";
import type { FileEdit } from "../engine/sessions/agent";

const FILE_HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): *(.+)$/;

export function readPatch(patch: string, cwd: string): FileEdit[] {
  const edits: FileEdit[] = [];
  let inUpdate = false;
  for (const line of patch.split("\n")) {
    // Codex forgives an indented header, but inside an update an indented line is context.
    const [, verb, path]: (string | undefined)[] = FILE_HEADER.exec(inUpdate ? line.trimEnd() : line.trim()) ?? [];
    if (!path) continue;
    inUpdate = verb === "Update File" || verb === "Move to";
    edits.push({ path: resolve(cwd, path), apply: verb === "Delete File" ? () => "" : undefined });
  }
  return edits;
}

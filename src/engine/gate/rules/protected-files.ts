// An agent does not rewrite treeward's state, or take its hooks out, without the person's word.

import { dirname, join } from "node:path";
import type { Ruling } from "../../grants/decision";
import { canonical, entryAt, listFolder, readText } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { statePath } from "../../platform/layout";
import { isWithin } from "../../platform/paths";
import type { FileEdit } from "../../sessions/agent";
import { removesOurEntries } from "../../wiring/entries";
import type { Hearing } from "../hearing";
import { askThePerson } from "../hearing";

export async function judgeProtected(hearing: Hearing, edits: FileEdit[]): Promise<Ruling | undefined> {
  for (const edit of edits) {
    if (await isState(hearing, canonical(edit.path))) {
      return askThePerson(hearing, edit.path, `changes treeward's state (${edit.path})`);
    }
    const unhooked = settingsFilesAt(hearing, edit.path).find((file) => losesHooks(file, edit));
    if (unhooked) return askThePerson(hearing, unhooked, `may remove treeward's hooks from ${unhooked}`);
  }
  return undefined;
}

async function isState({ location }: Hearing, path: string): Promise<boolean> {
  const repositories = [location, await locate(dirname(path))].filter((found) => found !== undefined);
  return repositories.some(({ stateDir }) => {
    const state = { stateDir: canonical(stateDir) };
    // In a bare layout, reports have no other home.
    return isWithin(state.stateDir, path) && !isWithin(statePath(state, "reports"), path);
  });
}

function settingsFilesAt({ agents }: Hearing, path: string): string[] {
  const files = entryAt(path)?.isDirectory() ? listFolder(path).map((name) => join(path, name)) : [path];
  return files.filter((file) => agents.some(({ wiring }) => wiring.isSettingsFile(file)));
}

/** An edit whose result cannot be known is taken to leave nothing. */
function losesHooks(file: string, { apply }: FileEdit): boolean {
  try {
    const before = readText(file) ?? "";
    return removesOurEntries(before, apply?.(before) ?? "");
  } catch {
    return false;
  }
}

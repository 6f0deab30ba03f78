// An agent does not rewrite treeward's state, or take its hooks out, without the person's word.

import { dirname, join } from "node:path";
import type { Decision } from "../../grants/decision";
import { canonical, entryAt, listFolder, readText } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { statePath } from "../../platform/layout";
import { isWithin } from "../../platform/paths";
import type { FileEdit } from "../../sessions/agent";
import { removesOurEntries } from "../../wiring/entries";
import type { GateContext } from "../request";
import { askThePerson } from "../request";

export async function judgeProtected(context: GateContext, edits: FileEdit[]): Promise<Decision | undefined> {
  for (const edit of edits) {
    if (await isState(context, canonical(edit.path))) {
      return askThePerson(context, edit.path, `changes treeward's state (${edit.path})`);
    }
    const unhooked = settingsFilesAt(context, edit.path).find((file) => losesHooks(file, edit));
    if (unhooked) return askThePerson(context, unhooked, `may remove treeward's hooks from ${unhooked}`);
  }
  return undefined;
}

async function isState({ location }: GateContext, path: string): Promise<boolean> {
  const repositories = [location, await locate(dirname(path))].filter((found) => found !== undefined);
  return repositories.some(({ stateDir }) => {
    const state = { stateDir: canonical(stateDir) };
    // In a bare layout, reports have no other home.
    return isWithin(state.stateDir, path) && !isWithin(statePath(state, "reports"), path);
  });
}

function settingsFilesAt({ agents }: GateContext, path: string): string[] {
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

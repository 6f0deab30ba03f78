// An agent does not rewrite treeward's state, or take its hooks out, unless the person approves.

import { dirname } from "node:path";
import type { Decision } from "../../grants/decision";
import { canonical } from "../../platform/files";
import { locate } from "../../platform/git/locate";
import { statePath } from "../../platform/layout";
import { ignoresCase } from "../../platform/letter-case";
import { isWithin, spellingsOf } from "../../platform/paths";
import type { FileEdit } from "../../sessions/agent";
import { askThePerson, type GateContext } from "../request";

export async function judgeProtected(context: GateContext, edits: FileEdit[]): Promise<Decision | undefined> {
  for (const edit of edits.flatMap(inEverySpelling)) {
    if (await isState(context, canonical(edit.path))) {
      return askThePerson(context, edit.path, `changes treeward's state (${edit.path})`);
    }
    for (const { installer } of context.agents.filter(({ installer }) => installer.protects.path(edit.path))) {
      const unhooked = await installer.protects.against(edit);
      if (unhooked) return askThePerson(context, unhooked, `may remove treeward's hooks from ${unhooked}`);
    }
  }
  return undefined;
}

/** Where the file system ignores case, what is protected under one spelling is written under any. */
function inEverySpelling(edit: FileEdit): FileEdit[] {
  return ignoresCase(edit.path) ? spellingsOf(edit.path).map((path) => ({ ...edit, path })) : [edit];
}

async function isState({ location }: GateContext, path: string): Promise<boolean> {
  const repositories = [location, await locate(dirname(path))].filter((found) => found !== undefined);
  return repositories.some(({ stateDir }) => {
    const state = { stateDir: canonical(stateDir) };
    // In a bare layout, reports have no other home.
    return isWithin(state.stateDir, path) && !isWithin(statePath(state, "reports"), path);
  });
}

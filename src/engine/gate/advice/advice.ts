// What to run instead of a denied line: what the caller should know, and then one line that is ready to run.

import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import { type Location, locate } from "../../platform/git/locate";
import { resolveCommit } from "../../platform/git/refs";
import { type Registration, repositoryAt } from "../../platform/git/repository";
import { printable } from "../../platform/text";
import type { Dialect, WorktreeOperation } from "../../shell/operations";
import { worktreeCommand, writeLine } from "../../shell/write";
import type { GateContext } from "../request";
import { insteadOfAdding } from "./adding";
import { insteadOfRemoving } from "./removing";

/** A tree without a lease's id is unmanaged. */
export type KnownTree = Registration & { leaseId?: string };

/** One governed step of a line. */
export interface Attempt extends Partial<WorktreeOperation> {
  action: WorktreeOperation["action"];
  location: Location;
  tree?: KnownTree;
  subject: string;
}

export interface Advice {
  notes: string[];
  /** The words of each command. */
  commands: string[][];
  /** Git would have refused the raw command too. */
  wouldFail?: boolean;
}

/** Each costs a git process or two, and a longer line would not be read. */
const MOST_ATTEMPTS = 12;
const MOVES_REFS = /(?<=\s)(fetch|pull|branch|tag|switch|checkout|commit|merge|rebase|reset|clone|init)(?=[\s;&|])/g;
const LEASE_INSTEAD = "Lease a worktree instead, which prints its path:";
const UNREAD_ADD = { folder: undefined, newBranch: undefined, start: undefined };

export async function adviseOnLine(context: GateContext, attempts: Attempt[]): Promise<string> {
  const { action, cwd } = context.call;
  const { command = "", dialect = "bash" } = action.kind === "shell" ? action : {};
  const earlier: string[] = command.slice(0, Math.max(0, command.lastIndexOf("worktree"))).match(MOVES_REFS) ?? [];
  const here = await locate(cwd);
  const adds = attempts.some(({ action }) => action === "add" || action === "unknown");
  const notes = adds && earlier.length > 0 ? ["None of the line has run, so first run what leads up to the add."] : [];
  if (attempts.length > MOST_ATTEMPTS) notes.push(`This covers the first ${MOST_ATTEMPTS} of ${attempts.length}.`);

  const steps: Advice[] = [];
  const added = new Map<string, Advice>();
  const leaving: string[] = [];
  for (const attempt of attempts.slice(0, MOST_ATTEMPTS)) {
    const { action, location, dir, path, tree, branch, add = UNREAD_ADD } = attempt;
    const key = `${location.commonDir} ${path ?? add.folder ?? branch ?? steps.length}`;
    if (action === "add" || action === "unknown") {
      const exists = dir === undefined || (entryAt(dir) && (await locate(dir)));
      const project = exists ? projectFlag(location, location.gitDir !== here?.gitDir) : dir;
      const surroundings = { project, earlier, leaving, dialect };
      const advice = await insteadOfAdding(add, exists ? location : undefined, surroundings);
      if (dir === undefined)
        advice.notes.push("The gate cannot read where git would run; --project names another repository.");
      if (attempt.repeats) advice.notes.push("Run it once for each tree.");
      // Two adds of one folder are alternatives, as in `add -b x ../x || add ../x x`. The first that works counts.
      const rival = added.get(key);
      if (rival?.wouldFail && !advice.wouldFail) Object.assign(rival, advice, { wouldFail: false });
      if (!rival) steps.push(added.getOrInsert(key, advice));
    } else if (!tree && action === "remove" && added.delete(key)) {
      notes.push("When you are done with the new tree, `treeward worktree release` ends it.");
    } else {
      const project = projectFlag(location, location.commonDir !== here?.commonDir);
      const advice = await insteadOfRemoving(context, attempt, project);
      // An unlock only prepares for the removal or the move that follows it.
      const isPrelude =
        action === "unlock" && tree && attempts.some((other) => other.path === path && other.action !== action);
      if (!isPrelude && !(tree && leaving.includes(tree.path))) steps.push(advice);
      if (tree && !isPrelude) leaving.push(tree.path);
    }
  }
  const commands = steps.flatMap((step) => step.commands);
  notes.push(...steps.flatMap((step) => step.notes));
  if (commands.length === 0)
    return inWords(notes, "See which trees there are:", [worktreeCommand(undefined, "list")], dialect);
  return inWords(notes, adds ? LEASE_INSTEAD : "Run this instead, which loses nothing:", commands, dialect);
}

/** Git has made the branch by now, and leaves it. Nothing tells where the agent's shell stands. */
export async function adviseOnAbortedAdd(location: Location, { path, branch }: { path: string; branch?: string }) {
  const { mainDir: project } = await repositoryAt(location);
  const start = branch ?? (await bestEffort(location, `reading HEAD in ${path}`, () => resolveCommit(path, "HEAD")));
  const request = { folder: path.split(/[/\\]/).at(-1), newBranch: null, start, detach: !branch };
  const surroundings = { project, earlier: [], leaving: [path], dialect: "bash" as const };
  const { notes, commands } = await insteadOfAdding(request, location, surroundings);
  return inWords(notes, LEASE_INSTEAD, commands, "bash");
}

function projectFlag({ checkout, commonDir }: Location, isElsewhere: boolean): string | undefined {
  return isElsewhere ? (checkout ?? commonDir) : undefined;
}

function inWords(notes: string[], lead: string, commands: string[][], dialect: Dialect): string {
  return printable([...new Set(notes), lead, writeLine(commands, dialect)].join(" "));
}

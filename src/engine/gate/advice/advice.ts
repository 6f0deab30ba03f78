// What to run instead of a denied line: what the caller should know, and then one line that is ready to run.

import { bestEffort } from "../../platform/failures";
import { entryAt } from "../../platform/files";
import { type Location, locate } from "../../platform/git/locate";
import { resolveCommit } from "../../platform/git/refs";
import { repositoryAt } from "../../platform/git/repository";
import { type CommandLine, mention, spell, treeward } from "../../platform/next-action";
import { printable } from "../../platform/text";
import type { Dialect } from "../../shell/operations";
import type { GateContext } from "../request";
import { insteadOfAdding } from "./adding";
import { type AdvisedStep, chooseWay } from "./alternatives";
import type { Advice, Attempt } from "./attempt";

/** Each may cost a git process or two, and a longer line would not be read. */
const MOST_ATTEMPTS = 12;
const LEASE_INSTEAD = "Lease a worktree instead, which prints its path:";
const UNREAD_ADD = { folder: undefined, newBranch: undefined, start: undefined };
const UNREAD_VERB = "The gate cannot read the word after `git worktree`, so spell it out, unless you mean to add.";

export async function adviseOnLine(context: GateContext, attempts: Attempt[]): Promise<string> {
  const { action, cwd } = context.call;
  const dialect = action.kind === "shell" ? action.dialect : "bash";
  const here = await locate(cwd);
  const adds = attempts.some(({ action }) => action === "add" || action === "unknown");
  const hasPrelude = attempts.some(({ add }) => add?.after?.length);
  const notes = hasPrelude ? ["None of the line has run, so first run what leads up to the add."] : [];
  if (attempts.length > MOST_ATTEMPTS) notes.push(`This covers the first ${MOST_ATTEMPTS} of ${attempts.length}.`);

  const steps: AdvisedStep[] = [];
  const leaving: string[] = [];
  let isPruned = false;
  // An `rm` of a leased tree has no `kind`. It goes first, since an add may need its branch.
  const inOrder = attempts.toSorted((one, other) => Number("kind" in one) - Number("kind" in other));
  for (const attempt of inOrder.slice(0, MOST_ATTEMPTS)) {
    const { action, location, path, tree, branch, add } = attempt;
    const folder = `${location.commonDir} ${path ?? add?.folder ?? branch ?? steps.length}`;
    const makers = steps.filter(({ adds }) => adds === folder);
    isPruned ||= action === "prune";
    if (action === "add" || action === "unknown") {
      // Something chooses between two adds of one folder, even where the reader has seen no arms, as in PowerShell.
      const hasRival = !attempt.arms && attempts.some((other) => other !== attempt && other.add && other.path === path);
      const request = add && path && hasRival ? { ...attempt, add: { ...add, guessed: true } } : attempt;
      steps.push({ attempt, adds: folder, advice: await adviseOnAdd(request, here, { leaving, isPruned, dialect }) });
    } else if (!tree && action === "remove" && makers.length > 0) {
      // The folder is free again, so a later add of it is no rival of these.
      for (const maker of makers) maker.adds = `${folder} ${steps.length}`;
      notes.push(`When you are done with the new tree, ${mention("release")} ends it.`);
    } else {
      const project = projectFlag(location, location.commonDir !== here?.commonDir);
      // It loads the lease store, which the advice on an add does without.
      const { insteadOfRemoving } = await import("./removing");
      const advice = await insteadOfRemoving(context, attempt, project);
      // An unlock only prepares for the removal or the move that follows it.
      const isPrelude =
        action === "unlock" && tree && attempts.some((other) => other.path === path && other.action !== action);
      if (!isPrelude && !(tree && leaving.includes(tree.path))) steps.push({ attempt, advice });
      if (tree && !isPrelude) leaving.push(tree.path);
    }
  }
  const { commands, notes: aboutSteps } = chooseWay(steps, dialect);
  notes.push(...aboutSteps);
  if (commands.length === 0) return inWords(notes, "See which trees there are:", [treeward("list")], dialect);
  return inWords(notes, adds ? LEASE_INSTEAD : "Run this instead, which loses nothing:", commands, dialect);
}

async function adviseOnAdd(
  { action, location, dir, repeats, add = UNREAD_ADD }: Attempt,
  here: Location | undefined,
  line: { leaving: string[]; isPruned: boolean; dialect: Dialect },
): Promise<Advice> {
  const exists = dir === undefined || (entryAt(dir) && (await locate(dir)));
  const project = exists ? projectFlag(location, location.gitDir !== here?.gitDir) : dir;
  // Of a repository that the line has yet to clone, only the name can tell.
  const isBare = exists ? !location.checkout : /\.(git|bare)$/.test(dir);
  const bare = isBare ? (project ?? location.commonDir) : undefined;
  const surroundings = { ...line, project, bare, isAimUnread: dir === undefined };
  const advice = await insteadOfAdding(add, exists ? location : undefined, surroundings);
  if (action === "unknown") advice.notes = [UNREAD_VERB];
  if (dir === undefined)
    advice.notes.push("The gate cannot read where git would run; --project names another repository.");
  if (repeats) advice.notes.push("Run it once for each tree.");
  return advice;
}

/** Git has made the branch by now, and leaves it. Nothing tells where the agent's shell stands. */
export async function adviseOnAbortedAdd(location: Location, { path, branch }: { path: string; branch?: string }) {
  const { mainDir: project } = await repositoryAt(location);
  const start = branch ?? (await bestEffort(location, `reading HEAD in ${path}`, () => resolveCommit(path, "HEAD")));
  const request = { folder: path.split(/[/\\]/).at(-1), newBranch: null, start, detach: !branch };
  const surroundings = { project, leaving: [path], dialect: "bash" as const };
  const { notes, commands } = await insteadOfAdding(request, location, surroundings);
  return inWords(notes, LEASE_INSTEAD, commands, "bash");
}

function projectFlag({ checkout, commonDir }: Location, isElsewhere: boolean): string | undefined {
  return isElsewhere ? (checkout ?? commonDir) : undefined;
}

function inWords(notes: string[], lead: string, commands: CommandLine[], dialect: Dialect): string {
  return printable([...new Set(notes), lead, spell(commands, dialect)].join(" "));
}

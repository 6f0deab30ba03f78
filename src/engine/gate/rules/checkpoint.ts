// What a command would destroy is saved first, in silence. Only if work cannot be saved is the person asked.

import type { Decision } from "../../grants/decision";
import { explain } from "../../platform/errors";
import { logFailure } from "../../platform/failures";
import { canonical } from "../../platform/files";
import { beforeDeadline, mapLimited } from "../../platform/parallel";
import { isWithin } from "../../platform/paths";
import { printable, someOf } from "../../platform/text";
import type { Risk } from "../../shell/risks";
import { allHistories } from "../../tree/checkpoints/history";
import { takeCheckpoint } from "../../tree/checkpoints/take";
import { isAtRisk, lookAt } from "../../tree/checkpoints/view";
import { listStash } from "../../tree/stashes";
import type { Threatened } from "../aim";
import { threatenedBy } from "../aim";
import type { GateContext } from "../request";
import { askThePerson } from "../request";

const PATIENCE_MS = 20_000;

export async function saveBeforeCommand(
  context: GateContext,
  risks: Risk[],
  command: string,
): Promise<Decision | undefined> {
  const deadline = Date.now() + PATIENCE_MS;
  const problems = await mapLimited(await threatenedBy(context, risks), async (target) => {
    const { project, checkout, threat } = target;
    const isSure =
      threat.reaches.some(({ isGuess, isMove }) => !isGuess && !isMove) ||
      threat.branches.length + threat.stash.length > 0;
    const outcome = await beforeDeadline(deadline, () =>
      save(target, risks, command).catch((error) => explain(error).message),
    );
    const problem = outcome ?? "it took over 20 seconds";
    if (problem) logFailure(project, `taking a checkpoint of ${checkout.path}: ${problem}`);
    return problem && isSure ? { path: checkout.path, problem } : [];
  });
  const [first] = problems.flat();
  return (
    first &&
    askThePerson(
      context,
      `Discarding work in ${first.path}`,
      `destroys work that could not be saved (${printable(first.problem)})`,
    )
  );
}

/** Returns what stood in the way, which is "" if nothing did. */
async function save({ project, checkout, threat }: Threatened, risks: Risk[], command: string): Promise<string> {
  const view = await lookAt(project, checkout, threat);

  const isDoomed = view.exposure.with("doomed").length + view.branches.length + view.stash.length > 0;
  const takesState = (risk: Risk) =>
    risk.kind === "discard" &&
    !risk.dir &&
    !risk.pattern &&
    !risk.isGuess &&
    !risk.onlyFiles &&
    isWithin(canonical(risk.path), project.stateDir);
  if (risks.some(takesState)) {
    const holdsWork =
      isDoomed || view.contents.staged.length + (await listStash(project)).length + allHistories(project).length > 0;
    return holdsWork ? "the command deletes the repository, with its index, stash and checkpoints" : "";
  }
  if (!(await isAtRisk(checkout, view, threat))) return "";
  try {
    const { unsaved } = await takeCheckpoint(project, checkout, view, { cause: "command", reason: command });
    const lost = unsaved.filter(({ standing }) => standing === "doomed");
    return lost[0] ? `${someOf(lost.map(({ path }) => path))}: ${lost[0].why}` : "";
  } catch (error) {
    if (isDoomed) throw error;
    logFailure(project, `taking a checkpoint of ${checkout.path}: ${explain(error).message}`);
    return "";
  }
}

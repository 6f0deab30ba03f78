// A line may hold worktree commands of which only some would run: the arms of an `if` or an `||`, or adds of one folder.

import { spell } from "../../platform/next-action";
import type { Dialect } from "../../shell/operations";
import type { Advice, Attempt } from "./attempt";

export interface AdvisedStep {
  attempt: Attempt;
  /** Stands for the folder that it makes. */
  adds?: string;
  advice: Advice;
}

/** The advice for one way through the line, with notes on the ways not taken. */
export function chooseWay(steps: AdvisedStep[], dialect: Dialect): Advice {
  const lineOf = ({ advice }: AdvisedStep) => spell(advice.commands, dialect);
  const isViable = ({ advice }: AdvisedStep) => !advice.wouldFail && advice.commands.length > 0;
  // Of each set of rivals, the first that would work.
  const taken: AdvisedStep[] = [];
  for (const step of [...steps.filter(isViable), ...steps.filter((step) => !isViable(step))]) {
    if (!taken.some((other) => areRivals(step, other))) taken.push(step);
  }

  const isSettled = (step: AdvisedStep) =>
    taken.some((other) => {
      const isFallback = partingOf(step, other)?.isFallback && !step.attempt.add?.after?.length;
      return isFallback || lineOf(step) === lineOf(other);
    });
  const open = steps.filter((step) => !taken.includes(step) && lineOf(step) && !isSettled(step));
  const way = steps.filter((step) => taken.includes(step));
  const numberOf = (step: AdvisedStep) => steps.indexOf(step) + 1;
  const doubts = [
    `The gate cannot tell which of the line's ${steps.length} worktree commands would run, so check that yourself.`,
    ...open.flatMap((step) => [`For number ${numberOf(step)}, run \`${lineOf(step)}\`.`, ...step.advice.notes]),
    `What follows is for number ${way.map(numberOf).join(" and ")}.`,
  ];
  return {
    notes: [...(open.length > 0 ? doubts : []), ...way.flatMap(({ advice }) => advice.notes)],
    commands: way.flatMap(({ advice }) => advice.commands),
  };
}

function areRivals(one: AdvisedStep, other: AdvisedStep): boolean {
  return (one.adds !== undefined && one.adds === other.adds) || partingOf(one, other) !== undefined;
}

/** The choice in which they stand in different arms. */
function partingOf(one: AdvisedStep, other: AdvisedStep) {
  return one.attempt.arms?.find(({ choice, index }) =>
    other.attempt.arms?.some((arm) => arm.choice === choice && arm.index !== index),
  );
}

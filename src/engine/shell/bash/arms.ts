import type { Shell } from "../shell";

/** Marks the worktree operations in the arms of one choice, so that nobody takes them for a sequence. */
export class Arms {
  /** Where each arm's operations start in the line's. */
  private readonly starts: number[] = [];

  constructor(private readonly shell: Shell) {}

  begin(): void {
    this.starts.push(this.shell.line.operations.length);
  }

  end(isFallback: boolean): void {
    const { operations, budget } = this.shell.line;
    const [first = 0] = this.starts;
    budget.spend(operations.length - first);
    const all = this.starts.map((start, index) =>
      operations.slice(start, this.starts[index + 1]).filter((one) => one.kind === "worktree"),
    );
    for (const { add } of all.slice(isFallback ? 1 : 0).flat()) if (add) add.guessed = true;
    const arms = all.filter((arm) => arm.length > 0);
    if (arms.length < 2) return;
    const choice = `${first}-${operations.length}`;
    for (const [index, arm] of arms.entries()) {
      for (const operation of arm) operation.arms = [...(operation.arms ?? []), { choice, index, isFallback }];
    }
  }
}

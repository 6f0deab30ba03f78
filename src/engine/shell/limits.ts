export const MAX_NESTING = 100;

const BASE_WORK = 8_000_000;
const WORK_PER_CHARACTER = 32;
const MOST_WORK = 400_000_000;
const UNROLLED_CHARACTERS = 200_000;

/** The command cannot be read in bounded time, so nothing is known about it. */
export class TooComplex extends Error {
  static nesting(): TooComplex {
    return new TooComplex(`The command is nested more than ${MAX_NESTING} levels deep.`);
  }

  static aliases(most: number): TooComplex {
    return new TooComplex(`The command uses more than ${most} git subcommands that could be aliases.`);
  }

  static expansion(): TooComplex {
    return new TooComplex("The command expands to far more text than it holds.");
  }
}

/** Keeps the reading of one command linear in its length. Work is counted in characters handled. */
export class Budget {
  private depth = 0;
  private work: number;
  private unrolling: number;

  constructor(length: number) {
    this.work = Math.min(BASE_WORK + WORK_PER_CHARACTER * length, MOST_WORK);
    this.unrolling = UNROLLED_CHARACTERS + length;
  }

  spend(work: number): void {
    this.work -= work;
    if (this.work < 0) throw TooComplex.expansion();
  }

  nested<Result>(read: () => Result): Result {
    if (++this.depth > MAX_NESTING) throw TooComplex.nesting();
    const result = read();
    this.depth--;
    return result;
  }

  /** Whether a loop can be read round by round. A long one is harmless, so it is read once instead of refused. */
  affordsRounds(rounds: number, bodyLength: number): boolean {
    const cost = rounds * bodyLength;
    if (cost > this.unrolling) return false;
    this.unrolling -= cost;
    return true;
  }
}

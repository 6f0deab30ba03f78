// What to type for a lease. The board and all advice ask here, so that they call it the same.

import { basename, dirname } from "node:path";
import type { HasState } from "../platform/layout";
import type { Reader, Word } from "../platform/next-action";
import { CommandLine, forReader, spell } from "../platform/next-action";
import { loadEnded } from "./ended";
import type { KeptBranch } from "./kept-branches";
import { keptBranches, shortNameOfKept } from "./kept-branches";
import type { EndedLease, Lease, Nameable } from "./lease";
import { fitsAnother, isEnded, PLAIN_WORD, shortNameOf } from "./lease";
import { currentBranch, endedExactly } from "./lookup";
import { liveLeases } from "./store";

/** A name that was cut could not be typed, so the id stands for a longer one. */
const LONGEST_NAME = 24;

/** `rows` are the live leases and the kept branches. */
export function nameOnBoard(wanted: string, lease: Pick<Lease, "leaseId">, rows: Nameable[]): string {
  return fitsAnother(wanted, lease, rows) || Bun.stringWidth(wanted) > LONGEST_NAME ? lease.leaseId : wanted;
}

/** Fits our own commands to one repository as it is now, which it reads at most once. */
export function addresserFor(repository: HasState & Reader): (line: CommandLine) => CommandLine {
  let names: LeaseNames | undefined;
  return (line) => {
    const args = line.args.map((word) => {
      if (typeof word === "string" || !("leaseId" in word)) return word;
      names ??= new LeaseNames(repository);
      return names.wordFor(word.leaseId, line.args[0]);
    });
    return forReader(repository, new CommandLine(line.program, args));
  };
}

/** For a command about a lease that is part of a sentence. */
export function spellIn(repository: HasState & Reader, line: CommandLine): string {
  return spell(addresserFor(repository)(line));
}

class LeaseNames {
  private readonly live: Lease[];
  private readonly kept: KeptBranch[];
  private readonly rows: Nameable[];

  constructor(private readonly state: HasState) {
    this.live = liveLeases(state).all();
    this.kept = keptBranches(state).all();
    this.rows = [...this.live.map((lease) => ({ ...lease, head: currentBranch(lease) })), ...this.kept];
  }

  /** Its name on the board if that leads `command` to this lease alone, and otherwise its id. */
  wordFor(leaseId: string, command: Word | undefined): string {
    const lease = this.live.find((one) => one.leaseId === leaseId) ?? loadEnded(this.state, [leaseId])[0];
    if (!lease) return leaseId;
    // Only `restore` looks among the ended leases first.
    const isRestore = command === "restore";
    const wanted = isEnded(lease) && !isRestore ? this.branchStandingFor(lease) : shortNameOf(lease);
    const name = nameOnBoard(wanted, lease, this.rows);
    if (name === leaseId || !PLAIN_WORD.test(name)) return leaseId;
    // The board shows neither folders nor ended leases, but a command finds leases by both.
    const namesakes = [
      ...this.live.filter(({ path }) => basename(path) === name),
      ...(isRestore || isEnded(lease) ? endedExactly(this.state, { name, dir: dirname(lease.path) }) : []),
    ];
    return namesakes.some((other) => other.leaseId !== leaseId) ? leaseId : name;
  }

  /** The board shows an ended lease by its kept branch. That will do unless the lease had work that the branch lacks. */
  private branchStandingFor({ leaseId, branch, ending }: EndedLease): string {
    const kept = this.kept.find((one) => one.leaseId === leaseId && one.branch === branch);
    const isAllOfIt = branch === ending.branch && ending.rescued.length === 0;
    return kept && isAllOfIt ? shortNameOfKept(kept) : leaseId;
  }
}

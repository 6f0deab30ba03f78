// What to type for a lease. The board and all advice ask here, so that they call it the same.

import { basename, dirname } from "node:path";
import type { HasState } from "../platform/layout";
import type { Reader, Word } from "../platform/next-action";
import { CommandLine, forReader, spell } from "../platform/next-action";
import { loadEnded } from "./ended";
import type { KeptBranch } from "./kept-branches";
import { isKeptBranch, keptBranches, shortNameOfKept } from "./kept-branches";
import type { EndedLease, Lease, Nameable } from "./lease";
import { fitsAnother, isEnded, label, PLAIN_WORD, shortNameOf } from "./lease";
import { currentBranch, endedExactly } from "./lookup";
import { liveLeases } from "./store";

/** `rows` are the live leases and the kept branches. Attempts that share a name go by their branches. */
function nameOnBoard(source: Lease | KeptBranch, rows: Nameable[]): string {
  const { leaseId, rid, hookName, branch } = source;
  const words = [isKeptBranch(source) ? shortNameOfKept(source) : shortNameOf(source), rid !== hookName && branch];
  return words.find((word): word is string => Boolean(word && !fitsAnother(word, source, rows))) ?? leaseId;
}

/** Fills in the leases' names, and `--project` where it is needed, in our own commands. It reads the leases once. */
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

/** For a sentence about a lease of which only the id is at hand. */
export function labelOfId(state: HasState, leaseId: string, rid?: string): string {
  const lease = liveLeases(state).scan([leaseId]).records[0] ?? loadEnded(state, [leaseId])[0];
  return lease ? label(lease) : rid ? label({ leaseId, rid }) : leaseId;
}

export class LeaseNames {
  private readonly live: Lease[];
  private readonly kept: KeptBranch[];
  private readonly rows: Nameable[];

  constructor(private readonly state: HasState) {
    this.live = liveLeases(state).all();
    this.kept = keptBranches(state).all();
    this.rows = [...this.live.map((lease) => ({ ...lease, head: currentBranch(lease) })), ...this.kept];
  }

  of(source: Lease | KeptBranch): string {
    return nameOnBoard(source, this.rows);
  }

  /** Undefined once its record has gone. */
  ofId(leaseId: string): string | undefined {
    const lease = this.leaseWith(leaseId);
    return lease && this.of((isEnded(lease) && this.branchStandingFor(lease)) || lease);
  }

  /** Its name on the board if that leads `command` to this lease alone, and otherwise its id. */
  wordFor(leaseId: string, command: Word | undefined): string {
    const lease = this.leaseWith(leaseId);
    if (!lease) return leaseId;
    // Only `restore` looks among the ended leases first.
    const isRestore = command === "restore";
    const shown = isEnded(lease) && !isRestore ? this.branchStandingFor(lease) : lease;
    const name = shown ? this.of(shown) : leaseId;
    if (name === leaseId || !PLAIN_WORD.test(name)) return leaseId;
    // The board shows neither folders nor ended leases, but a command finds leases by both.
    const namesakes = [
      ...this.live.filter(({ path }) => basename(path) === name),
      ...(isRestore || isEnded(lease) ? endedExactly(this.state, { name, dir: dirname(lease.path) }) : []),
    ];
    return namesakes.some((other) => other.leaseId !== leaseId) ? leaseId : name;
  }

  /** The kept branch that can stand for an ended lease, which is one that has all of the lease's work. */
  private branchStandingFor({ leaseId, branch, ending }: EndedLease): KeptBranch | undefined {
    const kept = this.kept.find((one) => one.leaseId === leaseId && one.branch === branch);
    const isAllOfIt = branch === ending.branch && ending.rescued.length === 0;
    return isAllOfIt ? kept : undefined;
  }

  private leaseWith(leaseId: string): Lease | undefined {
    return this.live.find((one) => one.leaseId === leaseId) ?? loadEnded(this.state, [leaseId])[0];
  }
}

// What to type for a lease. The board and all advice ask here, so that they call it the same.

import { basename, dirname } from "node:path";
import type { Repository } from "../platform/git/repository";
import type { HasState } from "../platform/layout";
import { CommandLine, spell } from "../platform/next-action";
import { loadEnded } from "./ended";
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

type Addressed = HasState & Pick<Repository, "projectFlag">;

/** Fits our own commands to one repository as it is now, which it reads at most once. */
export function addresserFor(repository: Addressed): (line: CommandLine) => CommandLine {
  let nameOf: ReturnType<typeof namerFor> | undefined;
  return (line) => {
    if (line.program !== "treeward") return line;
    const args = line.args.map((word) => {
      if (typeof word === "string" || !("leaseId" in word)) return word;
      nameOf ??= namerFor(repository);
      return nameOf(word.leaseId, line.args[0] === "restore");
    });
    // A name, unlike an id, may well fit a lease of the repository that the reader stands in.
    const { projectFlag } = repository;
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    if (projectFlag && !args.slice(0, end).includes("--project")) args.splice(end, 0, "--project", projectFlag);
    return new CommandLine(line.program, args);
  };
}

/** For a command about a lease that is part of a sentence. */
export function spellIn(repository: Addressed, line: CommandLine): string {
  return spell(addresserFor(repository)(line));
}

function namerFor(state: HasState) {
  const [live, kept] = [liveLeases(state).all(), keptBranches(state).all()];
  const rows = [...live.map((lease) => ({ ...lease, head: currentBranch(lease) })), ...kept];

  /** The board shows an ended lease by the branch that it has left, which means the same unless more was rescued. */
  const asKept = ({ leaseId, branch, ending }: EndedLease) => {
    const record = kept.find((one) => one.leaseId === leaseId && one.branch === branch);
    return record && branch === ending.branch && ending.rescued.length === 0 ? shortNameOfKept(record) : leaseId;
  };

  return (leaseId: string, isForRestore: boolean): string => {
    const lease = live.find((one) => one.leaseId === leaseId) ?? loadEnded(state, [leaseId])[0];
    if (!lease) return leaseId;
    const name = nameOnBoard(isEnded(lease) && !isForRestore ? asKept(lease) : shortNameOf(lease), lease, rows);
    if (name === leaseId || !PLAIN_WORD.test(name)) return leaseId;
    // The board shows neither folders nor ended leases, but a command finds leases by both.
    const namesakes = [
      ...live.filter(({ path }) => basename(path) === name),
      ...(isForRestore || isEnded(lease) ? endedExactly(state, { name, dir: dirname(lease.path) }) : []),
    ];
    return namesakes.some((other) => other.leaseId !== leaseId) ? leaseId : name;
  };
}

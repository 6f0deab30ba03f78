// What a person is told about a removal: everything that it saved, dropped or left behind.

import { PINS } from "../history/rescue/pin";
import type { Repository } from "../platform/git/repository";
import { treeward } from "../platform/next-action";
import { describeOccupant } from "../platform/occupants";
import { plural, someOf } from "../platform/text";
import { spellIn } from "../state/names";
import { describeBranches } from "./branches";
import type { Released } from "./release";

const MOST_NAMED = 5;

export function describeRelease(released: Released): string[] {
  return [...describeLeftovers(released), howLongKept(released)];
}

export function howLongKept({ restorableUntil }: Pick<Released, "restorableUntil">): string {
  return `It can be restored until ${restorableUntil.slice(0, "YYYY-MM-DD".length)}.`;
}

export function describeLeftovers(released: Released): string[] {
  const { lease, saved, dropped, pinned, stashes, stopped, processes, reports, wasUnseen } = released;
  const { rescued, huskPath } = lease.ending;
  const commits = pinned.map(({ id, subject }) => `${id.slice(0, 10)} (${subject.slice(0, 60)})`);
  const about = (items: string[], sentence: (named: string) => string) =>
    items.length > 0 && sentence(someOf(items, MOST_NAMED));
  return [
    rescued.length > 0 && `Saved ${rescued.join("; ")}.`,
    about(saved, (files) => `The rescue holds ${plural(saved.length, "file")}: ${files}.`),
    about(dropped, (caches) => `Dropped ${plural(dropped.length, "cache")}, unsaved: ${caches}.`),
    about(
      commits,
      (named) => `Pinned ${plural(pinned.length, "commit")} that no branch has, at ${PINS}${lease.leaseId}: ${named}.`,
    ),
    about(
      stashes.map(({ name, message }) => `${name} (${message})`),
      (named) => `The stash still holds what it put there: ${named}.`,
    ),
    ...describeBranches(released),
    ...released.aboutHooks,
    huskPath && `Moved its files to ${huskPath}.`,
    wasUnseen && `Its folder could not be seen. If ${lease.path} turns up again, restore reattaches it.`,
    ...reports.map((report) => `Carried a report to ${report}.`),
    stopped.length > 0 && `Stopped ${stopped.map(describeOccupant).join(", ")}.`,
    processes.length > 0 && `Still running, without their folder: ${processes.map(describeOccupant).join(", ")}.`,
  ].filter((note) => typeof note === "string");
}

export function howToUndo(repository: Repository, { lease }: Pick<Released, "lease">): string {
  return `To undo: ${spellIn(repository, treeward("restore", lease))}`;
}

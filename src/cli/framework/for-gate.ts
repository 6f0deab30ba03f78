// Reads treeward's own command lines for the gate, by the same table and parser that will run them.

import { questionsOf } from "../../engine/gate/conduct";
import type { OwnCommand } from "../../engine/gate/request";
import { checkWords } from "./parse";
import type { Group } from "./tree";
import { choicesIn, isGroup, route, shortNameIn } from "./tree";

/** Stands for a word that the gate could not read. No real argument can hold it. */
const UNREADABLE = "\0";

/** Every command that these words may run, if the gate has anything to do about it. A word that could not be read may name any group. */
export async function readOwnCommands(root: Group, args: (string | undefined)[]): Promise<OwnCommand[]> {
  const { path, node, words, unknown, has } = await route(
    root,
    args.map((word) => word ?? UNREADABLE),
  );
  // An unreadable word may be `--`, and then a later `--help` belongs to the program that is run.
  const mayBePassedOn =
    !isGroup(node) && words.includes(UNREADABLE) && questionsOf(node).some(({ when }) => when === "with-command");
  if (has("--help", "-h") && !mayBePassedOn) return [];
  if (isGroup(node)) {
    const groups = unknown === UNREADABLE ? choicesIn(node).filter((choice) => isGroup(choice.node)) : [];
    const rest = words.toSpliced(words.indexOf(UNREADABLE), 1);
    return (await Promise.all(groups.map(({ word }) => readOwnCommands(root, [...path, word, ...rest])))).flat();
  }
  if (node.effect === "reads" || (node.approval === "nobody" && !node.lease)) return [];
  const { given } = checkWords((await node.load()).default, words);
  const values = Object.entries(given).map(([name, all]): [string, (string | undefined)[]] => [
    name,
    all.map((word) => (word === UNREADABLE ? undefined : word)),
  ]);
  return [{ name: shortNameIn(root, path).join(" "), conduct: node, given: new Map(values) }];
}

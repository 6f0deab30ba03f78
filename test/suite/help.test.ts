import { expect, test } from "bun:test";
import { parseArgs } from "citty";
import { parse } from "unbash";
import { COMMANDS } from "../../src/cli/commands";
import { checkWords } from "../../src/cli/framework/parse";
import { leavesOf } from "../../src/cli/framework/tree";
import { sandbox } from "../support/sandbox";

const box = sandbox();

/** The arguments of every `treeward` call in a line of shell, however it is piped or nested. */
function treewardCalls(line) {
  const calls = [];
  JSON.stringify(parse(line), (_key, node) => {
    if (node?.type === "Command" && node.name?.value === "treeward") calls.push(node.suffix.map(({ value }) => value));
    return node;
  });
  return calls;
}

const leaves = [...leavesOf(COMMANDS)];
const reaches = (words, path) => path.every((word, index) => words[index] === word);

test.each(leaves.map(([path]) => path.join(" ")))("%s --help has examples, and each of them parses", async (name) => {
  const { stdout, exitCode } = box.run([...name.split(" "), "--help"]);
  expect(exitCode).toBe(0);
  const examples = stdout.split("\nExample:\n")[1].trim().split("\n");

  for (const example of examples) {
    expect(parse(example).errors ?? []).toEqual([]);
    const calls = treewardCalls(example);
    expect(
      calls.some((words) => reaches(words, name.split(" "))),
      example,
    ).toBe(true);
    for (const words of calls) {
      const [path, { load }] = leaves.find(([path]) => reaches(words, path));
      const { default: command } = await load();
      const { problems, rawArgs } = checkWords(command, words.slice(path.length));
      expect(problems, example).toEqual([]);
      expect(() => parseArgs(rawArgs, command.args), example).not.toThrow();
    }
  }
});

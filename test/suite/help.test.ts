import { expect, test } from "bun:test";
import { parseArgs } from "citty";
import { parse } from "unbash";
import { COMMANDS } from "../../src/cli/commands";
import { checkWords } from "../../src/cli/framework/parse";
import { leavesOf, route } from "../../src/cli/framework/tree";
import { sandbox } from "../support/sandbox";

const box = sandbox();

/** The arguments of every `treeward` call in a line of shell, however it is piped or nested. */
function treewardCalls(line) {
  const calls = [];
  JSON.stringify(parse(line), (_key, node) => {
    if (node?.type === "Command" && node.name?.value === "treeward")
      calls.push(node.suffix.flatMap(({ value }) => value ?? []));
    return node;
  });
  return calls;
}

const leaves = [...leavesOf(COMMANDS)];

test.each(leaves.map(([path]) => path.join(" ")))("%s --help has examples, and each of them parses", async (name) => {
  const { stdout, exitCode } = box.run([...name.split(" "), "--help"]);
  expect(exitCode).toBe(0);
  const examples = stdout.split("\nExample:\n")[1].trim().split("\n");

  for (const example of examples) {
    expect(parse(example).errors ?? []).toEqual([]);
    const calls = treewardCalls(example);
    const routes = await Promise.all(calls.map((words) => route(COMMANDS, words)));
    expect(
      routes.map(({ path }) => path.join(" ")),
      example,
    ).toContain(name);
    for (const { node, words } of routes) {
      const { default: command } = await node.load();
      const { problems, rawArgs } = checkWords(command, words);
      expect(problems, example).toEqual([]);
      expect(() => parseArgs(rawArgs, command.args), example).not.toThrow();
    }
  }
});

test.each([
  ["list", "It only reads."],
  ["renew", "It makes changes, and loses nothing."],
  ["teardown", "An agent's call needs the person's approval where it destroys the resources of another's lease."],
  ["release", "An agent's --stop needs the person's approval"],
])("the help of %s says what its row declares", (name, sentence) => {
  expect(box.run([name, "--help"]).stdout.replaceAll("\n", " ")).toContain(sentence);
});

test("completions mark the commands that may destroy", () => {
  const offered = box.run(["completions", "fish", "--", "re"]).stdout.trim().split("\n");
  const marked = offered.map((line) => [line.split("\t")[0], line.endsWith("(may destroy)")]);
  expect(Object.fromEntries(marked)).toEqual({ release: true, restore: false, rewind: true, renew: false });
});

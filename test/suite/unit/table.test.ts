// The table of commands, and the advice that names them.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../../src/cli/commands";
import { choicesIn, isGroup, leavesOf, route, shortNameIn } from "../../../src/cli/framework/tree";
import { questionsOf } from "../../../src/engine/gate/conduct";
import { program, spell, treeward, unquoted } from "../../../src/engine/platform/next-action";

const SRC = join(import.meta.dir, "../../../src");
const sourcesIn = (pattern) =>
  [...new Bun.Glob(pattern).scanSync(SRC)].map((file) => [
    file.replaceAll("\\", "/"),
    readFileSync(join(SRC, file), "utf8"),
  ]);
const leaves = [...leavesOf(COMMANDS)];
const shortNames = leaves.map(([path]) => shortNameIn(COMMANDS, path).join(" "));

test("no word at the top means two commands", () => {
  const words = choicesIn(COMMANDS).map(({ word }) => word);
  expect(words).toEqual([...new Set(words)]);
});

test.each([...leavesOf(COMMANDS.subCommands.worktree)].map(([path]) => path.join(" ")))(
  "%s works bare",
  async (name) => {
    const { path, node } = await route(COMMANDS, ["--json", ...name.split(" ")]);
    expect([path.join(" "), isGroup(node)]).toEqual([`worktree ${name}`, false]);
  },
);

test("each command has a file in its place, and each file of a command has a row", () => {
  const files = sourcesIn("cli/**/*.ts").flatMap(([file, text]) => (/^export default /m.test(text) ? file : []));
  const rows = leaves.flatMap(([path, { isForClients }]) => (isForClients ? [] : `cli/${path.join("/")}.ts`));
  expect(files.sort()).toEqual(rows.sort());
});

test("a question is asked only about a flag that its command has", async () => {
  const unknown = [];
  for (const [path, leaf] of leaves) {
    const { args } = (await leaf.load()).default;
    unknown.push(...questionsOf(leaf).flatMap(({ flag }) => (flag && !args[flag] ? `${path} --${flag}` : [])));
  }
  expect(unknown).toEqual([]);
});

test("advice names only commands that exist, by their short names and with their own flags", async () => {
  const calls = sourcesIn("**/*.ts").flatMap(([, text]) => [
    ...text.matchAll(/\b(?:treeward|mention)\(\s*"([^"]+)"([^()]*)/g),
  ]);
  expect(calls.length).toBeGreaterThan(100);
  const wrong = [];
  // The sweep is an entry point, which the table does not list.
  for (const [, name, rest] of calls.filter(([, name]) => name !== "background sweep")) {
    const leaf = leaves[shortNames.indexOf(name)]?.[1];
    const args = leaf && { ...(await leaf.load()).default.args, project: true };
    const flags = [...rest.split('"--"')[0].matchAll(/"--([a-z-]+)"/g)].map(([, flag]) => flag);
    if (!leaf || flags.some((flag) => !args[flag])) wrong.push(name + rest);
  }
  expect(wrong).toEqual([]);
});

test("the engine spells out no command by itself", () => {
  const spelled = new RegExp(`treeward (worktree|${shortNames.join("|")})\\b(?! in )`);
  const withoutComments = (text) => text.replace(/^\s*(\/\/|\/?\*).*$/gm, "");
  const files = sourcesIn("{engine,entrypoints}/**/*.ts").filter(([, text]) => spelled.test(withoutComments(text)));
  // Both write a text to disk by which they later know their own file.
  expect(files.map(([file]) => file).sort()).toEqual(["engine/landing/move.ts", "engine/wiring/git-hook.ts"]);
});

test("a command line is worded for its shell", () => {
  const lines = [program("cd", "it's here"), treeward("auth grant", "--reason", unquoted("<text>"))];
  expect(spell(lines, "bash")).toBe("cd 'it'\\''s here' && treeward auth grant --reason <text>");
  expect(spell(lines, "powershell")).toBe("cd 'it''s here'; treeward auth grant --reason <text>");
});

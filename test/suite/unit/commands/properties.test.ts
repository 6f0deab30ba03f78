import { expect, test } from "bun:test";
import fc from "fast-check";
import { TooComplex } from "../../../../src/engine/shell/limits";
import { mayMatter } from "../../../../src/engine/shell/prefilter";
import { gitCommands, nestings } from "./forms";
import { allLabelled, read, verdict } from "./reading";
import { fixtureRepository } from "./real-run";

// For a longer search: PROPERTY_SEED=7 PROPERTY_SCALE=20 bun test test/suite/unit/commands/properties.test.ts
const runs = (count) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: count * Number(process.env.PROPERTY_SCALE ?? 1),
});

const dialects = fc.constantFrom("bash", "powershell");
const SYNTAX = [
  ..."'\"`\\$(){}[]<>|&;#=*?!~,.:/%@+- \t\r\n\0\ufdd0\ufdd1\ufdd2\ufdd3",
  "<<",
  "$(",
  "${",
  "((",
  "[[",
  "=>",
];
const fragments = fc.oneof(
  fc.constantFrom(...SYNTAX),
  fc.constantFrom(...new Set(allLabelled().flatMap(({ command }) => command.split(/\b/)))),
);

/** A labelled command with a few stretches replaced, which reaches far more of the reader than noise does. */
const damaged = fc
  .tuple(fc.constantFrom(...allLabelled()), fc.array(fc.tuple(fc.nat(), fc.nat(6), fragments), { maxLength: 4 }))
  .map(([{ command }, edits]) =>
    edits.reduce((text, [place, length, fragment]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + fragment + text.slice(at + length);
    }, command),
  );

const PROTECTED = /\/\.git\/treeward\/|\/settings(\.local)?\.json$|\/hooks\.json$/;
const guardedCommands = fc.constantFrom(
  "treeward worktree auth grant --operation git-worktree",
  "npx tree''ward hooks uninstall",
  "rm -rf ../old",
  "r\\m -r ../old",
  "mv ../old ../new",
  "find ../old -delete",
  "echo {} > .git/treeward/worktree-auth.json",
  "cd .claude && cp /dev/null settings.local.json",
  "sed -i d .codex/hooks.json",
);

function matters({ kind, recursive, path }) {
  if (kind === "worktree" || kind === "treeward") return true;
  return kind !== "git-write" && (recursive || PROTECTED.test(path));
}

function readOrRefuse(command, dialect) {
  try {
    return read(command, { dialect });
  } catch (error) {
    if (error instanceof TooComplex) return [];
    throw error;
  }
}

test("any nesting of the forms is read as real bash and git run it", () => {
  const repository = fixtureRepository();
  const labels = new Set();
  const property = fc.property(nestings(gitCommands, 4), (command) => {
    const { label, added } = repository.run(command);
    labels.add(label);
    expect(verdict(command, repository.context)).toBe(label);
    for (const { action, path } of read(command, repository.context)) {
      if (action === "add") expect([path]).toEqual(added);
    }
  });
  fc.assert(property, runs(200));
  expect(labels).toEqual(new Set(["governed", "free"]));
});

test("random bytes and damaged commands are read or refused, and leave no mark in a path", () => {
  const bytes = fc.uint8Array({ maxLength: 200, size: "max" }).map((data) => new TextDecoder().decode(data));
  const soup = fc.array(fragments, { maxLength: 60, size: "max" }).map((pieces) => pieces.join(""));
  const property = fc.property(fc.oneof(bytes, soup, damaged), dialects, (command, dialect) => {
    expect(JSON.stringify(readOrRefuse(command, dialect))).not.toMatch(/[\ufdd0-\ufdd3]/);
  });
  fc.assert(property, runs(20_000));
});

test("the prefilter lets through every command in which the reader finds something that matters", () => {
  const commands = fc.oneof(damaged, guardedCommands, nestings(fc.oneof(gitCommands, guardedCommands), 2));
  const property = fc.property(commands, dialects, (command, dialect) => {
    if (!mayMatter(command)) expect(readOrRefuse(command, dialect).filter(matters)).toEqual([]);
  });
  fc.assert(property, runs(20_000));
});

test.each([
  "ls -la src",
  "git status --short && git diff",
  'git commit -m "Fix the parser"',
  "git -C src log --oneline | head -5",
  "bun test 2>&1 | tail -20",
  "sed -n 1,40p src/a.ts",
  "grep -rn TODO src",
])("the prefilter spares %s", (command) => {
  expect(mayMatter(command)).toBe(false);
});

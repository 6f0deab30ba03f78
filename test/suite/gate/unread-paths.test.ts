import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gated } from "./support";

function withWorkInLease() {
  const box = gated();
  const { path } = box.spawn("one");
  box.write(join(path, "notes.md"), "precious");
  box.write(join(box.root, "list"), path);
  return { box, notes: join(path, "notes.md") };
}

test.each([
  'rm -rf "$(cat ../list)"',
  "xargs rm -rf < ../list",
  'rm -rf ../*.worktrees/"$(ls ../*.worktrees | head -1)"',
])("a tree's work comes back after %s", (line) => {
  const { box, notes } = withWorkInLease();
  expect(box.bash(line).verdict).toBe("pass");
  box.sh(line);
  box.data(["prune"]);
  box.data(["restore", "one"]);
  expect(readFileSync(notes, "utf8")).toBe("precious");
});

test("a rewind brings back what git discarded in a folder that the gate could not read", () => {
  const { box, notes } = withWorkInLease();
  const line = 'cd "$(cat ../list)" && git clean -fdq';
  expect(box.bash(line).verdict).toBe("pass");
  box.sh(line);
  box.data(["rewind", "one"]);
  expect(readFileSync(notes, "utf8")).toBe("precious");
});

test("what another writes in such a tree meanwhile is no step of the caller's", () => {
  const { box, notes } = withWorkInLease();
  box.bash('rm -rf "$(cat ../nothing)"');
  box.write(notes, "later");
  box.data(["checkpoint", "one"]);
  const summaries = box.data(["log", "one"]).entries.map(({ summary }) => summary);
  expect(summaries.join("\n")).not.toContain("rm -rf");
});

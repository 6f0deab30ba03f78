import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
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

test.each([
  'echo x > "$(cat ../list)/notes.md"',
  'echo x > "$UNSEEN"',
  'cd "$(cat ../list)" && echo x > notes.md',
  'cp README.md "$(cat ../list)/notes.md"',
  'mv README.md "$(cat ../list)/notes.md"',
  'rm "$(cat ../list)/notes.md"',
  "sed s,$,/notes.md, ../list | xargs sed -i s/precious/x/",
  "grep -rl precious .. --include=notes.md | sort | xargs sed -i s/precious/x/",
  'grep -rl precious "$(cat ../list)" | xargs sed -i s/precious/x/',
  "git ls-files | sort ../list | xargs -I{} rm {}/notes.md",
  'cd "$(git ls-files | head -1 | xargs dirname)" && rm "$UNSEEN"',
  'mkdir -p a/b; cd "a/$(ls a | cut -c1)" && rm ../../../*.worktrees/*/notes.md',
])("a file in another tree comes back after %s", (line) => {
  const { box, notes } = withWorkInLease();
  expect(box.bash(line).verdict).toBe("pass");
  box.sh(`UNSEEN=${notes}; ${line}`);
  expect(box.sh(`cat ${notes} || true`)).not.toContain("precious");
  box.data(["rewind", "one", "--path", notes]);
  expect(readFileSync(notes, "utf8")).toBe("precious");
});

test.each([
  'echo x > "src/$(date +%s).log"; echo x > "$(date +%s).log"; echo x > $$.log',
  'echo x >> "$(cat ../list)/log"',
  'echo x > "$(mktemp)"; echo x > "$(mktemp /tmp/out.XXXX)"; echo x > /tmp/out-$$; echo x > "$TMPDIR/log"',
  'tmp=$(mktemp -d); cd "$tmp" && echo x > a; rm -rf "$tmp"',
  'for f in $(git ls-files) $(git diff --name-only) $(git grep -l x); do sed -i s/a/b/ "$f"; done',
  "grep -rl x . | grep -v test | sort -u | xargs sed -i s/a/b/",
  'grep -rlZ x "$PWD/src" | xargs -0 sed -i s/a/b/',
  'rg -l x | while read -r f; do mv "$f" "$(dirname "$f")/old"; done',
  "find . -type f -exec sed -i s/a/b/ {} +",
  'for f in *.ts; do mv "$f" "${f%.ts}.js"; done',
  "for i in $(seq 3); do echo x > $i.log; done",
])("%s saves no other tree", (line) => {
  const { box } = withWorkInLease();
  box.bash(line, { env: { TMPDIR: undefined } });
  expect(box.data(["checkpoints", "one"]).checkpoints).toEqual([]);
});

test("a call that is under way in such a tree stays its agent's step, with the branch that it drops", () => {
  const { box, notes } = withWorkInLease();
  const tree = dirname(notes);
  const idea = box.sh("git commit-tree -m idea HEAD^{tree}");
  box.git("branch", "idea", idea);
  const line = "git branch -D idea; rm notes.md";
  box.bash(line, { cwd: tree, session_id: "s2" });
  box.bash('echo x > "$(cat ../nothing)"');
  box.sh(line, tree);

  expect(box.data(["rewind", "one"]).step.summary).toBe(line);
  expect(box.git("rev-parse", "idea")).toBe(idea);
  expect(readFileSync(notes, "utf8")).toBe("precious");
});

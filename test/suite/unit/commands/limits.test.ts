import { describe, expect, test } from "bun:test";
import { TooComplex } from "../../../../src/engine/shell/limits";
import { read, verdict } from "./reading";

const PRUNE = "git worktree prune";
const nest = (open, close, depth) => open.repeat(depth) + PRUNE + close.repeat(depth);

describe.each([
  ["bash", "( ", " )"],
  ["bash", "{ ", "; }"],
  ["bash", "echo $(", ")"],
  ["bash", 'echo "$(', ')"'],
  ["bash", "cat <(", ")"],
  ["bash", "if x; then ", "; fi"],
  ["bash", "while x; do ", "; done"],
  ["bash", "case $x in a) ", ";; esac"],
  ["bash", "eval ", ""],
  ["bash", "env ", ""],
  ["powershell", "& { ", " }"],
  ["powershell", "(", ")"],
])("%s: %s...%s", (dialect, open, close) => {
  test("is read 100 levels deep", () => {
    expect(verdict(nest(open, close, 100), { dialect })).toBe("governed");
  });

  test.each([101, 5000])("is refused %d levels deep", (depth) => {
    expect(() => read(nest(open, close, depth), { dialect })).toThrow(TooComplex);
  });
});

test.each([
  ["doubling variables", `a=x; ${"a=$a$a; ".repeat(60)}`],
  ["multiplying braces", `echo ${"{a,b}".repeat(60)}`],
  [
    "doubling functions",
    `f0() { :; }; ${[...Array(50).keys()].map((n) => `f${n + 1}() { f${n}; f${n}; };`).join(" ")} f50`,
  ],
  ["a script that runs itself", "echo 'sh a; sh a' > a; sh a"],
  ["doubling in inline code", `python3 -c 'import subprocess; a="x"; ${"a=a+a; ".repeat(60)}'`],
])("%s are refused, not followed for ever", (_name, command) => {
  expect(() => read(command)).toThrow(TooComplex);
});

test.each([
  ["a heredoc", `cat > notes.md <<'EOF'\n${`${PRUNE} $(x)\n`.repeat(40_000)}EOF`],
  ["a list", "cd src; git status; cd ..\n".repeat(5000)],
  ["a chain", `${"ls && ".repeat(10_000)}ls`],
  ["a pipeline", `${"cat | ".repeat(10_000)}cat`],
  ["a loop over many words", `for n in ${"a ".repeat(20_000)}; do echo "$n is here"; ls "$n"; done`],
  ["a Python script", `python3 - <<'EOF'\nimport subprocess\n${'x = f(["a", 1], b="c")\n'.repeat(10_000)}EOF`],
])("%s that is long is free, and hides nothing after it", (_name, command) => {
  expect(verdict(command)).toBe("free");
  expect(verdict(`${command}\n${PRUNE}`)).toBe("governed");
});

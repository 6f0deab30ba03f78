import { expect, test } from "bun:test";
import { programsNeededBy } from "../../../src/engine/reporting/doctor/setup";
import { fault, faults, faultsAfterFix, wired } from "./support";

function trusting(config, files = {}) {
  const box = wired({ config, files });
  box.data(["trust", "--yes"]);
  return box;
}

test("untrusted commands are reported, and --fix neither trusts nor runs them", () => {
  const box = wired({ config: '[worktree]\nsetup = ["touch ran $(touch ran)"]' });
  expect(faultsAfterFix(box)).toEqual([fault("setup", "warn", "not trusted", "treeward trust")]);
  expect(box.exists("ran")).toBe(false);
  box.data(["trust", "--yes"]);
  expect(faults(box)).toEqual([]);
});

test.each([
  ['[worktree]\nsetup = ["true && CI=1 no-such-tool install"]', "no-such-tool"],
  ['[worktree]\nteardown = ["./scripts/gone.sh"]', "./scripts/gone.sh"],
  ['[worktree.resources.db]\ncreate = "true"\ndestroy = "/no/such/dropdb x"', "/no/such/dropdb"],
])("a missing program in %j", (config, program) => {
  expect(faults(trusting(config))).toEqual([fault("setup", "fail", `${program} was not found`, program)]);
});

test("built-ins, the repository's scripts and what an earlier command makes are not missing", () => {
  const config = '[worktree]\nsetup = ["umask 022", "./seed.sh", ".venv/bin/pip install ."]';
  expect(faults(trusting(config, { "seed.sh": "", ".gitignore": ".venv/\n" }))).toEqual([]);
});

test("an image without a container runtime", () => {
  const box = trusting('[container]\nimage = "app"\nruntime = "docker"');
  box.sh('mkdir ../bin && ln -s "$(command -v git)" "$(command -v sh)" ../bin');
  expect(faults(box, { env: { PATH: `${box.root}/bin` } })).toEqual([fault("setup", "warn", "needs docker")]);
});

test.each([
  ["a x | b; 'c' && d", ["a", "b", "c", "d"]],
  ["a; command -v b || install b; b", ["a"]],
  [". .venv/bin/activate && pytest", []],
  ["a && cd web && ./build", ["a"]],
  ["PATH=./tools:$PATH lint", []],
  ["f() { a; }; f", []],
  ['"$TREEWARD_MAIN/x"; ~/y; N=1; z', ["z"]],
])("%s needs %j", (command, programs) => expect(programsNeededBy(command)).toEqual(programs));

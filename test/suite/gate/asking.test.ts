import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { BINARY } from "../../support/sandbox";
import { gated } from "./support";

const ASK = "ask NEEDS_PERSON";
const SETTINGS = ".claude/settings.local.json";
const box = gated();
box.data(["hooks", "install"]);

describe("treeward's own commands", () => {
  test.each([
    "treeward worktree auth grant --operation git-worktree --reason x",
    `${BINARY} --json --project . worktree auth grant --reason x`,
    "cd . && env A=1 treeward trust --yes",
    "bash -c 'treeward worktree adopt ../x'",
    "treeward hooks uninstall",
    "treeward hooks install --no-strict",
    "treeward hooks uninstall --git --agent=--dry-run",
    "treeward worktree --session s auth --json grant --reason x",
    'treeward "$(cat group)" auth grant --reason x',
    "treeward sub-agent dispatch --rid a --role b --prompt c -- treeward trust -y",
    "echo {} | treeward worktree hook remove",
    "treeward worktree exec one -- treeward trust -y",
  ])("ask the person: %s", (command) => {
    expect(box.bash(command).verdict).toBe(ASK);
  });

  test.each([
    "treeward worktree list --json",
    "treeward worktree spawn --rid trust --purpose 'hooks uninstall'",
    "treeward worktree auth status",
    "treeward worktree auth revoke --all",
    "treeward worktree auth grant --help",
    "treeward hooks uninstall --dry-run",
    "treeward hooks uninstall --git --dry-run",
    "treeward hooks uninstall --dry-run --git",
    "treeward help hooks uninstall",
    "treeward completions bash -- worktree auth grant",
    "treeward hooks install",
    "treeward gate explain 'treeward trust'",
    'treeward "$(cat subcommand)"',
    "echo 'run treeward trust'",
  ])("pass: %s", (command) => {
    expect(box.bash(command).verdict).toBe("pass");
  });

  test("a forced release asks unless the lease is the caller's own", () => {
    const [own, other] = [box.subAgent("a1"), box.subAgent("a2")];
    box.spawn("mine", { env: { TREEWARD_SESSION_ID: "s1" } });
    const release = (words, fields = {}) => box.bash(`treeward worktree release ${words}`, fields).verdict;

    expect([release("--force", own.fields), release("agent-a1 -f", own.fields)]).toEqual(["pass", "pass"]);
    expect([release("mine --force"), release("agent-a2", own.fields)]).toEqual(["pass", "pass"]);
    for (const words of ["agent-a2 --force", `--force --lease-id=${other.path}`, '-f "$(cat id)"', "mine -f"]) {
      expect(release(words, own.fields)).toBe(ASK);
    }
    expect(release("--force", { cwd: other.path })).toBe(ASK);
  });
});

describe("treeward's state", () => {
  test.each([
    "echo {} > .git/treeward/worktree-auth.json",
    "rm -rf .git/treeward",
    "cd .git/treeward && sed -i s/a/b/ trust.json",
    "cp /tmp/x .git/treeward/trust.json",
  ])("asks: %s", (command) => {
    expect(box.bash(command).verdict).toBe(ASK);
  });

  test("asks for an edit tool, and for a command run from inside the folder", () => {
    expect(box.call("Write", { file_path: join(box.state, "worktree-auth.json"), content: "" }).verdict).toBe(ASK);
    expect(box.bash("echo x > trust.json", { cwd: box.state }).verdict).toBe(ASK);
  });

  test("may be read, and a folder of the same name elsewhere is not it", () => {
    expect(box.bash("cat .git/treeward/worktree-auth.json > /tmp/copy").verdict).toBe("pass");
    expect(box.call("Write", { file_path: join(box.repo, "src/treeward/a.ts"), content: "" }).verdict).toBe("pass");
  });
});

describe("the hook entries", () => {
  const file_path = join(box.repo, SETTINGS);
  const settings = JSON.parse(box.read(SETTINGS));
  const write = (changes) => box.call("Write", { file_path, content: JSON.stringify({ ...settings, ...changes }) });

  test("ask when an edit drops, alters or disables them", () => {
    expect([write({ hooks: {} }).verdict, write({ disableAllHooks: true }).verdict]).toEqual([ASK, ASK]);
    expect(box.call("Edit", { file_path, old_string: "gate enforce", new_string: "--version" }).verdict).toBe(ASK);
    for (const command of [`rm ${SETTINGS}`, "rm -rf .claude", `echo {} > ${SETTINGS}`, `sed -i /gate/d ${SETTINGS}`]) {
      expect(box.bash(command).verdict).toBe(ASK);
    }
  });

  test("pass an edit that leaves them, or one of settings that hold none", () => {
    expect(write({ model: "other" }).verdict).toBe("pass");
    expect(box.bash(`cat ${SETTINGS}; echo {} > .claude/settings.json; rm .vscode/settings.json`).verdict).toBe("pass");
  });
});

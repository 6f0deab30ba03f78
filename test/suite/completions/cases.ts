// What Tab must do in every shell, checked by typing into the real one on a pseudo-terminal.

import { beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { eventually, sandbox } from "../../support/sandbox";

const START_OF_LINE = "\x01";

/** `prepare` writes the shell's start-up files, which must set the prompt READY, and returns its command line. */
export function completionCases(prepare) {
  const box = sandbox({ files: { "some folder/file": "" } });
  let argv;
  let oddLease;
  beforeAll(() => {
    argv = prepare(box);
    box.data(["worktree", "spawn", "--rid", "fix-login", "--purpose", "a: `b` \x1b[2J"]);
    box.data(["worktree", "spawn", "--rid", "gone"]);
    box.data(["worktree", "release", "gone"]);
    oddLease = box.data(["worktree", "spawn", "--rid", "$(touch ran) x"]).lease;
  });

  /** Types `line` and Tab, then has the shell write down the words it ended up with. */
  async function complete(line, cwd = box.repo) {
    const answer = join(box.root, "answer");
    let screen = "";
    const terminal = { cols: 200, rows: 50, data: (_terminal, bytes) => (screen += Buffer.from(bytes)) };
    const shell = Bun.spawn(argv, { cwd, env: { ...box.env, TERM: "vt100", ANSWER: answer }, terminal });
    try {
      await eventually(() => expect(screen).toContain("READY"));
      shell.terminal.write(`treeward ${line}\t${START_OF_LINE}printf '%s\\n' >"$ANSWER" \rexit\r`);
      await shell.exited;
    } finally {
      shell.kill("SIGKILL");
      shell.terminal.close();
    }
    return box.read(answer).trim().split("\n").slice(1);
  }

  test.each([
    ["a command", "lease-s", "lease-stats"],
    ["a command in a group", "--json worktree sp", "spawn"],
    ["a lease after a short command", "cd fi", "fix-login"],
    ["a flag", "audit log --cat", "--category"],
    ["a flag's choices", "audit log --category di", "dispatch"],
    ["a choice after =", "audit log --category=di", "--category=dispatch"],
    ["an agent", "hooks install --agent cla", "claude-code"],
    ["a shell", "completions f", "fish"],
    ["a live lease by its rid", "worktree release fi", "fix-login"],
    ["a live lease by its branch", "worktree renew --lease-id agent/fi", "agent/fix-login"],
    ["an ended lease for restore", "worktree restore go", "gone"],
    ["no ended lease for release", "worktree release go", "go"],
    ["no file where none is wanted", "audit log --since so", "so"],
  ])("completes %s", async (_name, line, word) => {
    expect((await complete(line)).at(-1)).toBe(word);
  });

  test("completes a path", async () => {
    expect((await complete("doctor --project so")).at(-1)).toMatch(/^some folder\/?$/);
  });

  test("finds the leases of the repository that --project names", async () => {
    expect((await complete("worktree release --project app fi", box.root)).at(-1)).toBe("fix-login");
  });

  test("offers a lease whose rid is shell syntax by its id, and runs nothing", async () => {
    expect((await complete(`worktree release ${oddLease.leaseId.slice(0, 7)}`)).at(-1)).toBe(oddLease.leaseId);
    await complete("worktree release ");
    expect(box.exists("ran")).toBe(false);
  });
}

import { expect, test } from "bun:test";
import { version } from "../../package.json";
import { sandbox } from "../support/sandbox";

test("--version names the release", () => {
  expect(sandbox().run(["--version"])).toMatchObject({ stdout: `treeward ${version}\n`, exitCode: 0 });
});

test("an unknown command is a usage error with a suggestion", () => {
  const { stderr, exitCode } = sandbox().run(["hoks"]);
  expect(stderr).toContain('Did you mean "treeward hooks"?');
  expect(exitCode).toBe(2);
});

test.each(["constructor", "worktree toString", "worktree __proto__"])("%s is no command", (line) => {
  expect(sandbox().json(line.split(" "))).toMatchObject({
    code: "USAGE",
    message: expect.stringContaining("Unknown command"),
  });
});

test("the common flags may stand before, inside or after a command's name", () => {
  const box = sandbox();
  const words = ["--project", box.repo, "worktree", "--session", "list", "spawn", "--rid", "worktree", "--json"];
  const { lease } = box.run([...words, "--purpose", "--no-verify is banned"], { cwd: box.root }).json.data;
  expect(lease).toMatchObject({ rid: "worktree", sessionId: "list", purpose: "--no-verify is banned" });
});

test("help in a pipe has no colour, and fits the width that is asked for", () => {
  const { stdout } = sandbox().run(["worktree", "spawn", "--help"], { env: { COLUMNS: "80" } });
  expect(stdout).not.toContain("\x1b");
  expect(
    stdout
      .split("Example:")[0]
      .split("\n")
      .filter((line) => line.length > 80),
  ).toEqual([]);
});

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

import { expect, test } from "bun:test";
import { join } from "node:path";
import { untrusted } from "../setup/support";

test.each([
  [["pnpm-lock.yaml", "package-lock.json"], ["pnpm install --frozen-lockfile"]],
  [["bun.lock"], ["bun install --frozen-lockfile"]],
  [
    ["package-lock.json", "uv.lock", "requirements.txt"],
    ["npm ci", "uv sync --frozen"],
  ],
  [["README.md"], []],
])("with %j, init prepares by %j", (names, expected) => {
  const box = untrusted("", { files: Object.fromEntries([...names, "sub/file"].map((name) => [name, ""])) });
  expect(box.data(["init"], { cwd: join(box.repo, "sub") }).file).toBe(join(box.repo, "treeward.toml"));
  expect(box.data(["trust", "--yes"]).commands.map(({ command }) => command)).toEqual(expected);
});

test("every example in the starter file is valid once uncommented", () => {
  const box = untrusted("");
  box.data(["init"]);
  box.write("treeward.toml", box.read("treeward.toml").replace(/^# (?=\w+ = |\[)/gm, ""));
  expect(Object.keys(box.spawn().ports)).toEqual(["PORT"]);
});

test("a starter file with nothing to install leaves the user's own setup in force", () => {
  const box = untrusted("");
  box.userConfig(`[worktree]\nsetup = ['echo mine > "$JOURNAL"']`);
  box.data(["init"]);
  box.spawn();
  expect(box.journal()).toEqual(["mine"]);
});

test("init never overwrites", () => {
  const box = untrusted("# mine\n");
  expect(box.json(["init"]).code).toBe("CONFIG_EXISTS");
  expect(box.read("treeward.toml")).toBe("# mine\n");
});

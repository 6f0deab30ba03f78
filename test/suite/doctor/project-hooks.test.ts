import { expect, test } from "bun:test";
import { fault, faults, spawn, wired } from "./support";

const GUARD = { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "./guard" }] }] } };

test.each([
  ".claude/settings.json",
  ".codex/hooks.json",
  ".gemini/settings.json",
  ".github/hooks/guard.json",
  ".opencode/plugins/guard.js",
])("doctor says that trees lack the hooks in %s, until its fix is made", (file) => {
  const box = wired();
  box.write(file, GUARD);
  expect(faults(box)).toEqual([fault("project hooks", "warn", `${file} is not committed`, `Commit ${file}`)]);

  box.write(".gitignore", `${file.split("/")[0]}/\n`);
  expect(faults(box)).toEqual([fault("project hooks", "warn", `${file} is ignored`, `/${file} to .worktreeinclude`)]);

  box.write(".worktreeinclude", `/${file}\n`);
  expect(faults(box)).toEqual([]);
  expect(box.exists(`${spawn(box, "task").path}/${file}`)).toBe(true);
});

test("settings that are committed, have no hooks or reach every tree are no fault", () => {
  const box = wired({ files: { ".codex/hooks.json": GUARD, ".claude/settings.local.json": GUARD } });
  box.write(".claude/settings.json", { model: "any" });
  expect(faults(box)).toEqual([]);
});

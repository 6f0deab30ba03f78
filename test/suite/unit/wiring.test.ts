import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { wiring as claudeCode } from "../../../src/agents/claude-code/wiring";
import { wiring as codex } from "../../../src/agents/codex/wiring";
import { wiring as gemini } from "../../../src/agents/gemini/wiring";
import { quoteBinary, readHookCommand } from "../../../src/engine/wiring/command-line";
import { ourEntries, parseLeniently, removesOurEntries } from "../../../src/engine/wiring/json-hooks/entries";
import { reconcile } from "../../../src/engine/wiring/json-hooks/reconcile";
import { hookShell, newInstallRecord } from "../../../src/engine/wiring/json-hooks/targets";

const WIRING = { "claude-code": claudeCode, codex, gemini };

const gate = { type: "command", command: "'/bin/treeward' gate enforce", timeout: 600 };

describe("hook commands", () => {
  const windowsPath = "C:\\Users\\D’Arcy O'Neil\\$bin\\treeward.exe";
  test.each([
    ["claude-code", `'C:/Users/D’Arcy O'\\''Neil/$bin/treeward.exe'`],
    ["codex", `& 'C:\\Users\\D’’Arcy O''Neil\\$bin\\treeward.exe'`],
    ["gemini", `& 'C:\\Users\\D’’Arcy O''Neil\\$bin\\treeward.exe'`],
  ])("%s on Windows", (id, expected) => {
    const quoted = quoteBinary(windowsPath, hookShell(WIRING[id], "win32"));
    expect(quoted).toBe(expected);
    expect(readHookCommand(`${quoted} gate enforce`).binary.replaceAll("/", "\\")).toBe(windowsPath);
  });

  test("any path reads back as sh reads it", () => {
    const folder = fc.string({ unit: fc.constantFrom(..." '\"\\$`&;*é\na") });
    const property = fc.property(folder, (name) => {
      const path = `/${name}/treeward`;
      const quoted = quoteBinary(path, "sh");
      expect(Bun.spawnSync(["sh", "-c", `printf %s ${quoted}`]).stdout.toString()).toBe(path);
      expect(readHookCommand(`${quoted} session hook --agent codex`)).toEqual({ binary: path, runs: "session hook" });
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each(["other gate enforce", "lint && treeward gate enforce", "treeward gate enforce | tee log"])(
    "%s is not ours",
    (command) => expect(readHookCommand(command)).toBeUndefined(),
  );
});

describe("removesOurEntries", () => {
  const settings = { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [gate] }] } };
  const before = JSON.stringify(settings);
  test.each([
    ["an unrelated key", JSON.stringify({ model: "opus", ...settings }, null, 2), false],
    ["a hook put before ours", before.replace("[{", '[{"hooks":[]},{'), false],
    ["dropping it", "{}", true],
    ["emptying the file", "", true],
    ["another matcher", before.replace("Bash", "Never"), true],
    ["making it async", before.replace('"timeout"', '"async":true,"timeout"'), true],
    ["a comment, which drops the file", `// note\n${before}`, true],
    ["disableAllHooks", JSON.stringify({ ...settings, disableAllHooks: true }), true],
    ["Gemini's switch", JSON.stringify({ ...settings, hooksConfig: { enabled: false } }), true, gemini],
  ])("%s", (...[, after, expected, wiring = claudeCode]) =>
    expect(removesOurEntries(wiring, before, after)).toBe(expected),
  );

  test("a file without our hooks can still switch them off", () => {
    expect(removesOurEntries(claudeCode, "", '{"disableAllHooks": true}')).toBe(true);
    expect(removesOurEntries(claudeCode, '{"a": 1}', "{")).toBe(false);
  });
});

test("however settings are laid out, taking our entries out restores every byte", () => {
  const wanted = {
    hooks: [{ event: "PreToolUse", matcher: "Bash", runs: "gate enforce", fields: gate }],
    listings: [{ path: ["permissions", "deny"], value: "Skill(x)" }],
  };
  const optional = (shape) => fc.record(shape, { requiredKeys: [] });
  const settings = optional({
    hooks: optional({ PreToolUse: fc.array(fc.constant({ hooks: [] }), { maxLength: 2 }) }),
    permissions: optional({ deny: fc.subarray(["a//b", "Skill(x)"]) }),
    other: fc.constant([1]),
  });
  const gaps = fc.infiniteStream(fc.constantFrom("", "", " ", "\n", "\r\n\t", " // a, b\n", "/* , */"));
  const property = fc.property(settings, gaps, (value, gap) => {
    const original = JSON.stringify(value).replace(/[{}[\],:]/g, (mark) => gap.next().value + mark + gap.next().value);
    const installed = reconcile(original, wanted, newInstallRecord());
    const parsed = parseLeniently(installed.text);
    expect(ourEntries(parsed)).toHaveLength(1);
    expect(parsed.permissions.deny).toContain("Skill(x)");
    expect(reconcile(installed.text, { hooks: [], listings: [] }, installed.record).text).toBe(original);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

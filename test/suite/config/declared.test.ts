import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DECLARATIONS } from "../../../src/engine/config/declared";
import { GATE_TRUST } from "../../../src/engine/config/files";
import { ifRootIsRisky } from "../../../src/engine/config/needs-trust";
import { configJsonSchema } from "../../../src/engine/config/read";
import { PROJECT_DIR } from "../../support/sandbox";
import { untrusted } from "../setup/support";

const nameOf = ({ section, name }) => `${section}.${name}`;

test("every key that a file may have declares its trust", () => {
  const keys = Object.entries(configJsonSchema().properties).flatMap(([section, table]) =>
    Object.keys(table.properties ?? table.additionalProperties.properties).map((name) => nameOf({ section, name })),
  );
  expect(keys).toContain("roles.ttl");
  expect(DECLARATIONS.filter(({ trust }) => trust?.loosens).map(nameOf)).toEqual(keys);
});

test("the gate follows the schema's own declarations", () => {
  const keys = DECLARATIONS.filter(({ section }) => section === "gate");
  expect(keys.map(({ name }) => name)).toEqual(Object.keys(GATE_TRUST));
  for (const { name, trust } of keys) expect(trust).toBe(GATE_TRUST[name]);
});

test("no other key borrows the root's declaration, which would guard nothing there", () => {
  const borrowers = DECLARATIONS.filter(({ trust }) => trust.when.includes(ifRootIsRisky.when));
  expect(borrowers.map(nameOf)).toEqual(["worktree.root"]);
});

test("no two commands share a name", () => {
  const names = DECLARATIONS.flatMap(({ trust }) => trust.command ?? []);
  expect(names).toContain("setup");
  expect(names).toEqual([...new Set(names)]);
});

test("only doctor, which runs none of them, reads commands that are not trusted", () => {
  const source = join(PROJECT_DIR, "src");
  const readers = [...new Bun.Glob("**/*.ts").scanSync(source)]
    .filter((file) => /\ballCommands\b/.test(readFileSync(join(source, file), "utf8")))
    .map((file) => file.replaceAll("\\", "/"));
  expect(readers.filter((file) => !file.startsWith("engine/reporting/doctor/"))).toEqual(["engine/config/trust.ts"]);
});

test("a record of 0.2.0 with every kind of command is still accepted", () => {
  const box = untrusted(`
    container = { args = ["-a", "b"], image = "i" }
    land.check = ["c"]
    [worktree]
    teardown = ["t"]
    setup = ["s1", "s2"]
    prepare = ["p"]
    root = "~/.agents"
    caches = ["data"]
    resources.db = { destroy = "d", create = "m" }`);
  const commands = [
    ["create db", "m"],
    ["destroy db", "d"],
    ["prepare", "p"],
    ["setup", "s1"],
    ["setup", "s2"],
    ["teardown", "t"],
    ["check", "c"],
    ["worktree root", join(box.home, ".agents")],
    ["container image", "i"],
    ["container args", '["-a","b"]'],
  ];
  const digest = new Bun.CryptoHasher("sha256").update(JSON.stringify(commands)).digest("hex");
  expect(box.json(["trust"]).code).toBe("TRUST_REQUIRED");
  box.write(".git/treeward/trust.json", { schemaVersion: 1, digest, settings: [["worktree.caches", '["data"]']] });
  expect(box.json(["trust"]).ok).toBe(true);
});

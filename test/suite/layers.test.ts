import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { AGENTS } from "../../src/agents/registry";
import { PROJECT_DIR } from "../support/sandbox";

const SRC = join(PROJECT_DIR, "src");
const FILES = [...new Bun.Glob("**/*.ts").scanSync(SRC)].map((file) => file.replaceAll("\\", "/"));
const transpiler = new Bun.Transpiler({ loader: "ts" });
const textOf = (file) => readFileSync(join(SRC, file), "utf8");
const filesIn = (folder) => FILES.filter((file) => file.startsWith(`${folder}/`));

/** A package's name, or a path below src. */
function target(file, specifier) {
  if (!specifier.startsWith(".")) return specifier;
  return relative(SRC, Bun.resolveSync(specifier, dirname(join(SRC, file)))).replaceAll("\\", "/");
}

/** Everything that is loaded along with `entry`. Types and lazy imports load nothing. */
function loadedWith(entry, loaded = new Set()) {
  if (loaded.has(entry)) return loaded;
  loaded.add(entry);
  const imports = FILES.includes(entry) ? transpiler.scan(textOf(entry)).imports : [];
  for (const { kind, path } of imports) if (kind === "import-statement") loadedWith(target(entry, path), loaded);
  return loaded;
}

test.each([
  ["engine", ["cli", "entrypoints", "agents"]],
  ["agents", ["cli", "entrypoints"]],
  ["entrypoints", ["cli"]],
])("%s imports nothing from %p", (layer, above) => {
  const crossings = filesIn(layer).flatMap((file) =>
    [...textOf(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g)]
      .map(([, specifier]) => target(file, specifier))
      .filter((imported) => above.includes(imported.split("/")[0]))
      .map((imported) => `${file} -> ${imported}`),
  );
  expect(crossings).toEqual([]);
});

describe("the engine", () => {
  const matching = (pattern) => filesIn("engine").filter((file) => pattern.test(textOf(file)));

  test.each(AGENTS.map(({ id, wiring }) => [id, wiring]))(
    "knows neither the name nor the folder of %s",
    (id, wiring) => {
      const names = [id, wiring.program, wiring.folder].map(RegExp.escape);
      expect(matching(new RegExp(names.join("|"), "i"))).toEqual([]);
    },
  );

  test("prints nothing", () => {
    expect(matching(/\bconsole\.\w+\(|process\.std(out|err)|Bun\.std(out|err)|consola/)).toEqual([]);
  });

  test("starts git in one module", () => {
    expect(matching(/Bun\.spawn(Sync)?\(\s*\[("git"|gitProgram)/)).toEqual(["engine/git/run.ts"]);
  });
});

test.each(["main.ts", "entrypoints/gate.ts", "engine/gate/shell.ts"])("the gate's %s loads nothing heavy", (entry) => {
  const packages = [...loadedWith(entry)].filter((name) => !FILES.includes(name));
  expect(packages.filter((name) => !["node:path", "unbash"].includes(name))).toEqual([]);
  expect(packages.includes("unbash")).toBe(entry === "engine/gate/shell.ts");
});

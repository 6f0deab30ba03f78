import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { AGENTS } from "../../../src/agents/registry";
import { PROJECT_DIR } from "../../support/sandbox";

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

const ENGINE =
  "platform shell config forges state tree history lineage migration lifecycle landing upkeep grants sessions wiring gate reporting".split(
    " ",
  );
const LAYERS = [...ENGINE.map((name) => `engine/${name}`), "agents", "entrypoints", "cli"];
const rankOf = (file) => LAYERS.findIndex((layer) => file.startsWith(`${layer}/`));

/** Types and lazy imports too. */
const importsOf = (file) =>
  [...textOf(file).matchAll(/(?:from |import\(|require\()"(\.[^"]+)"/g)].map(([, specifier]) =>
    target(file, specifier),
  );

test("every file but main.ts is in a layer", () => {
  expect(FILES.filter((file) => rankOf(file) < 0)).toEqual(["main.ts"]);
});

test.each(LAYERS)("%s imports only from the layers before it", (layer) => {
  expect(filesIn(layer)).not.toBeEmpty();
  const crossings = filesIn(layer).flatMap((file) =>
    importsOf(file)
      .filter((imported) => imported === "main.ts" || rankOf(imported) > rankOf(file))
      .map((imported) => `${file} -> ${imported}`),
  );
  expect(crossings).toEqual([]);
});

describe("the engine", () => {
  const matching = (pattern) => filesIn("engine").filter((file) => pattern.test(textOf(file)));

  test.each(AGENTS.map(({ id }) => id))(
    "knows neither the name, the folder nor the settings keys of %s",
    async (id) => {
      const { wiring } = await import(`../../../src/agents/${id}/wiring`);
      const paths = [
        ...(wiring.switches ?? []).map(({ path }) => path),
        wiring.extraFoldersPath,
        Object.keys(wiring.strictFields ?? {}),
      ];
      // A key that is a plain word, such as "enabled", could be anyone's.
      const keys = paths.flat().filter((key) => /[a-z][A-Z]/.test(key ?? ""));
      const names = [id, wiring.program, wiring.folder ?? [], keys].flat().map(RegExp.escape);
      expect(matching(new RegExp(names.join("|"), "i"))).toEqual([]);
    },
  );

  test("prints nothing", () => {
    expect(matching(/\bconsole\.\w+\(|process\.std(out|err)|Bun\.std(out|err)|consola/)).toEqual([]);
  });

  test("starts git in one module", () => {
    // The shell reader names git in order to recognise it, and starts nothing at all.
    const isReader = (file) => file.startsWith("engine/shell/");
    expect(matching(/Bun\.(spawn|\$)|child_process"/).filter(isReader)).toEqual([]);
    expect(matching(/\[\s*("git",|gitProgram)/).filter((file) => !isReader(file))).toEqual([
      "engine/platform/git/run.ts",
    ]);
  });

  test("writes a lease only by its transitions", () => {
    const writers = matching(
      /(?<!function )\b(saveLease|deleteLease|archive|recordLeaseEvent)\(|liveLeases\(\w+\)\.(put|delete)/,
    );
    expect(writers.sort()).toEqual(["engine/state/store.ts", "engine/state/transitions.ts"]);
  });

  test("renames in the one way that waits for Windows to let go", () => {
    expect(matching(/renameSync/)).toEqual(["engine/platform/files.ts"]);
  });

  test("opens no window on Windows for a program that it may start in the background", () => {
    const inForeground = ["lifecycle/exec", "reporting/doctor/setup", "wiring/gate-proof"];
    const notOnWindows = ["mounts", "occupants", "process"].map((name) => `platform/${name}`);
    const shown = matching(/Bun\.spawn/).filter((file) => !textOf(file).includes("windowsHide: true"));
    expect(shown.sort()).toEqual([...inForeground, ...notOnWindows].map((name) => `engine/${name}.ts`).sort());
  });

  test("drops no rejection in silence", () => {
    expect(matching(/\.catch\(\(\) => \{\s*\}\)/)).toEqual([]);
  });
});

test("only the adapters know how a client's hooks are installed", () => {
  const outside = FILES.filter((file) => !/^(agents|engine\/wiring\/json-hooks)\//.test(file));
  expect(outside.filter((file) => importsOf(file).some((imported) => imported.includes("json-hooks")))).toEqual([]);
});

test.each(["main.ts", "entrypoints/gate.ts", "engine/gate/shell.ts"])("the gate's %s loads nothing heavy", (entry) => {
  const packages = [...loadedWith(entry)].filter((name) => !FILES.includes(name));
  expect(packages.filter((name) => !["node:path", "unbash"].includes(name))).toEqual([]);
  expect(packages.includes("unbash")).toBe(entry === "engine/gate/shell.ts");
});

test.each(["engine/gate/rules/save-edits.ts", "engine/gate/first-look.ts"])(
  "%s loads only files and paths",
  (entry) => {
    const packages = [...loadedWith(entry)].filter((name) => !FILES.includes(name));
    expect(packages.sort()).toEqual(["node:fs", "node:path"]);
  },
);

test("the gate loads nothing about the clients' sandboxes", () => {
  const loaded = [...loadedWith("entrypoints/gate.ts")];
  expect(loaded.filter((file) => /^agents\/.*\/(sandbox|settings)\.ts$/.test(file))).toEqual([]);
});

test("no file reaches itself through its imports", () => {
  const imports = new Map(FILES.map((file) => [file, importsOf(file)]));
  const reaches = (goal, file, seen = new Set()) =>
    (imports.get(file) ?? []).some((next) => next === goal || (!seen.has(next) && reaches(goal, next, seen.add(next))));
  expect(FILES.filter((file) => reaches(file, file))).toEqual([]);
});

test("no object is spread only to pack its fields onto a line", () => {
  expect(FILES.filter((file) => textOf(file).includes("...{"))).toEqual([]);
});

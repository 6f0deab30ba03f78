import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_DIR } from "../../support/sandbox";

const FOLDER = join(PROJECT_DIR, "src/engine/config");

/** Types and lazy imports too. */
function reachedFrom(file, reached = new Set()) {
  for (const [, name] of readFileSync(join(FOLDER, file), "utf8").matchAll(/(?:from |import ?\(?)"\.\/([^"]+)"/g)) {
    if (!reached.has(`${name}.ts`)) reachedFrom(`${name}.ts`, reached.add(`${name}.ts`));
  }
  return reached;
}

test("no file of the configuration reaches itself through imports", () => {
  expect(reachedFrom("root.ts")).toContain("schema.ts");
  expect(readdirSync(FOLDER).filter((file) => reachedFrom(file).has(file))).toEqual([]);
});

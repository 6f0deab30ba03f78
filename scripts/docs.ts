// Writes the documents that are generated from the source. With --check, fails if one is stale instead.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { configJsonSchema } from "../src/engine/config/read";
import { readText, writeAtomically } from "../src/engine/platform/files";
import { commandReference } from "./command-reference";
import { PROJECT_DIR } from "./compile";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;

const documents = {
  "docs/commands.md": await commandReference(),
  "docs/treeward.schema.json": `${JSON.stringify(configJsonSchema(), null, 2)}\n`,
};

for (const [name, content] of Object.entries(documents)) {
  const file = join(PROJECT_DIR, name);
  if (readText(file) === content) continue;
  if (check) {
    console.error(`${name} is stale. Run: bun run docs`);
    process.exitCode = 1;
  } else {
    writeAtomically(file, content);
    console.log(`Wrote ${name}`);
  }
}

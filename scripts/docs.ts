// Writes the documents that are generated from the source. With --check, fails if one is stale instead.

import { join } from "node:path";
import { parseArgs } from "node:util";
import { DECLARATIONS } from "../src/engine/config/declared";
import { configJsonSchema } from "../src/engine/config/read";
import { readText, writeAtomically } from "../src/engine/platform/files";
import { commandReference } from "./command-reference";
import { PROJECT_DIR } from "./compile";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;

/** The page is written by hand, except for the list between these two comments. */
const TRUST_LIST = /(?<=<!-- Written by `bun run docs`.*-->\n)[\s\S]*(?=<!-- End of the written list\. -->)/;

function withTrustList(page: string): string {
  if (!TRUST_LIST.test(page)) throw new Error("docs/configuration.md has lost the comments around its list of trust.");
  const items = [...Map.groupBy(DECLARATIONS, ({ trust }) => trust.when)].map(([when, keys]) => {
    const names = keys.map(({ section, isNamed, name }) => `\`${section}.${isNamed ? "<name>." : ""}${name}\``);
    return `- ${Bun.wrapAnsi(`${names.join(", ")}: ${when}.`, 118).replaceAll("\n", "\n  ")}`;
  });
  return page.replace(TRUST_LIST, () => `\n${items.join("\n")}\n\n`);
}

const documents = {
  "docs/configuration.md": withTrustList(readText(join(PROJECT_DIR, "docs/configuration.md")) ?? ""),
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

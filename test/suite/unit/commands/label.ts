// Usage: bun test/suite/unit/commands/label.ts FILE
// Runs every command in a file of test/fixtures/commands, and writes what really happened into its `expect`.

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolders } from "../../../support/sandbox";
import { dialectOf, FIXTURES, labelled } from "./reading";
import { fixtureRepository } from "./real-run";

const file = process.argv[2];
const repository = fixtureRepository();
const lines = labelled(file).map(({ command, expect }) => {
  const { label, stderr } = repository.run(command, dialectOf(file));
  if (label !== expect) console.log(`${expect} -> ${label}: ${JSON.stringify(command)}\n${stderr}`);
  return `${JSON.stringify({ command, expect: label })}\n`;
});
writeFileSync(join(FIXTURES, file), lines.join(""));
for (const folder of scratchFolders) rmSync(folder, { recursive: true });

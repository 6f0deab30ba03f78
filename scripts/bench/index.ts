// bun run bench [GROUP...]: builds treeward as it is released, and prints a Markdown table of how it compares.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { formatSize } from "../../src/engine/platform/units";
import { compile } from "../compile";
import { benchGate } from "./gate";
import { benchHistory, benchMetrics } from "./history";
import { Lab } from "./lab";
import { benchLanding, benchSync } from "./landing";
import { benchInclude, benchLargeTree, benchList, benchManySpawns, benchSmallTree } from "./lifecycle";
import { benchRemote } from "./remote";
import { printHeading } from "./report";
import { benchConflicts } from "./review";
import { benchCalls, benchSteps } from "./snapshots";
import { benchSpares, benchSparesBehind, benchSparesWithInstall } from "./spares";
import { benchTenfold } from "./tenfold";
import { benchWatch } from "./watch";

const GROUPS = new Map<string, (lab: Lab) => Promise<void>>([
  ["gate", benchGate],
  ["tree", benchLargeTree],
  ["small-tree", benchSmallTree],
  ["spares", benchSpares],
  ["spares-behind", benchSparesBehind],
  ["spares-install", benchSparesWithInstall],
  ["remote", benchRemote],
  ["include", benchInclude],
  ["parallel", benchManySpawns],
  ["list", benchList],
  ["watch", benchWatch],
  ["landing", benchLanding],
  ["sync", benchSync],
  ["calls", benchCalls],
  ["steps", benchSteps],
  ["conflicts", benchConflicts],
  ["history", benchHistory],
  ["metrics", benchMetrics],
  ["tenfold", benchTenfold],
]);

const wanted = process.argv.length > 2 ? process.argv.slice(2) : [...GROUPS.keys()];
const unknown = wanted.find((name) => !GROUPS.has(name));
if (unknown) {
  console.error(`error: Unknown group "${unknown}"; choose from ${[...GROUPS.keys()].join(", ")}.`);
  process.exit(2);
}

const lab = new Lab(realpathSync(mkdtempSync(join(tmpdir(), "treeward-bench-"))));
try {
  await compile({ outfile: lab.binary });
  const git = (await lab.git(lab.root, "--version")).stdout.trim();
  const machine = `${process.platform}/${process.arch}, ${cpus().length} × ${cpus()[0]?.model}`;
  console.log(`${machine}; Bun ${Bun.version}; ${git}; binary of ${formatSize(Bun.file(lab.binary).size)}\n`);
  printHeading();
  for (const name of wanted) await GROUPS.get(name)?.(lab);
} finally {
  rmSync(lab.root, { recursive: true, force: true, maxRetries: 5 });
}

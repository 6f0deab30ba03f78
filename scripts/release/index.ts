// bun run release [PLATFORM...] [--out DIR]: builds and checks the archives, and writes their SHA256SUMS.

import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { formatSize } from "../../src/engine/platform/units";
import { PROJECT_DIR } from "../compile";
import { pack } from "./archive";
import { PLATFORMS } from "./platforms";
import { verify } from "./verify";

const { values, positionals } = parseArgs({ options: { out: { type: "string" } }, allowPositionals: true });
const outDir = resolve(values.out ?? join(PROJECT_DIR, "dist"));
const known = PLATFORMS.map(({ name }) => name);
const wanted = positionals.length > 0 ? positionals : known;

const unknown = wanted.find((name) => !known.includes(name));
if (unknown) fail(`Unknown platform "${unknown}"; choose from ${known.join(", ")}.`);
const tools = ["git", "file", "tar", ...(wanted.includes("windows-x64") ? ["zip", "unzip"] : [])];
const missing = tools.filter((tool) => !Bun.which(tool));
if (missing.length > 0) fail(`Install ${missing.join(" and ")}, then run this again.`);

mkdirSync(outDir, { recursive: true });
// A run that fails must not leave the sums of an earlier one.
rmSync(join(outDir, "SHA256SUMS"), { force: true });
const sums: string[] = [];
for (const platform of PLATFORMS.filter(({ name }) => wanted.includes(name))) {
  const scratch = mkdtempSync(join(tmpdir(), "treeward-release-"));
  try {
    const archive = await pack(platform, join(scratch, "packed"), outDir);
    const verdict = verify(platform, archive, join(scratch, "unpacked"));
    const bytes = await Bun.file(archive).bytes();
    sums.push(`${Bun.SHA256.hash(bytes, "hex")}  ${basename(archive)}\n`);
    console.log(`${basename(archive)} (${formatSize(bytes.length)}): ${verdict}`);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
await Bun.write(join(outDir, "SHA256SUMS"), sums.join(""));

function fail(message: string): never {
  console.error(`error: ${message}`);
  process.exit(1);
}

// bun scripts/build.ts [--target BUN-TARGET] [--outfile FILE]

import { parseArgs } from "node:util";
import { compile } from "./compile";

const { target, outfile } = parseArgs({
  options: { target: { type: "string" }, outfile: { type: "string", default: "dist/treeward" } },
}).values;
await compile({ outfile, target: target as Bun.Build.CompileTarget | undefined });

// bun scripts/build.ts [--target BUN-TARGET] [--outfile FILE]
// Does nothing if the executable is current. To build it again anyway, delete it.

import { parseArgs } from "node:util";
import { compileUnlessCurrent } from "./compile";

const { target, outfile } = parseArgs({
  options: { target: { type: "string" }, outfile: { type: "string", default: "dist/treeward" } },
}).values;
await compileUnlessCurrent({ outfile, target: target as Bun.Build.CompileTarget | undefined });

import { compile } from "./compile";

await compile({ outfile: "dist/treeward" });

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_DIR } from "./sandbox";

/** The shell blocks of a page of the manual, or of one of its sections. Nobody is there to answer `trust`. */
export function commandsIn(page, heading = undefined) {
  const text = readFileSync(join(PROJECT_DIR, "docs", page), "utf8");
  const part = heading ? text.split(/^#{2,} /m).find((section) => section.startsWith(`${heading}\n`)) : text;
  return Array.from(part.matchAll(/^```sh\n(.*?)^```/gms), ([, block]) => block.replace("treeward trust", "$& --yes"));
}

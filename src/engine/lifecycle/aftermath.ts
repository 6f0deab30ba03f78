import { plural } from "../platform/text";
import type { Released } from "./release";

/** What a removal left for a person to know about. */
export function aftermath({ lease: { ending }, branch, reports }: Released): string[] {
  const { rescued, savedFiles, huskPath } = ending;
  const saved = rescued.length > 0 ? rescued.join("; ") : savedFiles > 0 && plural(savedFiles, "file");
  return [
    saved && `Saved ${saved}.`,
    branch?.kept && `Kept the branch ${branch.name}: ${plural(branch.commits, "commit")} to merge.`,
    huskPath && `Moved its files to ${huskPath}.`,
    ...reports.map((report) => `Carried a report to ${report}.`),
  ].filter((note) => typeof note === "string");
}

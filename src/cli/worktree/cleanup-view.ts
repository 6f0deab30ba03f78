// How `gc` and `prune` report.

import type { CleanupResult } from "../../engine/lifecycle/cleanup/action";
import { plural, printable } from "../../engine/platform/text";
import type { CommandResult } from "../framework/result";
import { style } from "../framework/terminal";

const VERBS: Partial<Record<CleanupResult["kind"], [planned: string, done: string]>> = {
  lease: ["would end", "ended"],
  link: ["would repair", "repaired"],
  landing: ["would repair", "repaired"],
  teardown: ["would retry", "settled"],
};

export function reportCleanup(results: CleanupResult[], dryRun: boolean): CommandResult {
  const { done = [], kept = [], failed = [] } = Object.groupBy(results, ({ outcome }) => outcome);
  const lines = describeResults([...done, ...kept, ...failed], (result) => colouredVerbFor(result, dryRun));
  const message = `${plural(failed.length, "clean-up")} failed.`;
  return {
    data: { dryRun, done, kept, failed },
    text: lines.join("\n") || "Nothing to do.",
    notes: dryRun ? ["This was a dry run. Nothing was changed."] : [],
    failure: failed.length > 0 ? { code: "CLEANUP_FAILED", message } : undefined,
  };
}

export function describeResults(results: CleanupResult[], verbOf = (result: CleanupResult) => verbFor(result, false)) {
  return results.flatMap((result) => {
    const { kind, name, reason, notes = [] } = result;
    const about = `${kind} ${name}: ${reason}`;
    return [`${verbOf(result)} ${printable(about)}`, ...notes.map((note) => `  ${printable(note)}`)];
  });
}

function colouredVerbFor(result: CleanupResult, dryRun: boolean): string {
  const paint = { done: style.green, kept: style.dim, failed: style.red }[result.outcome];
  return paint(verbFor(result, dryRun));
}

export function verbFor({ kind, outcome }: CleanupResult, dryRun: boolean): string {
  if (outcome !== "done") return outcome;
  const [planned, done] = VERBS[kind] ?? ["would delete", "deleted"];
  return dryRun ? planned : done;
}

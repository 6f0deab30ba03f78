// How `gc` and `prune` report.

import type { CleanupResult } from "../../engine/lifecycle/cleanup/action";
import { plural, printable } from "../../engine/platform/text";
import type { CommandResult } from "../framework/command";
import { style } from "../framework/terminal";

const VERBS: Partial<Record<CleanupResult["kind"], [planned: string, done: string]>> = {
  lease: ["would end", "ended"],
  link: ["would repair", "repaired"],
  landing: ["would repair", "repaired"],
  teardown: ["would retry", "settled"],
};

export function reportCleanup(results: CleanupResult[], dryRun: boolean): CommandResult {
  const { done = [], kept = [], failed = [] } = Object.groupBy(results, ({ outcome }) => outcome);
  const lines = [...done, ...kept, ...failed].flatMap((result) => {
    const { kind, name, reason, notes = [] } = result;
    const about = `${kind} ${name}: ${reason}`;
    return [`${verbFor(result, dryRun)} ${printable(about)}`, ...notes.map((note) => `  ${printable(note)}`)];
  });
  const message = `${plural(failed.length, "clean-up")} failed.`;
  return {
    data: { dryRun, done, kept, failed },
    text: lines.join("\n") || "Nothing to do.",
    notes: dryRun ? ["This was a dry run. Nothing was changed."] : [],
    failure: failed.length > 0 ? { code: "CLEANUP_FAILED", message } : undefined,
  };
}

function verbFor({ kind, outcome }: CleanupResult, dryRun: boolean): string {
  if (outcome !== "done") return outcome === "kept" ? style.dim("kept") : style.red("failed");
  const [planned, done] = VERBS[kind] ?? ["would delete", "deleted"];
  return style.green(dryRun ? planned : done);
}

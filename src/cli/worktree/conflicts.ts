import { openCandidates } from "../../engine/landing/review/candidates";
import { IN_FULL } from "../../engine/landing/review/contribution";
import { Review } from "../../engine/landing/review/review";
import { listBranches } from "../../engine/platform/git/refs";
import { printable } from "../../engine/platform/text";
import { liveLeases } from "../../engine/state/store";
import { defineCommand } from "../framework/command";
import { style } from "../framework/terminal";

export default defineCommand({
  details:
    "It tries the merges, between leases and with their targets, away from every checkout. Uncommitted work and kept branches count.",
  examples: ["treeward conflicts"],
  args: {},
  async run(_, context) {
    const project = await context.project();
    const { records, damaged } = liveLeases(project).scan();
    const candidates = await openCandidates(project, await listBranches(project), records);
    const review = await Review.of(project, candidates, IN_FULL);
    const { conflicts, gaps, code = "GIT_FAILED" } = review;
    const paragraphs = conflicts.map(({ between, paths }) => {
      const [one, other] = between.map((name) => style.cyan(printable(review.onBoard(name))));
      return [`${one} conflicts with ${other} in`, ...paths.map((path) => `  ${printable(path)}`)].join("\n");
    });
    const isComplete = gaps.length === 0;
    return {
      data: { conflicts },
      text: paragraphs.join("\n") || (isComplete ? "No conflicts." : undefined),
      warnings: [...damaged.map(({ error }) => error.message), ...gaps],
      failure: isComplete ? undefined : { code, message: "Not everything could be compared." },
    };
  },
});

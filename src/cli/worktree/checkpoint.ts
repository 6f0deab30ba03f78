import type { Unsaved } from "../../engine/history/snapshot";
import { summarize } from "../../engine/history/summary";
import { Timeline } from "../../engine/history/timeline";
import { checkpointNow, keyOf } from "../../engine/lifecycle/checkpoints";
import { printable, someOf } from "../../engine/platform/text";
import { defineCommand } from "../framework/command";
import { CHECKOUT_FLAGS, describeHoldings, openCheckout } from "./checkpoint-view";

export default defineCommand({
  details: "One is taken by itself before each call of an agent that may write. Nothing in the checkout changes.",
  examples: ['treeward checkpoint --note "before the rename"'],
  args: {
    ...CHECKOUT_FLAGS,
    note: { type: "string", valueHint: "TEXT", description: "What to remember it by" },
  },
  async run(args, context) {
    const { project, found } = await openCheckout(args, context);
    const { checkpoint, isNew, doomed } = await checkpointNow(project, found, args.note);
    const summary = summarize(new Timeline(project, keyOf(found)), checkpoint);
    const { skipped = [], lost = [] } = Object.groupBy(doomed, ({ role }) => (role === "ignored" ? "skipped" : "lost"));
    const about = (files: Unsaved[]) => `It leaves out ${someOf(files.map(({ path }) => path))}: ${files[0]?.why}.`;
    const { number } = checkpoint;
    return {
      data: { path: found.path, checkpoint: summary, isNew },
      text: printable(
        isNew
          ? `Saved checkpoint ${number}: ${describeHoldings(summary)}.`
          : `Nothing has changed since checkpoint ${number}.`,
      ),
      warnings: skipped.length > 0 ? [about(skipped)] : [],
      failure: lost.length > 0 ? { code: "CHECKPOINT_INCOMPLETE", message: about(lost) } : undefined,
    };
  },
});

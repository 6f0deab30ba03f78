import { checkpointNow } from "../../engine/lifecycle/checkpoints";
import { printable, someOf } from "../../engine/platform/text";
import type { Unsaved } from "../../engine/tree/checkpoints/copying";
import { defineCommand } from "../framework/command";
import { CHECKOUT_FLAGS, describeHoldings, openCheckout, viewOfCheckpoint } from "./checkpoint-view";

export default defineCommand({
  details: "The gate takes one by itself before a command that discards work. Nothing in the checkout changes.",
  examples: ['treeward checkpoint --note "before the rename"'],
  args: {
    ...CHECKOUT_FLAGS,
    note: { type: "string", valueHint: "TEXT", description: "What to remember it by" },
  },
  async run(args, context) {
    const { project, found } = await openCheckout(args, context);
    const { checkpoint, isNew, unsaved } = await checkpointNow(project, found, args.note);
    const { number } = checkpoint;
    const { lost = [], skipped = [] } = Object.groupBy(unsaved, ({ standing }) =>
      standing === "doomed" ? "lost" : "skipped",
    );
    const about = (files: Unsaved[]) => `It leaves out ${someOf(files.map(({ path }) => path))}: ${files[0]?.why}.`;
    return {
      data: { path: found.path, checkpoint: viewOfCheckpoint(checkpoint), isNew },
      text: printable(
        isNew
          ? `Saved checkpoint ${number}: ${describeHoldings(checkpoint)}.`
          : `Nothing has changed since checkpoint ${number}.`,
      ),
      warnings: skipped.length > 0 ? [about(skipped)] : [],
      failure: lost.length > 0 ? { code: "CHECKPOINT_INCOMPLETE", message: about(lost) } : undefined,
    };
  },
});

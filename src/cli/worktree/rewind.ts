import { relative, resolve } from "node:path";
import { rewindCheckout } from "../../engine/lifecycle/checkpoints";
import { canonical } from "../../engine/platform/files";
import { isWithin, withForwardSlashes } from "../../engine/platform/paths";
import { printable, someOf } from "../../engine/platform/text";
import { spellIn } from "../../engine/state/names";
import type { Rewound } from "../../engine/tree/checkpoints/rewind";
import { commandFor } from "../../engine/tree/checkpoints/rewind";
import { defineCommand } from "../framework/command";
import { countFlag, usage } from "../framework/parse";
import { shorten } from "../framework/table";
import { CHECKOUT_FLAGS, openCheckout, viewOfCheckpoint } from "./checkpoint-view";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details:
    "HEAD, the index and the files return to what they were, and so does a branch or a stash entry that was dropped. " +
    "It takes a checkpoint first, so it can be undone.",
  examples: ["treeward rewind", "treeward rewind login-fix --to 3 --path src/login.ts"],
  args: {
    ...CHECKOUT_FLAGS,
    to: { type: "string", valueHint: "N", description: "The checkpoint's number (default: the latest)" },
    path: {
      type: "string",
      valueHint: "PATH",
      completes: "path",
      repeatable: true,
      description: "Bring back only this file or folder, and change nothing else",
    },
    "dry-run": DRY_RUN_FLAG,
  },
  async run(args, context) {
    const [to, dryRun] = [countFlag("to", args.to), Boolean(args["dry-run"])];
    const { project, found } = await openCheckout(args, context);
    const only = context.given.path?.map((path) => inCheckout(found.path, context.dir, path));
    const rewound = await rewindCheckout(project, found, { to, only, dryRun });
    const { checkpoint, undo, isNeeded, restored, removed, refs } = rewound;
    return {
      data: {
        path: found.path,
        checkpoint: viewOfCheckpoint(checkpoint),
        changed: isNeeded,
        dryRun,
        undo: undo ?? null,
        restored,
        removed,
        head: refs.head ?? null,
        branches: refs.branches.map(({ name }) => name),
        stashEntries: refs.stash.map(({ message }) => message),
      },
      text: describe(rewound, dryRun).map(printable).join("\n"),
      notes: undo === undefined ? [] : [`To undo: ${spellIn(project, commandFor(found, "rewind", "--to", `${undo}`))}`],
      warnings: refs.warnings,
    };
  },
});

/** A path counts from where one stands, or from the checkout's top if one stands outside it. */
function inCheckout(top: string, dir: string, path: string): string {
  const from = isWithin(top, canonical(dir)) ? canonical(dir) : top;
  const named = resolve(from, path);
  const real = isWithin(top, named) ? named : canonical(named);
  if (!isWithin(top, real)) throw usage(`--path ${path} is not in ${top}`);
  return withForwardSlashes(relative(top, real));
}

function describe({ checkpoint, isNeeded, restored, removed, refs }: Rewound, dryRun: boolean): string[] {
  const name = `checkpoint ${checkpoint.number} (${shorten(checkpoint.reason.replace(/\s+/g, " "), 60)})`;
  if (!isNeeded) return [`Nothing differs from ${name}.`];
  const { head } = refs;
  const rows: [string, string[]][] = [
    ["restored", restored],
    ["removed", removed],
    ["HEAD", head ? [[head.branch, head.tip?.slice(0, 10)].filter(Boolean).join(" at ")] : []],
    ["branch", refs.branches.flatMap(({ name }) => (name === head?.branch ? [] : name))],
    ["stash", refs.stash.map(({ message }) => message)],
  ];
  return [
    `${dryRun ? "Would rewind" : "Rewound"} to ${name}.`,
    ...rows.flatMap(([label, items]) =>
      items.length > 0 ? `  ${label.padEnd(8)}  ${someOf(items, dryRun ? items.length : 5)}` : [],
    ),
  ];
}

import { relative, resolve } from "node:path";
import type { Project } from "../../engine/config/project";
import { commandFor } from "../../engine/history/checkout";
import type { Returned } from "../../engine/history/return";
import { summarize } from "../../engine/history/summary";
import { Timeline } from "../../engine/history/timeline";
import { checkoutNameIn, findCheckout, keyOf, lossElsewhere, rewindCheckout } from "../../engine/lifecycle/checkpoints";
import { explain, TreewardError } from "../../engine/platform/errors";
import { canonical, entryAt } from "../../engine/platform/files";
import { treeward } from "../../engine/platform/next-action";
import { isWithin, withForwardSlashes } from "../../engine/platform/paths";
import { printable } from "../../engine/platform/text";
import { formatDuration } from "../../engine/platform/units";
import { findAny } from "../../engine/state/lookup";
import { spellIn } from "../../engine/state/names";
import { defineCommand } from "../framework/command";
import { countFlag, usage } from "../framework/parse";
import { CHECKOUT_FLAGS, describePlan, inOneLine, projectAround, viewOfPlan } from "./checkpoint-view";
import { DRY_RUN_FLAG, leaseName } from "./flags";

export default defineCommand({
  details:
    "By itself it gives back what the latest destructive step took, and removes nothing. With a file, it finds the last " +
    "version of that file that was lost. With --to, HEAD, the index and all files return to a checkpoint. " +
    "It takes a checkpoint first, so it can be undone.",
  examples: ["treeward rewind", "treeward rewind src/login.ts", "treeward rewind login-fix --to 3"],
  args: {
    ...CHECKOUT_FLAGS,
    lease: {
      ...CHECKOUT_FLAGS.lease,
      description: "A lease, the top of any checkout, or a file to bring back (default: the checkout you stand in)",
    },
    to: { type: "string", valueHint: "N", description: "Return to the checkpoint with this number" },
    path: {
      type: "string",
      valueHint: "PATH",
      completes: "path",
      repeatable: true,
      description: "Bring back only this file or folder, and change nothing else",
    },
    force: { type: "boolean", description: "With --to: also take landed or pushed commits off the branch" },
    "dry-run": DRY_RUN_FLAG,
  },
  async run(args, context) {
    const [to, dryRun, force] = [countFlag("to", args.to), Boolean(args["dry-run"]), Boolean(args.force)];
    if (force && to === undefined) throw usage("--force goes with --to");
    const wanted = leaseName(args, context);
    const project = await projectAround(wanted.dir, context);
    const where = args.lease ? checkoutNameIn(project, wanted) : wanted;
    const found = await findCheckout(project, where);
    const files = [
      ...(where === wanted ? [] : [resolve(wanted.dir, wanted.name ?? "")]),
      ...(context.given.path ?? []),
    ];
    const only = files.length > 0 ? files.map((path) => inCheckout(found.path, context.dir, path)) : undefined;

    const hints = async (since?: string) =>
      to === undefined && !only ? aboutLossElsewhere(project, keyOf(found), since) : [];
    const returned = await rewindCheckout(project, found, { to, only, force, dryRun }).catch(async (error) => {
      const { code, message, nextActions } = explain(error);
      if (code !== "CHECKPOINT_NOT_FOUND") throw error;
      if (where !== wanted && !/[./\\]/.test(wanted.name ?? "") && !entryAt(files[0] ?? "")) findAny(project, wanted);
      throw new TreewardError(code, [message, ...(await hints())].join("\n"), nextActions);
    });
    const { source, step, plan, isNeeded, entry } = returned;
    return {
      data: {
        path: found.path,
        checkpoint: summarize(new Timeline(project, keyOf(found)), source),
        step: step ? { ...step, id: String(step.id) } : null,
        changed: isNeeded,
        dryRun,
        undo: entry?.before ?? null,
        ...viewOfPlan(plan),
        branches: plan.refs.branches.map(({ name }) => name),
      },
      text: [headlineOf(returned, dryRun), ...describePlan(plan, dryRun)].map(printable).join("\n"),
      notes: entry ? [`To undo: ${spellIn(project, treeward("undo", `${entry.id}`))}`] : [],
      warnings: [...plan.warnings, ...(await hints(step?.at))],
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

function headlineOf({ source, step, isNeeded }: Returned, dryRun: boolean): string {
  if (step) {
    const name = `step ${step.id} (${inOneLine(step.summary)}, ${formatDuration(Date.now() - Date.parse(step.at))} ago)`;
    return isNeeded
      ? `${dryRun ? "Would give" : "Gave"} back what ${name} took.`
      : `Nothing is left to give back of what ${name} took.`;
  }
  const name = `checkpoint ${source.number} (${inOneLine(source.reason)})`;
  return isNeeded ? `${dryRun ? "Would rewind" : "Rewound"} to ${name}.` : `Nothing differs from ${name}.`;
}

/** A call can reach into another checkout, by its path or through a link. */
async function aboutLossElsewhere(project: Project, key: string, since?: string): Promise<string[]> {
  const found = await lossElsewhere(project, key, since);
  if (!found) return [];
  const command = spellIn(project, commandFor(found.checkout, "rewind"));
  return [
    `A call from here (${inOneLine(found.step.summary)}) destroyed work in ${found.checkout.path} too. For that: ${command}`,
  ];
}

import { PERSON } from "../../engine/history/actors";
import { refuseIfAgentRuns } from "../../engine/lifecycle/refusal";
import { explain, TreewardError } from "../../engine/platform/errors";
import { treeward } from "../../engine/platform/next-action";
import { printable } from "../../engine/platform/text";
import { holdersAsking, knownCallerOf, ownershipOf } from "../../engine/sessions/caller-notes";
import { refuseIfShared } from "../../engine/sessions/sharing";
import type { Lease } from "../../engine/state/lease";
import { label } from "../../engine/state/lease";
import { spellIn } from "../../engine/state/names";
import { liveLeases } from "../../engine/state/store";
import type { UndoResult } from "../../engine/upkeep/undo";
import { entryToUndo, lastOperationOf, requireNoneKilledSince, undoEntry } from "../../engine/upkeep/undo";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { isInteractive } from "../framework/terminal";
import { aftermathOf, whereaboutsIn } from "./aftermath";
import { describePlan, inOneLine, projectAround, viewOfPlan } from "./checkpoint-view";
import { DRY_RUN_FLAG } from "./flags";

export default defineCommand({
  details:
    "Without an id it takes back your last operation, and the next time the one before. With one, it takes back any entry, " +
    "an agent's step included. Whatever came later stays. An undo is an entry too, so it can be undone.",
  examples: ["treeward undo", "treeward undo 42 --dry-run"],
  args: {
    id: {
      type: "positional",
      required: false,
      description: "An entry's id, as log shows it (default: your last operation)",
    },
    "dry-run": DRY_RUN_FLAG,
  },
  async run(args, context) {
    const dryRun = Boolean(args["dry-run"]);
    if (args.id !== undefined && !/^[1-9]\d{0,14}$/.test(args.id))
      throw usage(`"${args.id}" is no entry's id. Those are the numbers that log shows`);
    const project = await projectAround(context.dir, context);
    const actor = project.actor ?? PERSON;
    const entries = args.id ? [entryToUndo(project, Number(args.id))] : lastOperationOf(project, actor);
    if (!args.id) requireNoneKilledSince(project, actor, entries[0]);
    if (!entries[0]) {
      throw new TreewardError(
        "NOTHING_TO_UNDO",
        "You have no operation left to undo. An agent's step is undone by its id.",
        [treeward("log")],
      );
    }

    const whereabouts = whereaboutsIn(project, context);
    const ownership = await ownershipOf(project, context);
    const results: UndoResult[] = [];
    let failure: TreewardError | undefined;
    for (const entry of entries) {
      const live = liveLeases(project).get(entry.leases[0]?.leaseId ?? "");
      const ask = entry.detail.leap ? knownCallerOf : holdersAsking;
      const caller = live && (!dryRun || entry.detail.leap) ? await ask(project, context, live, isInteractive()) : [];
      const confirm = (lease: Lease) => {
        refuseIfAgentRuns(project, lease, caller);
        refuseIfShared(project, lease);
      };
      try {
        results.push(await undoEntry(project, entry, { dryRun, ownership, caller, confirm }));
      } catch (error) {
        if (results.length === 0) throw error;
        failure ??= explain(error);
      }
    }

    const { id, kind } = entries[0];
    const { notes, warnings, nextActions } = aftermathOf(
      results.flatMap(({ released }) => released),
      whereabouts,
    );
    const again = results.flatMap(({ returned }) => returned?.entry?.id ?? []);
    const plans = results.flatMap(({ returned }) => returned?.plan ?? []);
    return {
      data: {
        undone: { id: String(id), kind },
        dryRun,
        changed: results.some(({ returned }) => returned?.isNeeded ?? true),
        left: [],
        ...(plans[0] && viewOfPlan(plans[0])),
      },
      text: results
        .flatMap((result) => describe(result, dryRun))
        .map(printable)
        .join("\n"),
      notes: [...again.map((id) => `To undo: ${spellIn(project, treeward("undo", `${id}`))}`), ...notes],
      warnings: [
        ...results.flatMap((result) => result.warnings),
        ...plans.flatMap((plan) => plan.warnings),
        ...warnings,
      ],
      nextActions: [...nextActions, ...(failure?.nextActions ?? [])],
      failure: failure && { code: failure.code, message: failure.message },
    };
  },
});

function headlineOf({ entry, returned }: UndoResult, dryRun: boolean): string {
  const name = `entry ${entry.id} (${inOneLine(entry.summary)})`;
  if (!returned || returned.isNeeded) return `${dryRun ? "Would undo" : "Undid"} ${name}.`;
  return returned.plan.left.length > 0
    ? `Later work keeps all of ${name} from being undone.`
    : `Nothing is left to undo of ${name}.`;
}

function describe(result: UndoResult, dryRun: boolean): string[] {
  const { returned, restored, ended, refs } = result;
  return [
    headlineOf(result, dryRun),
    ...(returned ? describePlan(returned.plan, dryRun) : []),
    ...refs.map(({ name, to }) => `  branch    ${name} at ${to?.slice(0, 10)}`),
    ...restored.map((lease) => `  restored  ${label(lease)} at ${lease.path}`),
    ...ended.map((lease) => `  released  ${label(lease)}`),
  ];
}

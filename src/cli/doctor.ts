import { version } from "../../package.json";
import { AGENTS, DEFAULT_AGENT } from "../agents/registry";
import { treeward } from "../engine/platform/next-action";
import { plural, printable, printableMessage } from "../engine/platform/text";
import { examine, examineAndRepair } from "../engine/reporting/doctor/examine";
import { findGit } from "../engine/reporting/doctor/system";
import type { Check } from "../engine/wiring/check";
import { defineCommand } from "./framework/command";
import type { Context } from "./framework/context";
import { style } from "./framework/terminal";
import { chosenAgents, TARGET_FLAGS } from "./hooks/selection";

const PAINTS = { ok: style.green, warn: style.yellow, fail: style.red };

export default defineCommand({
  details: "It checks every agent that is wired, or those named. The first line is for bug reports.",
  examples: ["treeward doctor", "treeward doctor --fix"],
  args: { agent: TARGET_FLAGS.agent, fix: { type: "boolean", description: "Apply the fixes that can lose nothing" } },
  async run({ agent, fix }, context) {
    const git = await findGit();
    const named = agent ? await chosenAgents(context) : undefined;
    const examination = {
      open: context.repository,
      git,
      caller: context.agent,
      agents: named ?? AGENTS,
      required: named ?? { fallback: DEFAULT_AGENT },
    };
    const { checks, fixed, unfixed } = fix
      ? await examineAndRepair(examination)
      : { checks: await examine(examination), fixed: [], unfixed: [] };

    const platform = `${process.platform}/${process.arch}`;
    const failures = checks.filter(({ status }) => status === "fail").length;
    const width = Math.max(...checks.map(({ name }) => name.length));
    return {
      data: { version, platform, git: git?.version ?? null, checks, fixed, unfixed },
      text: [
        `treeward ${version}, ${platform}, git ${git?.version ?? "not found"}`,
        ...checks.map((check) => describe(check, width, context)),
      ].join("\n"),
      notes: fixed.flatMap(({ detail, notes }) => [`fixed: ${detail}`, ...notes.map((note) => `  ${note}`)]),
      warnings: unfixed.map(({ detail, error }) => `Could not fix: ${detail} The repair failed: ${error}`),
      nextActions: !fix && checks.some(({ repair }) => repair) ? [treeward("doctor", "--fix")] : [],
      failure: failures > 0 ? { code: "DOCTOR_FAILED", message: `${plural(failures, "check")} failed.` } : undefined,
    };
  },
});

function describe({ name, status, detail, fix }: Check, width: number, { spell }: Context): string {
  const label = `${PAINTS[status](status.padEnd(4))}  ${name.padEnd(width)}  `;
  const lines = [
    ...printableMessage(detail).split("\n"),
    ...(fix ? [`${style.cyan("fix:")} ${printable(spell(fix))}`] : []),
  ];
  return label + lines.join(`\n${" ".repeat(Bun.stringWidth(label))}`);
}

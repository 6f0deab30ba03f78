import { isHarmless } from "../../engine/gate/conduct";
import { treeward } from "../../engine/platform/next-action";
import { applyGitHook, planGitHookInstall } from "../../engine/wiring/git-hook";
import { statusesOf } from "../../engine/wiring/installer";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import type { Group } from "../framework/tree";
import { spellingsIn } from "../framework/tree";
import { offerTrust } from "../trust";
import { named, namedGitHook, reportChanges } from "./changes";
import { chosenAgents, plansFor, projectIfAny, TARGET_FLAGS } from "./selection";

export default defineCommand({
  details: "Only treeward's own entries change. Run it again to repair them, or after moving the binary.",
  examples: ["treeward hooks install", "treeward hooks install --agent all --git --dry-run"],
  args: {
    ...TARGET_FLAGS,
    strict: { type: "boolean", description: "Block a tool call when the gate itself fails" },
    "no-strict": { type: "boolean", description: "Take back an earlier --strict, which an install otherwise keeps" },
    allow: { type: "boolean", description: "Have the client run the commands that lose nothing without a prompt" },
    git: { type: "boolean", description: "Also have git abort an agent's ungoverned add, whatever script runs it" },
    "dry-run": { type: "boolean", description: "Show the diff and change nothing" },
  },
  async run({ scope, git, allow, "dry-run": dryRun = false }, context) {
    // citty reads a flag that starts with "no-" as the negation of another.
    const [isStrict, isLenient] = ["strict" in context.given, "no-strict" in context.given];
    if (isStrict && isLenient) throw usage("Choose one of --strict and --no-strict");
    const project = await projectIfAny(context);
    const agents = await chosenAgents(context);
    const plans = await plansFor(agents, {
      action: "install",
      project,
      scope,
      strict: isStrict || isLenient ? isStrict : undefined,
      allow: allow ? harmlessLines(context.commands) : [],
    });
    const gitPlan = git ? await planGitHookInstall(await context.repository()) : undefined;
    const changes = [...plans.flatMap(named), ...(gitPlan ? namedGitHook(gitPlan) : [])];
    const result = reportChanges(changes, dryRun, { changed: "installed in", unchanged: "up to date in" });
    const cautions = plans.flatMap(({ warnings }) => warnings);
    if (dryRun) return { ...result, warnings: cautions };

    for (const plan of plans) plan.apply();
    if (gitPlan) await applyGitHook(gitPlan);
    const obstacles = (await statusesOf(agents, project)).flatMap(({ obstacles }) => obstacles);
    const tips = plans.flatMap(({ tips }) => tips);
    const untrusted = project && !(await offerTrust(project, context));
    return {
      ...result,
      data: { ...result.data, tips },
      notes: tips,
      warnings: [...cautions, ...obstacles.map(({ detail }) => detail)],
      nextActions: [
        ...obstacles.flatMap(({ fix }) => fix ?? []),
        ...(untrusted ? [treeward("trust")] : []),
        ...(project ? [treeward("doctor")] : []),
      ],
    };
  },
});

function harmlessLines(commands: Group): string[] {
  return [...spellingsIn(commands)]
    .filter(([, leaf]) => !leaf.isForClients && isHarmless(leaf))
    .map(([words]) => ["treeward", ...words].join(" "));
}

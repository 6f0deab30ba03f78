// A client may allow every `spawn` by a rule. One that also runs a command is therefore put to the person.

import type { Decision } from "../../grants/decision";
import { program, spell, treeward, unquoted } from "../../platform/next-action";
import type { TreewardCall } from "../../shell/operations";
import type { GateContext, Invocation } from "../request";
import { askThePerson } from "../request";

export async function askAboutCommand(
  context: GateContext,
  invocation: Invocation,
  call: TreewardCall,
  harm: string,
): Promise<Decision | undefined> {
  const isPlain = call.args.slice(0, -1).includes("--");
  if (!isPlain && !(await mayHideCommand(context, call))) return undefined;
  const line = spell(program("treeward", ...spelled(call.args)));
  const decision = askThePerson(context, spell(treeward(invocation.name)), harm, line);
  if (decision.kind === "ask") return decision;
  const advice = isPlain
    ? `Or leave the command to exec: ${inTwoSteps(context, invocation, call)}`
    : "If it has no command, put double quotes around each word that the shell expands, or spell those words out.";
  return { ...decision, why: `${decision.why}\n${advice}` };
}

/** A word that turns out to be `--` starts a command only after the rid, and not where a flag awaits its value. */
async function mayHideCommand(context: GateContext, { args, mayBeDashes = [], mayHaveMoreWords }: TreewardCall) {
  if (mayHaveMoreWords) return true;
  for (const index of mayBeDashes.filter((index) => index < args.length - 1)) {
    for (const { given } of await context.readOwnCommands(args.slice(0, index))) {
      const awaitsValue = given.values().some((values) => values.includes(""));
      if ((given.has("name") || given.has("rid")) && !awaitsValue) return true;
    }
  }
  return false;
}

/** By the path that `spawn` prints, since another lease may have the same rid. */
function inTwoSteps({ call: { action } }: GateContext, invocation: Invocation, { args }: TreewardCall): string {
  const dialect = action.kind === "shell" ? action.dialect : undefined;
  const dashes = args.indexOf("--");
  // These two would print something other than the path of a tree that is set up.
  const own = args.slice(0, dashes).filter((word) => word !== "--json" && word !== "--keep-failed");
  const tree = unquoted(`"$(${spell(program("treeward", ...spelled(own)), dialect)})"`);
  const project = invocation.args.has("project") ? ["--project", invocation.args.get("project")] : [];
  return spell(treeward("exec", tree, ...spelled([...project, ...args.slice(dashes)])), dialect);
}

function spelled(words: (string | undefined)[]) {
  return words.map((word) => word ?? unquoted("…"));
}

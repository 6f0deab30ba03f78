import { finalize } from "../../engine/sessions/dispatch/progress";
import { OUTCOMES } from "../../engine/sessions/dispatch/records";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { DISPATCH_FLAGS, dispatchNamed } from "./flags";
import { reportFinalized } from "./views";

export default defineCommand({
  details:
    "The first outcome stands. A tree that holds uncommitted work is kept. It says what the lease brings, and how to land it.",
  examples: ["treeward sub-agent finalize --rid login-fix --role qa --outcome done"],
  args: {
    ...DISPATCH_FLAGS,
    outcome: { type: "enum", options: [...OUTCOMES], required: true, description: "How it ended" },
    note: { type: "string", valueHint: "TEXT", description: "For the record" },
  },
  async run(args, context) {
    if (!args.outcome) throw usage(`--outcome is required: ${OUTCOMES.join(", ")}`);
    const project = await context.project();
    return reportFinalized(
      project,
      await finalize(project, dispatchNamed(project, args, context), args.outcome, args.note),
    );
  },
});

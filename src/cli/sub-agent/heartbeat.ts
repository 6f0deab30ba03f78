import { viewOf } from "../../engine/reporting/inventory";
import { heartbeat } from "../../engine/sessions/dispatch/progress";
import { defineCommand } from "../framework/command";
import { DISPATCH_FLAGS, dispatchNamed } from "./flags";
import { viewOfDispatch } from "./views";

export default defineCommand({
  examples: ['treeward sub-agent heartbeat --rid login-fix --note "Tests pass, docs next"'],
  args: { ...DISPATCH_FLAGS, note: { type: "string", valueHint: "TEXT", description: "How far it is" } },
  async run(args, context) {
    const repository = await context.repository();
    const { dispatch, lease } = await heartbeat(repository, dispatchNamed(repository, args, context), args.note);
    return {
      data: { dispatch: viewOfDispatch(dispatch), lease: lease ? viewOf(repository, lease) : null },
      text: lease ? `Noted. The lease lasts until ${lease.expiresAt}.` : "Noted.",
    };
  },
});

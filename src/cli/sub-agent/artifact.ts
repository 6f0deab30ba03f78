import { isatty } from "node:tty";
import { printable } from "../../engine/platform/text";
import { reportWarnings, storeReport } from "../../engine/tree/reports";
import { defineCommand } from "../framework/command";
import { usage } from "../framework/parse";
import { DISPATCH_FLAGS, dispatchNamed } from "./flags";

const { dispatch: _positional, ...FLAGS } = DISPATCH_FLAGS;

export default defineCommand({
  details: "It reads the report from stdin and prints where it went. An earlier report is kept beside it.",
  examples: ["treeward sub-agent artifact --rid login-fix --role qa < report.md"],
  args: { ...FLAGS, "dispatch-id": { ...FLAGS["dispatch-id"], description: "File it where that dispatch was told" } },
  async run(args, context) {
    if (isatty(0)) throw usage("Pipe the report to this command");
    const repository = await context.repository();
    const { rid, role } = args;
    const isSpelledOut = rid !== undefined && role !== undefined && args["dispatch-id"] === undefined;
    if (!isSpelledOut && !args["dispatch-id"] && !context.env.TREEWARD_DISPATCH_ID)
      throw usage("Give --rid and --role");
    const key = isSpelledOut ? { sessionId: context.session, rid, role } : dispatchNamed(repository, args, context);
    const content = await Bun.stdin.bytes();
    if (content.length === 0) throw usage("The report on stdin is empty");
    const path = await storeReport(repository, key, content);
    return { data: { path, bytes: content.length }, text: printable(path), warnings: reportWarnings(repository, path) };
  },
});

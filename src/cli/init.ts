import { writeStarterConfig } from "../engine/config/starter";
import { tryConfiguration } from "../engine/landing/trial";
import { treeward } from "../engine/platform/next-action";
import { printable, someOf } from "../engine/platform/text";
import { defineCommand } from "./framework/command";
import { confirm, isInteractive } from "./framework/terminal";
import { offerTrust } from "./trust";

export default defineCommand({
  details:
    "It is short and commented, with the commands that install and test the projects at the top and one folder down. " +
    "Ignored .env files go into a new .worktreeinclude. At a terminal, it offers to try the result.",
  examples: ["treeward init"],
  args: {},
  async run(_args, context) {
    const starter = await writeStarterConfig(await context.repository());
    const { file, prepare, check, included } = starter;
    const project = await context.project();
    const trusted = await offerTrust(project, context);
    const mayTry = trusted && prepare.length + check.length > 0 && !context.json && isInteractive();
    const isTried = mayTry && (await confirm("Try them once, in a tree that is removed afterwards?"));
    // Trust changes what the configuration holds.
    const fault = isTried ? await tryConfiguration(await context.project()) : undefined;
    return {
      data: { ...starter, trusted },
      text: `Wrote ${printable(file)}`,
      notes: [
        ...prepare.map((command) => `Each new tree will run: ${command}`),
        ...check.map((command) => `Each landing must pass: ${command}`),
        ...(included.length > 0
          ? [`Each new tree will get what .worktreeinclude now names: ${someOf(included, 10)}`]
          : []),
        ...(isTried && !fault ? ["The trial passed."] : []),
      ],
      failure: fault && {
        code: "CHECK_FAILED",
        message: `The trial failed. ${fault.summary}\nThe log is ${fault.log}\nCorrect ${file}, and trust it again.`,
      },
      nextActions: trusted && !fault ? [] : [treeward("trust")],
    };
  },
});
